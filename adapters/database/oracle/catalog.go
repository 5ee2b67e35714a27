package oracle

import (
	"context"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// Stats only says which tables to count. ALL_TAB_MODIFICATIONS is approximate and
// flushed late, and gathering statistics clears it, so that is a reason to count too.
func (d dialect) Stats(ctx context.Context, q warehouse.Querier, schema warehouse.Name) (warehouse.Name, []warehouse.TableStats, error) {
	owner := base.SchemaLiteral(d, schema)
	return base.ListStats(ctx, q, schema, `SELECT t.owner, t.table_name, o.object_id, m.written, m.writes, o.data_object_id, t.last_analyzed
		FROM all_tables t JOIN all_objects o ON o.owner = t.owner AND o.object_name = t.table_name AND o.object_type = 'TABLE'
		LEFT JOIN (SELECT table_owner, table_name, max(timestamp) AS written, sum(inserts + updates + deletes) AS writes
			FROM all_tab_modifications WHERE table_owner IN (`+owner+`, upper(`+owner+`)) GROUP BY table_owner, table_name) m
			ON m.table_owner = t.owner AND m.table_name = t.table_name
		WHERE t.owner IN (`+owner+`, upper(`+owner+`)) AND t.temporary = 'N' AND t.nested = 'NO' AND t.secondary = 'N' AND t.dropped = 'NO'
			AND (t.iot_type IS NULL OR t.iot_type = 'IOT') ORDER BY t.owner DESC`,
		func(s *warehouse.TableStats, row []warehouse.Value) {
			s.Identity, s.Written, s.Hint = row[0].Raw(), row[1].Raw(), base.Fingerprint(row[2:]...)
		})
}

func (d dialect) ViewDependencies(ctx context.Context, q warehouse.Querier, schema warehouse.Name) ([]warehouse.ViewDependency, error) {
	return base.ListViewDependencies(ctx, q, `SELECT DISTINCT owner, name, referenced_owner, referenced_name FROM all_dependencies
		WHERE type IN ('VIEW', 'MATERIALIZED VIEW') AND referenced_type IN ('TABLE', 'VIEW') AND referenced_owner <> 'SYS'
		AND `+base.SchemaLiteral(d, schema)+` IN (owner, referenced_owner) ORDER BY 1, 2, 3, 4`)
}

func (dialect) TruncateToMinute(c warehouse.Column) string {
	return "to_char(" + c.SQL + ", 'YYYYMMDDHH24MI')"
}

func (d dialect) ViewsIn(schema warehouse.Name) string {
	return "SELECT view_name FROM all_views WHERE owner = " + d.owner(schema)
}

func (d dialect) DefinitionOf(schema warehouse.Name, view string) string {
	return "SELECT text FROM all_views WHERE owner = " + d.owner(schema) + " AND view_name = " + warehouse.TextLiteral(d, view)
}
