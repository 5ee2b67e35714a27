package warehouse

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/warehouse/sqltext"
)

// Catalog is the part of a Dialect that reads the server's catalog. An empty schema name stands
// for the session's current schema.
type Catalog interface {
	// Describe finds a table or view by the name that a user wrote. It tries the name as it is
	// written, and then in the letter case that the engine converts names to.
	Describe(ctx context.Context, q Querier, name Name) (Table, error)
	// TablesQuery selects the names of a schema's tables and views.
	TablesQuery(schema Name) string
	// Views returns the parts of a query of a schema's views: the columns that hold a view's name
	// and its SQL, and a FROM clause that ends in a WHERE condition. The SQL is the view's query
	// or its CREATE statement. It is empty if the account may not see it.
	Views(schema Name) (name, definition, from string)
}

// ListTables returns the names of a schema's tables and views.
func ListTables(ctx context.Context, s Session, schema Name) ([]string, error) {
	return Names(ctx, s, s.Dialect().TablesQuery(schema))
}

// Column is a column of a table or of a result.
type Column struct {
	Name  string
	Type  string // as the engine names it, with its size if known, such as numeric(12,2)
	Class Class

	// Set for a table's columns only.
	SQL        string // its quoted name, or an expression made of it
	Collation  string // empty if the engine's default, or not known
	Underlying string // the type that a domain is made from; empty for other types
	Comment    string // the column's comment in the catalog; empty if it has none, or if it was not read

	Table *Table // the table or view that has it; set only in the sources of a traced origin
}

// BuiltInType is the column's type or, for a domain, the type that it is made from.
func (c Column) BuiltInType() string { return cmp.Or(c.Underlying, c.Type) }

// TypeWord returns the first word of the column's type in lower case, such as "char" for CHAR(4).
func (c Column) TypeWord() string {
	if end := strings.IndexAny(c.Type, " (<"); end >= 0 {
		c.Type = c.Type[:end]
	}
	return strings.ToLower(c.Type)
}

// Table is a table or view as the server describes it.
type Table struct {
	SQL     string // its quoted name
	Columns []Column
}

// Column finds a column by its exact name, or else by the only one that differs
// just in letter case. The name may be in quotes.
func (t Table) Column(name string) (Column, error) {
	bare := sqltext.Unquote(name)
	var alike []Column
	var names []string
	for _, c := range t.Columns {
		if c.Name == name || c.Name == bare {
			return c, nil
		}
		if strings.EqualFold(c.Name, bare) {
			alike = append(alike, c)
		}
		names = append(names, c.Name)
	}
	if len(alike) == 1 {
		return alike[0], nil
	}
	err := fmt.Errorf("the table has no column %q", bare)
	if near, ok := configs.Nearest(bare, names); ok {
		err = fmt.Errorf("%w; did you mean %q?", err, near)
	}
	return Column{}, &jobs.Caused{Cause: NoColumn, Err: err}
}

// Name is a dotted name, split into its parts and without quotes: [[catalog,] schema,] table.
type Name = sqltext.Name

// ParseName reads a table's name from the config, such as ods.orders, Order Items or "a.b".`c`.
// Only a part that contains a dot needs quotes, and the quotes of any engine are accepted.
func ParseName(text string) (Name, error) {
	var name Name
	for rest := strings.TrimSpace(text); ; {
		quoted := sqltext.QuotedLength(rest)
		if quoted < 0 {
			return nil, fmt.Errorf("%q has a quote that is not closed", text)
		}
		tail, next, more := strings.Cut(rest[quoted:], ".")
		part := sqltext.Unquote(rest[:quoted] + tail)
		if part == "" {
			return nil, fmt.Errorf("%q is not a table's name; write it as table or schema.table", text)
		}
		name = append(name, part)
		if !more {
			return name, nil
		}
		rest = strings.TrimSpace(next)
	}
}

// Names returns the first value of each row of a query.
func Names(ctx context.Context, q Querier, query string) ([]string, error) {
	var names []string
	err := Each(ctx, q, query, func(row []Value) error {
		names = append(names, row[0].text)
		return nil
	})
	return names, err
}
