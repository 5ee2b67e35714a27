package database

import (
	"slices"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// This file holds each engine's warehouse.Viewer, through which masking follows a column into a view.

// schemaOr writes a schema's name as a string, or else the expression for the session's own.
func schemaOr(d warehouse.Dialect, schema warehouse.Name, own string) string {
	if len(schema) == 0 {
		return own
	}
	return schemaLiteral(d, schema)
}

// inCatalog names a system table in the catalog, or database, that holds a schema.
func inCatalog(d warehouse.Dialect, schema warehouse.Name, table string) string {
	if len(schema) < 2 {
		return table
	}
	return d.Quote(schema[0]) + "." + table
}

func (d postgresDialect) ViewsIn(schema warehouse.Name) string {
	// Objects from 16384 up are not the system's.
	const views = "SELECT relname FROM pg_catalog.pg_class WHERE relkind IN ('v', 'm') AND oid >= 16384 AND "
	if len(schema) == 0 {
		return views + "pg_catalog.pg_table_is_visible(oid)"
	}
	return views + "relnamespace = (SELECT oid FROM pg_catalog.pg_namespace WHERE nspname = " + schemaLiteral(d, schema) + ")"
}

func (d postgresDialect) DefinitionOf(schema warehouse.Name, view string) string {
	name := slices.Concat(schema, warehouse.Name{view}).SQL(d)
	return "SELECT pg_catalog.pg_get_viewdef(to_regclass(" + warehouse.TextLiteral(d, name) + "))"
}

func (d mysqlDialect) views(schema warehouse.Name) string {
	return " FROM information_schema.views WHERE table_schema = " + schemaOr(d, schema, "database()")
}

func (d mysqlDialect) ViewsIn(schema warehouse.Name) string {
	return "SELECT table_name" + d.views(schema)
}

func (d mysqlDialect) DefinitionOf(schema warehouse.Name, view string) string {
	return "SELECT view_definition" + d.views(schema) + " AND table_name = " + warehouse.TextLiteral(d, view)
}

func (d sqliteDialect) views(schema warehouse.Name) string {
	return " FROM " + slices.Concat(schema, warehouse.Name{"sqlite_master"}).SQL(d) + " WHERE type = 'view'"
}

func (d sqliteDialect) ViewsIn(schema warehouse.Name) string { return "SELECT name" + d.views(schema) }

func (d sqliteDialect) DefinitionOf(schema warehouse.Name, view string) string {
	return "SELECT sql" + d.views(schema) + " AND name = " + warehouse.TextLiteral(d, view)
}

func (d clickHouseDialect) views(schema warehouse.Name) string {
	return " FROM system.tables WHERE engine IN ('View', 'MaterializedView') AND database = " + schemaOr(d, schema, "currentDatabase()")
}

func (d clickHouseDialect) ViewsIn(schema warehouse.Name) string {
	return "SELECT name" + d.views(schema)
}

func (d clickHouseDialect) DefinitionOf(schema warehouse.Name, view string) string {
	return "SELECT create_table_query" + d.views(schema) + " AND name = " + warehouse.TextLiteral(d, view)
}

// PrefersAliases implements warehouse.AliasPreferrer.
func (clickHouseDialect) PrefersAliases() {}

func (d trinoDialect) views(schema warehouse.Name) string {
	return " FROM " + inCatalog(d, schema, "information_schema.views") + " WHERE table_schema = " + schemaOr(d, schema, "current_schema")
}

func (d trinoDialect) ViewsIn(schema warehouse.Name) string {
	return "SELECT table_name" + d.views(schema)
}

func (d trinoDialect) DefinitionOf(schema warehouse.Name, view string) string {
	return "SELECT view_definition" + d.views(schema) + " AND table_name = " + warehouse.TextLiteral(d, view)
}

func (d sqlServerDialect) views(schema warehouse.Name) string {
	return " FROM " + inCatalog(d, schema, "sys.views") + " v JOIN " + inCatalog(d, schema, "sys.schemas") + " s ON s.schema_id = v.schema_id JOIN " +
		inCatalog(d, schema, "sys.sql_modules") + " m ON m.object_id = v.object_id WHERE s.name = " + schemaOr(d, schema, "schema_name()")
}

func (d sqlServerDialect) ViewsIn(schema warehouse.Name) string {
	return "SELECT v.name" + d.views(schema)
}

func (d sqlServerDialect) DefinitionOf(schema warehouse.Name, view string) string {
	return "SELECT m.definition" + d.views(schema) + " AND v.name = " + warehouse.TextLiteral(d, view)
}

func (d oracleDialect) ViewsIn(schema warehouse.Name) string {
	return "SELECT view_name FROM all_views WHERE owner = " + d.owner(schema)
}

func (d oracleDialect) DefinitionOf(schema warehouse.Name, view string) string {
	return "SELECT text FROM all_views WHERE owner = " + d.owner(schema) + " AND view_name = " + warehouse.TextLiteral(d, view)
}
