package oracle

import (
	"context"
	"fmt"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// Stats only tells a watch which tables to count. ALL_TAB_MODIFICATIONS is approximate and is
// updated late. Gathering statistics clears it, so that also causes a count.
func (d dialect) Stats(ctx context.Context, q warehouse.Querier, schema warehouse.Name) (warehouse.Name, []warehouse.TableStats, error) {
	query := fmt.Sprintf(`SELECT t.owner, t.table_name, o.object_id, m.written, m.writes, o.data_object_id, t.last_analyzed
		FROM all_tables t JOIN all_objects o ON o.owner = t.owner AND o.object_name = t.table_name AND o.object_type = 'TABLE'
		LEFT JOIN (SELECT table_owner, table_name, max(timestamp) AS written, sum(inserts + updates + deletes) AS writes
			FROM all_tab_modifications WHERE table_owner IN (%[1]s, upper(%[1]s)) GROUP BY table_owner, table_name) m
			ON m.table_owner = t.owner AND m.table_name = t.table_name
		WHERE t.owner IN (%[1]s, upper(%[1]s)) AND t.temporary = 'N' AND t.nested = 'NO' AND t.secondary = 'N' AND t.dropped = 'NO'
			AND (t.iot_type IS NULL OR t.iot_type = 'IOT') ORDER BY t.owner DESC`, d.owner(schema))
	return base.ListStats(ctx, q, schema, query, func(s *warehouse.TableStats, row []warehouse.Value) {
		s.Identity = row[0].Raw()
		s.Written = row[1].Raw()
		s.Hint = base.Fingerprint(row[2:]...)
	})
}

func (d dialect) ViewDependenciesQuery(schema warehouse.Name) (string, bool) {
	return `SELECT DISTINCT owner, name, referenced_owner, referenced_name FROM all_dependencies
		WHERE type IN ('VIEW', 'MATERIALIZED VIEW') AND referenced_type IN ('TABLE', 'VIEW') AND referenced_owner <> 'SYS'
		AND ` + d.owner(schema) + ` IN (owner, referenced_owner) ORDER BY 1, 2, 3, 4`, false
}

func (d dialect) Views(schema warehouse.Name) (name, definition, from string) {
	return "view_name", "text", "FROM all_views WHERE owner = " + d.owner(schema)
}
