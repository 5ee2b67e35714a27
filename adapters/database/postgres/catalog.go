package postgres

import (
	"context"
	"strings"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// statsQuery adds up each table with its partitions and children, because a parent's own counters
// stay at zero. It calls the functions behind pg_stat_user_tables directly, because that view's
// joins are slow. The counters never change on a standby, so the size of the files is used there.
const statsQuery = `WITH RECURSIVE space AS (
	SELECT oid, nspname FROM pg_catalog.pg_namespace WHERE nspname IN (:schema, lower(:schema)) ORDER BY nspname = :schema DESC LIMIT 1
), family AS (
	SELECT c.oid AS root, c.relname, c.oid, c.relfilenode FROM pg_catalog.pg_class c
	WHERE relnamespace = (SELECT oid FROM space) AND relkind IN ('r', 'p', 'm')
		AND NOT EXISTS (SELECT FROM pg_catalog.pg_inherits WHERE inhrelid = c.oid)
	UNION ALL
	SELECT f.root, f.relname, i.inhrelid, (SELECT relfilenode FROM pg_catalog.pg_class WHERE oid = i.inhrelid)
	FROM family f JOIN pg_catalog.pg_inherits i ON i.inhparent = f.oid
)
SELECT (SELECT nspname FROM space), relname, root,
	(has_table_privilege(root, 'SELECT') OR has_any_column_privilege(root, 'SELECT')) AND (SELECT has_schema_privilege(oid, 'USAGE') FROM space),
	count(*) > 1, sum(relfilenode::bigint),
	sum(pg_stat_get_live_tuples(oid)) FILTER (WHERE relfilenode <> 0), sum(pg_stat_get_tuples_inserted(oid)),
	sum(pg_stat_get_tuples_updated(oid)), sum(pg_stat_get_tuples_deleted(oid)),
	sum(pg_stat_get_analyze_count(oid) + pg_stat_get_autoanalyze_count(oid) + pg_stat_get_vacuum_count(oid) + pg_stat_get_autovacuum_count(oid)),
	(SELECT extract(epoch FROM stats_reset) FROM pg_catalog.pg_stat_database WHERE datname = current_database()),
	sum(CASE WHEN (SELECT pg_is_in_recovery() OR current_setting('track_counts') = 'off') THEN coalesce(pg_relation_size(oid), 0) END)
FROM family GROUP BY root, relname`

func (d dialect) Stats(ctx context.Context, q warehouse.Querier, schema warehouse.Name) (warehouse.Name, []warehouse.TableStats, error) {
	query := strings.ReplaceAll(statsQuery, ":schema", base.SchemaLiteral(d, schema))
	return base.ListStats(ctx, q, schema, query, func(s *warehouse.TableStats, row []warehouse.Value) {
		s.Identity = row[0].Raw()
		s.Denied = row[1].Raw() == "false"
		files := row[3].Raw()
		if size := row[10]; !size.IsNull() {
			s.Written, s.Hint = files, size.Raw()
			return
		}
		s.Rows = row[4].Int()
		s.Counters = &warehouse.Counters{
			Inserted: row[5].Int(), Updated: row[6].Int(), Deleted: row[7].Int(), Upkeep: row[8].Int(),
			Reset: row[9].Raw(), Storage: files, Partitioned: row[2].Raw() == "true",
		}
	})
}

// ViewDependenciesQuery reads the dependencies that the server recorded. That needs no parsing, and
// no privilege on the views.
func (dialect) ViewDependenciesQuery(warehouse.Name) (string, bool) {
	// The system's own objects have ids below 16384.
	return `SELECT DISTINCT vn.nspname, v.relname, tn.nspname, t.relname
		FROM pg_catalog.pg_rewrite r
		JOIN pg_catalog.pg_depend d ON d.classid = 'pg_catalog.pg_rewrite'::regclass AND d.objid = r.oid AND d.refclassid = 'pg_catalog.pg_class'::regclass
		JOIN pg_catalog.pg_class v ON v.oid = r.ev_class JOIN pg_catalog.pg_namespace vn ON vn.oid = v.relnamespace
		JOIN pg_catalog.pg_class t ON t.oid = d.refobjid JOIN pg_catalog.pg_namespace tn ON tn.oid = t.relnamespace
		WHERE r.ev_type = '1' AND v.oid >= 16384 AND t.oid >= 16384 AND t.oid <> v.oid AND t.relkind IN ('r', 'p', 'v', 'm', 'f') ORDER BY 1, 2, 3, 4`, false
}

func (d dialect) Views(schema warehouse.Name) (name, definition, from string) {
	inSchema := "pg_catalog.pg_table_is_visible(oid)"
	if len(schema) > 0 {
		inSchema = "relnamespace = (SELECT oid FROM pg_catalog.pg_namespace WHERE nspname = " + base.SchemaLiteral(d, schema) + ")"
	}
	// The system's own objects have ids below 16384.
	return "relname", "pg_catalog.pg_get_viewdef(oid)", "FROM pg_catalog.pg_class WHERE relkind IN ('v', 'm') AND oid >= 16384 AND " + inSchema
}
