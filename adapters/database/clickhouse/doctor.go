package clickhouse

import (
	"context"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

func (dialect) EpochQuery() string { return "SELECT toUnixTimestamp(now())" }

func (dialect) MayWrite(ctx context.Context, q warehouse.Querier) (bool, error) {
	return base.HasWriteGrant(ctx, q)
}
