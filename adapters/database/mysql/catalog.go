package mysql

import (
	"context"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// Stats only tells a watch which tables to count. TABLE_ROWS can be off by half and includes rows
// that were rolled back, and a restart clears UPDATE_TIME. Some releases of StarRocks report the
// type as TABLE.
func (d dialect) Stats(ctx context.Context, q warehouse.Querier, schema warehouse.Name) (warehouse.Name, []warehouse.TableStats, error) {
	return base.ListStats(ctx, q, schema, `SELECT table_schema, table_name, table_rows, unix_timestamp(update_time), unix_timestamp(create_time), auto_increment
		FROM information_schema.tables WHERE table_type IN ('BASE TABLE', 'TABLE', 'SYSTEM VERSIONED') AND table_schema = `+base.SchemaLiteral(d, schema),
		func(s *warehouse.TableStats, row []warehouse.Value) {
			if !row[0].IsNull() {
				s.Rows = row[0].Int()
			}
			s.Written = row[1].Raw()
			s.Identity = row[2].Raw()
			s.Hint = row[3].Raw()
		})
}

// ViewDependenciesQuery finds no tables for a view on which the account lacks SHOW VIEW.
func (dialect) ViewDependenciesQuery(warehouse.Name) (string, bool) {
	return `SELECT table_schema, table_name, view_definition FROM information_schema.views
		WHERE table_schema NOT IN ('sys', 'mysql', 'information_schema') ORDER BY 1, 2`, true
}

func (d dialect) Views(schema warehouse.Name) (name, definition, from string) {
	return "table_name", "view_definition", "FROM information_schema.views WHERE table_schema = " + base.SchemaOr(d, schema, "database()")
}
