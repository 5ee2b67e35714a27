package database

import (
	"context"
	"regexp"
	"slices"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// This file holds what `sluice doctor` asks each engine: exam.Rights, exam.Timekeeper
// and exam.Explainer.

func (postgresDialect) Explain(query string) string { return "EXPLAIN " + query }
func (mysqlDialect) Explain(query string) string    { return "EXPLAIN " + query }
func (sqliteDialect) Explain(query string) string   { return "EXPLAIN " + query }
func (trinoDialect) Explain(query string) string    { return "EXPLAIN (TYPE VALIDATE) " + query }

func (postgresDialect) EpochQuery() string   { return "SELECT extract(epoch FROM clock_timestamp())" }
func (mysqlDialect) EpochQuery() string      { return "SELECT unix_timestamp()" }
func (trinoDialect) EpochQuery() string      { return "SELECT to_unixtime(now())" }
func (clickHouseDialect) EpochQuery() string { return "SELECT toUnixTimestamp(now())" }
func (sqlServerDialect) EpochQuery() string {
	return "SELECT DATEDIFF_BIG(second, '19700101', SYSUTCDATETIME())"
}

func (oracleDialect) EpochQuery() string {
	return "SELECT round((CAST(SYS_EXTRACT_UTC(SYSTIMESTAMP) AS DATE) - DATE '1970-01-01') * 86400) FROM dual"
}

func isPositive(ctx context.Context, q warehouse.Querier, query string) (bool, error) {
	row, err := warehouse.One(ctx, q, query)
	return len(row) > 0 && row[0].Int() > 0, err
}

func (postgresDialect) MayWrite(ctx context.Context, q warehouse.Querier) (bool, error) {
	return isPositive(ctx, q, `SELECT CASE WHEN has_database_privilege(current_database(), 'CREATE') OR EXISTS (
		SELECT 1 FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
		WHERE c.relkind IN ('r', 'p', 'f') AND n.nspname NOT IN ('pg_catalog', 'information_schema')
		AND has_table_privilege(c.oid, 'INSERT, UPDATE, DELETE, TRUNCATE')) THEN 1 ELSE 0 END`)
}

func (sqlServerDialect) MayWrite(ctx context.Context, q warehouse.Querier) (bool, error) {
	return isPositive(ctx, q, `SELECT count(*) FROM sys.tables t CROSS JOIN (VALUES ('INSERT'), ('UPDATE'), ('DELETE')) p (name)
		WHERE HAS_PERMS_BY_NAME(QUOTENAME(SCHEMA_NAME(t.schema_id)) + '.' + QUOTENAME(t.name), 'OBJECT', p.name) = 1`)
}

func (oracleDialect) MayWrite(ctx context.Context, q warehouse.Querier) (bool, error) {
	return isPositive(ctx, q, `SELECT (SELECT count(*) FROM user_tables)
		+ (SELECT count(*) FROM user_tab_privs_recd WHERE privilege IN ('INSERT', 'UPDATE', 'DELETE'))
		+ (SELECT count(*) FROM session_privs WHERE privilege IN ('INSERT ANY TABLE', 'UPDATE ANY TABLE', 'DELETE ANY TABLE')) FROM dual`)
}

// writingGrant finds a right to write before the ON of a grant, or among Doris's columns.
var writingGrant = regexp.MustCompile("^GRANT [^`]*\\b(ALL|INSERT|UPDATE|DELETE|DROP|ALTER|CREATE|TRUNCATE)( PRIVILEGES| TABLE)?(,| ON| \\()|(?i:\\b(admin|load|drop)_priv\\b)")

func grantsWriting(ctx context.Context, q warehouse.Querier) (bool, error) {
	rows, err := warehouse.All(ctx, q, "SHOW GRANTS")
	return slices.ContainsFunc(slices.Concat(rows...), func(v warehouse.Value) bool { return writingGrant.MatchString(v.Raw()) }), err
}

func (mysqlDialect) MayWrite(ctx context.Context, q warehouse.Querier) (bool, error) {
	return grantsWriting(ctx, q)
}

func (clickHouseDialect) MayWrite(ctx context.Context, q warehouse.Querier) (bool, error) {
	return grantsWriting(ctx, q)
}
