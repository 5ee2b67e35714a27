package check

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// view is the rows of a table that meet a filter, and the means to word SQL about them.
type view struct {
	warehouse.Table
	dialect warehouse.Dialect
	zone    *time.Location
	slot    time.Time
	filter  string
	planned bool // the server was not asked, so columns are taken to be what rules need
}

// newView describes no table yet. The session is nil for a plan.
func newView(source warehouse.Source, s warehouse.Session, slot time.Time) view {
	v := view{dialect: source.Dialect(), zone: source.Zone(), slot: slot, planned: s == nil}
	if s != nil {
		v.dialect = s.Dialect()
	}
	return v
}

// open returns a view of a table on the same server, which it describes unless it has been.
func (v view) open(ctx context.Context, s warehouse.Session, table, where schedule.Template) (view, error) {
	name, err := warehouse.ParseName(table.Render(v.slot))
	if err != nil {
		return v, err
	}
	if v.filter, err = v.expression(where); err != nil {
		return v, fmt.Errorf("the `where` of %s: %w", name, err)
	}
	switch {
	case v.planned:
		v.Table = warehouse.Table{SQL: name.SQL(v.dialect)}
	case v.Columns == nil:
		v.Table, err = v.dialect.Describe(ctx, s, name)
	}
	return v, err
}

// expression renders SQL of the user's so that it can stand in ours. It is empty if absent.
func (v view) expression(sql schedule.Template) (string, error) {
	if strings.TrimSpace(sql.String()) == "" {
		return "", nil
	}
	return v.dialect.Syntax().Expression(sql.Render(v.slot))
}

// column finds a column. A plan takes it to be of the class guessed.
func (v view) column(name string, guess warehouse.Class) (warehouse.Column, error) {
	if !v.planned {
		return v.Column(name)
	}
	c := warehouse.Column{Name: name, Class: guess, SQL: v.dialect.Quote(name)}
	if guess == warehouse.Text {
		c.Type = "text"
	}
	return c, nil
}

// keys finds the columns of a key.
func (v view) keys(names []string) ([]warehouse.Column, error) {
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
func (v view) as(c warehouse.Column, family warehouse.Class) (warehouse.Column, error) {
	ready, ok := v.dialect.As(c, family)
	if !ok {
		return c, fmt.Errorf("the column %s is %s, and this rule needs %s; use `expect` with a cast", c.Name, c.Type, familyNames[family])
	}
	return ready, nil
}

// typed finds a column, and returns it both as it is and ready for use as one of a family.
func (v view) typed(name string, family warehouse.Class) (plain, ready warehouse.Column, err error) {
	if plain, err = v.column(name, family); err == nil {
		ready, err = v.as(plain, family)
	}
	return plain, ready, err
}

// exact returns the expressions by which keys are told apart.
func (v view) exact(keys []warehouse.Column) []string { return mapped(keys, v.dialect.Exact) }

// from is the FROM clause of the rows that also meet these conditions.
func (v view) from(conditions ...string) string {
	if where := and(append([]string{v.filter}, conditions...)...); where != "" {
		return "FROM " + v.SQL + " WHERE " + where
	}
	return "FROM " + v.SQL
}

// and joins the conditions that are not empty. None may have an OR outside parentheses.
func and(conditions ...string) string { return strings.Join(present(conditions), " AND ") }

// or joins the conditions that are not empty.
func or(conditions ...string) string {
	if conditions = present(conditions); len(conditions) > 1 {
		return "(" + strings.Join(conditions, " OR ") + ")"
	}
	return strings.Join(conditions, "")
}

func not(condition string) string { return "NOT (" + condition + ")" }

func present(texts []string) []string {
	return slices.DeleteFunc(slices.Clone(texts), func(s string) bool { return s == "" })
}

func list(items []string) string { return strings.Join(items, ", ") }

func isNull(c warehouse.Column) string    { return c.SQL + " IS NULL" }
func isNotNull(c warehouse.Column) string { return c.SQL + " IS NOT NULL" }
func sqlOf(c warehouse.Column) string     { return c.SQL }
func nameOf(c warehouse.Column) string    { return c.Name }

// named gives the parts of a key the names that Dialect.Among expects.
func named(keys []string) string {
	aliased := make([]string, len(keys))
	for i, key := range keys {
		aliased[i] = key + " AS " + warehouse.KeyName(i)
	}
	return list(aliased)
}

func mapped[T, U any](items []T, f func(T) U) []U {
	results := make([]U, len(items))
	for i, item := range items {
		results[i] = f(item)
	}
	return results
}

// countOf is the aggregate that counts the rows that meet a condition, which may be empty.
func (v view) countOf(condition string) string {
	if condition == "" {
		return v.dialect.Count()
	}
	return v.dialect.CountIf(condition)
}
