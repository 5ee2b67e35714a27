package sqlite

import (
	"context"
	"slices"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// Stats has only names: SQLite keeps no statistics, so its tables are counted.
func (d dialect) Stats(ctx context.Context, q warehouse.Querier, schema warehouse.Name) (warehouse.Name, []warehouse.TableStats, error) {
	return base.ListStats(ctx, q, schema, "SELECT "+base.SchemaLiteral(d, schema)+", name FROM "+schema.SQL(d)+
		`.sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite\_%' ESCAPE '\'`, nil)
}

func (d dialect) ViewDependencies(ctx context.Context, q warehouse.Querier, schema warehouse.Name) ([]warehouse.ViewDependency, error) {
	return warehouse.ParseViewDependencies(ctx, q, d.Syntax(), "SELECT "+base.SchemaLiteral(d, schema)+", name, sql FROM "+schema.SQL(d)+".sqlite_master WHERE type = 'view' ORDER BY name")
}

func (dialect) TruncateToMinute(c warehouse.Column) string { return "substr(" + c.SQL + ", 1, 16)" }

func (d dialect) views(schema warehouse.Name) string {
	return " FROM " + slices.Concat(schema, warehouse.Name{"sqlite_master"}).SQL(d) + " WHERE type = 'view'"
}

func (d dialect) ViewsIn(schema warehouse.Name) string { return "SELECT name" + d.views(schema) }

func (d dialect) DefinitionOf(schema warehouse.Name, view string) string {
	return "SELECT sql" + d.views(schema) + " AND name = " + warehouse.TextLiteral(d, view)
}
