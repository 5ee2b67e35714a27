package mysql

import (
	"context"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

func (dialect) Explain(query string) string { return "EXPLAIN " + query }

func (dialect) EpochQuery() string { return "SELECT unix_timestamp()" }

func (dialect) MayWrite(ctx context.Context, q warehouse.Querier) (bool, error) {
	return base.HasWriteGrant(ctx, q)
}
