package sqlserver

import (
	"context"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

func (dialect) EpochQuery() string {
	return "SELECT DATEDIFF_BIG(second, '19700101', SYSUTCDATETIME())"
}

func (dialect) MayWrite(ctx context.Context, q warehouse.Querier) (bool, error) {
	return base.IsPositive(ctx, q, `SELECT count(*) FROM sys.tables t CROSS JOIN (VALUES ('INSERT'), ('UPDATE'), ('DELETE')) p (name)
		WHERE HAS_PERMS_BY_NAME(QUOTENAME(SCHEMA_NAME(t.schema_id)) + '.' + QUOTENAME(t.name), 'OBJECT', p.name) = 1`)
}
