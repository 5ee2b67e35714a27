package database

import (
	"context"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// Signals has only names: SQLite keeps no statistics, so its tables are counted.
func (d sqliteDialect) Signals(ctx context.Context, q warehouse.Querier, schema warehouse.Name) (warehouse.Name, []warehouse.Signal, error) {
	return listSignals(ctx, q, schema, "SELECT "+schemaLiteral(d, schema)+", name FROM "+schema.SQL(d)+
		`.sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite\_%' ESCAPE '\'`, nothingMore)
}

func (d sqliteDialect) Views(ctx context.Context, q warehouse.Querier, schema warehouse.Name) ([]warehouse.ViewPart, error) {
	return warehouse.ViewParts(ctx, q, d.Syntax(), "SELECT "+schemaLiteral(d, schema)+", name, sql FROM "+schema.SQL(d)+".sqlite_master WHERE type = 'view' ORDER BY name")
}

func (sqliteDialect) Minute(c warehouse.Column) string { return "substr(" + c.SQL + ", 1, 16)" }
