package postgres

import (
	"context"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

func (dialect) Explain(query string) string { return "EXPLAIN " + query }

func (dialect) EpochQuery() string { return "SELECT extract(epoch FROM clock_timestamp())" }

func (dialect) MayWrite(ctx context.Context, q warehouse.Querier) (bool, error) {
	return base.IsPositive(ctx, q, `SELECT CASE WHEN has_database_privilege(current_database(), 'CREATE') OR EXISTS (
		SELECT 1 FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
		WHERE c.relkind IN ('r', 'p', 'f') AND n.nspname NOT IN ('pg_catalog', 'information_schema')
		AND has_table_privilege(c.oid, 'INSERT, UPDATE, DELETE, TRUNCATE')) THEN 1 ELSE 0 END`)
}
