package sqlite

import (
	"context"
	"slices"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// notInternal is the condition that leaves out SQLite's own tables.
const notInternal = `name NOT LIKE 'sqlite\_%' ESCAPE '\'`

// fromCatalog returns the clauses that select a schema's objects of some types.
func (d dialect) fromCatalog(schema warehouse.Name, types string) string {
	return " FROM " + slices.Concat(schema, warehouse.Name{"sqlite_master"}).SQL(d) + " WHERE type IN (" + types + ") AND " + notInternal
}

func (d dialect) TablesQuery(schema warehouse.Name) string {
	return "SELECT name" + d.fromCatalog(schema, "'table', 'view'") + " ORDER BY 1"
}

// Stats returns only names. SQLite keeps no statistics, so a watch counts each table.
func (d dialect) Stats(ctx context.Context, q warehouse.Querier, schema warehouse.Name) (warehouse.Name, []warehouse.TableStats, error) {
	return base.ListStats(ctx, q, schema, "SELECT "+base.SchemaLiteral(d, schema)+", name"+d.fromCatalog(schema, "'table'"), nil)
}

func (d dialect) ViewDependenciesQuery(schema warehouse.Name) (string, bool) {
	return "SELECT " + base.SchemaLiteral(d, schema) + ", name, sql" + d.fromCatalog(schema, "'view'") + " ORDER BY name", true
}

func (d dialect) Views(schema warehouse.Name) (name, definition, from string) {
	return "name", "sql", d.fromCatalog(schema, "'view'")
}
