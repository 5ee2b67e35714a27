package rules

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/jobs/rules/spool"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// grouping is a query of some key columns and, after them, some values for each key.
type grouping struct {
	sql       string
	keys      []groupKey
	keepsKeys bool       // its records hold the keys' values too, in front of the others
	measure   measureSQL // of a reconcile rule
}

// groupKey is a key column, as a comparison with another table sees it.
type groupKey struct {
	name    string
	operand warehouse.Operand
}

func (v View) groupKeys(keys []warehouse.Column) []groupKey {
	return mapped(keys, func(c warehouse.Column) groupKey {
		return groupKey{c.Name, warehouse.OperandOf(v.Dialect, c, v.zone)}
	})
}

// groupBy writes a grouping of the rows that also meet the conditions.
func (v View) groupBy(keys []warehouse.Column, values []string, conditions ...string) grouping {
	ready := mapped(keys, v.comparable)
	selected := mapped(ready, sqlOf)
	values = mapped(values, func(value string) string { return warehouse.Measured(v.Dialect, value) })
	query := "SELECT " + list(slices.Concat(selected, values)) + " " + v.From(conditions...)
	// The exact form keeps different keys apart. It may not be readable, so it is grouped by but
	// not selected.
	for _, exact := range v.exact(ready) {
		if !slices.Contains(selected, exact) {
			selected = append(selected, exact)
		}
	}
	if len(keys) > 0 {
		query += " GROUP BY " + list(selected)
	}
	return grouping{sql: query, keys: v.groupKeys(keys)}
}

// comparable returns a key column as the built-in rules see it. Text loses the padding of a fixed
// width, and an instant is sent exactly. A type that cannot be grouped, such as PostgreSQL's json,
// is converted to one that can.
func (v View) comparable(c warehouse.Column) warehouse.Column {
	if text, ok := v.Dialect.As(c, warehouse.Text); ok && c.Class.IsText() {
		return text
	}
	if instant, ok := v.Dialect.As(c, warehouse.Timestamp); ok && c.Class == warehouse.Instant {
		return instant
	}
	if c.Class == warehouse.Other {
		c.SQL = v.Dialect.Exact(c)
		c.Type, c.Underlying = "", ""
	}
	return c
}

// keying compares each part of one side's key with that of the other side.
type keying []warehouse.Comparison

func newKeying(own, other []groupKey) (keying, error) {
	k := make(keying, len(own))
	for i, key := range own {
		var err error
		if k[i], err = warehouse.NewComparison(key.operand, other[i].operand); err != nil {
			return nil, fmt.Errorf("the key %s: %w; cast one side in a view", key.name, err)
		}
	}
	return k, nil
}

const partEnd, escapedZero = "\x00\x00", "\x00\x01"

// of encodes the key at the start of a row, so that equal values of either side give the same text.
// Each part is a 0 for NULL, or a 1 and its text, and ends in a mark that no text can contain.
func (k keying) of(row []warehouse.Value) string {
	var key strings.Builder
	for i, comparison := range k {
		if row[i].IsNull() {
			key.WriteString("0" + partEnd)
		} else {
			key.WriteString("1" + strings.ReplaceAll(comparison.Key(row[i]), "\x00", escapedZero) + partEnd)
		}
	}
	return key.String()
}

// firstPart returns the text of a key's first part, which is not NULL.
func firstPart(key string) string {
	part, _, _ := strings.Cut(key[1:], partEnd)
	return strings.ReplaceAll(part, escapedZero, "\x00")
}

// read runs the query, and returns its groups sorted by key.
func (g grouping) read(ctx context.Context, s warehouse.Session, k keying, spools *spool.Set) (*spool.Spool, error) {
	groups := spools.New()
	firstKept := len(g.keys)
	if g.keepsKeys {
		firstKept = 0
	}
	err := warehouse.Each(ctx, s, g.sql, func(row []warehouse.Value) error { return groups.Add(k.of(row), row[firstKept:]) })
	if err != nil {
		return nil, err
	}
	return groups, groups.Finish()
}
