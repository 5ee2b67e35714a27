package warehouse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/warehouse/sqltext"
)

// Catalog is the part of a Dialect that asks the server what it holds.
type Catalog interface {
	// Describe finds a table or view by the name that a person wrote: as written if
	// there is such a table, or else in the letter case that the engine folds names to.
	Describe(ctx context.Context, q Querier, name Name) (Table, error)
	// Tables lists the tables and views of a schema, by name. An empty schema is the
	// session's own.
	Tables(ctx context.Context, q Querier, schema Name) ([]string, error)
}

// Column is a column of a table or of a result.
type Column struct {
	Name  string
	Type  string // in the engine's words, with its size if known, such as numeric(12,2)
	Class Class

	// Set for a table's columns only.
	SQL        string // its quoted name, or an expression made of it
	Collation  string // empty if the engine's default, or not known
	Underlying string // the type that a domain is made from; empty for other types
	Comment    string // what the catalog says that it holds; empty if nothing, or not read

	Table *Table // the table or view that has it; set only in the sources of a traced origin
}

// BuiltInType is the column's type or, for a domain, the type that it is made from.
func (c Column) BuiltInType() string { return cmp.Or(c.Underlying, c.Type) }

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
	for _, c := range t.Columns {
		if c.Name == name || c.Name == bare {
			return c, nil
		}
		if strings.EqualFold(c.Name, bare) {
			alike = append(alike, c)
		}
	}
	if len(alike) == 1 {
		return alike[0], nil
	}
	names := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		names[i] = c.Name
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

// Probe describes a table by selecting no rows from it, which needs no right to the
// catalog. It tries each spelling in turn, and fails with the first one's error.
func Probe(ctx context.Context, q Querier, d Dialect, spellings ...Name) (Table, error) {
	var first error
	for _, name := range spellings {
		table := Table{SQL: name.SQL(d)}
		err := q.Query(ctx, "SELECT * FROM "+table.SQL+" WHERE 1 = 0", func(rows Rows) error {
			for _, c := range rows.Columns() {
				c.SQL = d.Quote(c.Name)
				table.Columns = append(table.Columns, c)
			}
			return nil
		})
		if err == nil || errors.Is(err, ErrDropped) {
			return table, err
		}
		if first == nil {
			first = err
		}
	}
	return Table{}, first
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
