package rules

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// View is the rows of a table that meet a filter. Its methods write SQL about them.
type View struct {
	warehouse.Table
	Dialect warehouse.Dialect
	Filter  string
	// Session is nil for `sluice plan`. No server is asked then, so each column is assumed to
	// have the type that its rule needs.
	Session warehouse.Session

	zone *time.Location
	slot time.Time
}

// NewView returns a view that has no table yet.
func NewView(source warehouse.Source, s warehouse.Session, slot time.Time) View {
	v := View{Dialect: source.Dialect(), Session: s, zone: source.Zone(), slot: slot}
	if s != nil {
		v.Dialect = s.Dialect()
	}
	return v
}

// open returns a view of a table. It asks the server for the columns, unless the view has them already.
func (v View) open(ctx context.Context, table, where schedule.Template) (View, error) {
	name, err := warehouse.ParseName(table.Render(v.slot))
	if err != nil {
		return v, err
	}
	if v.Filter, err = v.expression(where); err != nil {
		return v, fmt.Errorf("the `where` of %s: %w", name, err)
	}
	switch {
	case v.Session == nil:
		v.Table = warehouse.Table{SQL: name.SQL(v.Dialect)}
	case v.Columns == nil:
		v.Table, err = v.Dialect.Describe(ctx, v.Session, name)
	}
	return v, err
}

// expression renders the user's SQL so that it can be part of our own. It is empty if there is none.
func (v View) expression(sql schedule.Template) (string, error) {
	if strings.TrimSpace(sql.String()) == "" {
		return "", nil
	}
	return v.Dialect.Syntax().Expression(sql.Render(v.slot))
}

// column finds a column. Without a session, it assumes that the column has the guessed class.
func (v View) column(name string, guess warehouse.Class) (warehouse.Column, error) {
	if v.Session != nil {
		return v.Column(name)
	}
	c := warehouse.Column{Name: name, Class: guess, SQL: v.Dialect.Quote(name)}
	if guess == warehouse.Text {
		c.Type = "text"
	}
	return c, nil
}

// keys finds the columns of a key.
func (v View) keys(names []string) ([]warehouse.Column, error) {
	keys := make([]warehouse.Column, len(names))
	for i, name := range names {
		var err error
		if keys[i], err = v.column(name, warehouse.Text); err != nil {
			return nil, err
		}
	}
	return keys, nil
}

var familyNames = map[warehouse.Class]string{warehouse.Text: "text", warehouse.Decimal: "a number", warehouse.Timestamp: "a date or time"}

// as readies a column for use as text, a number or a time.
func (v View) as(c warehouse.Column, family warehouse.Class) (warehouse.Column, error) {
	ready, ok := v.Dialect.As(c, family)
	if !ok {
		return c, wrongType(c, familyNames[family]+"; use `expect` with a cast")
	}
	return ready, nil
}

func wrongType(c warehouse.Column, needed string) error {
	return &jobs.Caused{Cause: "error:wrong_type", Err: fmt.Errorf("the column %s is %s, and this rule needs %s", c.Name, c.Type, needed)}
}

// textColumn finds a column, and returns it both as it is and ready for use as text.
func (v View) textColumn(name string) (plain, text warehouse.Column, err error) {
	if plain, err = v.column(name, warehouse.Text); err == nil {
		text, err = v.as(plain, warehouse.Text)
	}
	return plain, text, err
}

// columnsIn returns the table's columns that some SQL names.
func (v View) columnsIn(sql string) (columns []warehouse.Column) {
	for _, word := range v.Dialect.Syntax().Words(sql) {
		if c, err := v.Column(word); err == nil {
			columns = append(columns, c)
		}
	}
	return columns
}

// Mentions reports whether some SQL has a keyword, or a name or text that is just that word.
func (v View) Mentions(sql, keyword string) bool {
	return strings.Contains(strings.ToLower(sql), keyword) &&
		slices.ContainsFunc(v.Dialect.Syntax().Words(sql), func(word string) bool { return strings.EqualFold(word, keyword) })
}

func (v View) countSQL(from string) string { return "SELECT " + v.Dialect.Count() + " " + from }

// exact returns the expressions by which keys are told apart.
func (v View) exact(keys []warehouse.Column) []string { return mapped(keys, v.Dialect.Exact) }

// From returns the FROM clause of the rows that also meet these conditions.
func (v View) From(conditions ...string) string {
	if where := And(v.Filter, And(conditions...)); where != "" {
		return "FROM " + v.SQL + " WHERE " + where
	}
	return "FROM " + v.SQL
}

// CountOf is the aggregate that counts the rows that meet a condition, which may be empty.
func (v View) CountOf(condition string) string {
	if condition == "" {
		return v.Dialect.Count()
	}
	return v.Dialect.CountIf(condition)
}
