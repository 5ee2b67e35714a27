package base

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// ListStats runs a query whose rows start with the names of a schema and a table. For each table it
// calls read, which may be nil, with the remaining values. It also returns the schema's name as the
// server spells it.
func ListStats(ctx context.Context, q warehouse.Querier, schema warehouse.Name, query string, read func(*warehouse.TableStats, []warehouse.Value)) (warehouse.Name, []warehouse.TableStats, error) {
	var tables []warehouse.TableStats
	last := len(schema) - 1
	err := warehouse.Each(ctx, q, query, func(row []warehouse.Value) error {
		if tables == nil {
			schema = append(schema[:last:last], row[0].Raw())
		}
		if row[0].Raw() == schema[last] { // skip a schema whose name differs only in letter case
			stats := warehouse.TableStats{Table: row[1].Raw(), Rows: warehouse.UnknownRows}
			if read != nil {
				read(&stats, row[2:])
			}
			tables = append(tables, stats)
		}
		return nil
	})
	return schema, tables, err
}

// Fingerprint joins values into a text that changes when one of them does.
func Fingerprint(values ...warehouse.Value) string {
	return strings.TrimSpace(strings.Join(warehouse.RawTexts(values), " "))
}

// DescribeWith describes a table with a statement such as DESCRIBE. Its rows start with a column's
// name and full type, and may include its comment. The name is tried as written, and then in lower
// case.
func DescribeWith(ctx context.Context, q warehouse.Querier, d warehouse.Dialect, statement string, name warehouse.Name) (warehouse.Table, error) {
	table := warehouse.Table{SQL: name.SQL(d)}
	err := q.Query(ctx, statement+" "+table.SQL, func(rows warehouse.Rows) error {
		comment := slices.IndexFunc(rows.Columns(), func(c warehouse.Column) bool {
			return strings.EqualFold(c.Name, "comment") || c.Name == "comment_expression" // as ClickHouse 18 calls it
		})
		for rows.Next() {
			row := rows.Values()
			c := warehouse.Column{Name: row[0].Raw(), SQL: d.Quote(row[0].Raw()), Type: textOf(row[1])}
			c.Class = d.Class(c.Type)
			if comment >= 0 && !row[comment].IsNull() {
				c.Comment = textOf(row[comment])
			}
			table.Columns = append(table.Columns, c)
		}
		return nil
	})
	if folded := name.Map(strings.ToLower); err != nil && !errors.Is(err, warehouse.ErrDropped) && folded.SQL(d) != table.SQL {
		if table, foldedErr := DescribeWith(ctx, q, d, statement, folded); foldedErr == nil {
			return table, nil
		}
	}
	return table, err
}

// ShowTables is TablesQuery for the engines that have SHOW TABLES.
func ShowTables(d warehouse.Dialect, schema warehouse.Name) string {
	if len(schema) == 0 {
		return "SHOW TABLES"
	}
	return "SHOW TABLES FROM " + schema.SQL(d)
}

// textOf reads a text from the catalog. MySQL sends some of them as bytes.
func textOf(v warehouse.Value) string { return fmt.Sprintf("%s", v.Native()) }

// SchemaLiteral writes the name of a schema as a string, without its catalog.
func SchemaLiteral(d warehouse.Dialect, schema warehouse.Name) string {
	return warehouse.TextLiteral(d, schema[len(schema)-1])
}

// SchemaOr is SchemaLiteral for a name that may be empty. Then it returns current, which is the
// engine's expression for the current schema.
func SchemaOr(d warehouse.Dialect, schema warehouse.Name, current string) string {
	if len(schema) == 0 {
		return current
	}
	return SchemaLiteral(d, schema)
}

// InCatalog puts the schema's catalog (or database), if it names one, in front of a system table.
func InCatalog(d warehouse.Dialect, schema warehouse.Name, table string) string {
	if len(schema) < 2 {
		return table
	}
	return d.Quote(schema[0]) + "." + table
}
