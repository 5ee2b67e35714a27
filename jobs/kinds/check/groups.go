package check

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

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

func (v view) groupKeys(keys []warehouse.Column) []groupKey {
	return mapped(keys, func(c warehouse.Column) groupKey {
		return groupKey{c.Name, warehouse.OperandOf(v.dialect, c, v.zone)}
	})
}

// groupBy writes a grouping of the rows that also meet the conditions.
func (v view) groupBy(keys []warehouse.Column, values []string, conditions ...string) grouping {
	ready := mapped(keys, v.comparable)
	selected := mapped(ready, sqlOf)
	values = mapped(values, func(value string) string { return warehouse.Measured(v.dialect, value) })
	query := "SELECT " + list(slices.Concat(selected, values)) + " " + v.from(conditions...)
	// The exact form keeps keys apart, but need not be readable.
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

// comparable returns a key column as built-in rules see it: text without a fixed width's
// padding, an instant as one that is sent exactly, and in a form that can be grouped if its type,
// like PostgreSQL's json, cannot.
func (v view) comparable(c warehouse.Column) warehouse.Column {
	if text, ok := v.dialect.As(c, warehouse.Text); ok && c.Class.IsText() {
		return text
	}
	if instant, ok := v.dialect.As(c, warehouse.Timestamp); ok && c.Class == warehouse.Instant {
		return instant
	}
	if c.Class == warehouse.Other {
		c.SQL = v.dialect.Exact(c)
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

func (k keying) reversed() keying { return mapped(k, warehouse.Comparison.Reversed) }

const partEnd, escapedZero = "\x00\x00", "\x00\x01"

// of writes the key at the start of a row, so that it is equal for equal values of either
// side. Each part is a 0 for NULL, or a 1 and its text, and ends in a mark that no text can hold.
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

func (t *table) readGroups(ctx context.Context, s warehouse.Session, g grouping, k keying) (*spool, error) {
	groups := &spool{}
	t.mu.Lock()
	t.spools = append(t.spools, groups)
	t.mu.Unlock()
	firstKept := len(g.keys)
	if g.keepsKeys {
		firstKept = 0
	}
	err := warehouse.Each(ctx, s, g.sql, func(row []warehouse.Value) error {
		return groups.add(record{k.of(row), packed(row[firstKept:])})
	})
	if err != nil {
		return nil, err
	}
	return groups, groups.finish()
}

// packed writes values, with their classes, for a spool.
func packed(values []warehouse.Value) string {
	var data []byte
	for _, v := range values {
		data = appendText(append(data, byte(v.Class)), v.Raw())
	}
	return string(data)
}

func unpacked(text string) (values []warehouse.Value) {
	for data := []byte(text); len(data) > 0; {
		size, width := binary.Uvarint(data[1:])
		end := 1 + width + int(size)
		values = append(values, warehouse.NewValue(warehouse.Class(data[0]), string(data[1+width:end])))
		data = data[end:]
	}
	return values
}

// pairing says what becomes of several records of the own side that have one key, as 1 and '1'
// do in SQLite, or the texts 1.5 and 1.50 against a number.
type pairing int

const (
	oneToOne  pairing = iota // each needs a record of its own on the other side
	manyToOne                // they share one
)

// match walks two sides in step, and calls f with the records of each key. One that a
// side lacks is nil. It stops early if f returns false.
func match(ctx context.Context, own, far *spool, p pairing, f func(own, far *record) bool) error {
	left, right := own.cursor(), far.cursor()
	for more := true; more && ctx.Err() == nil; {
		l, hasLeft := left.peek()
		r, hasRight := right.peek()
		switch {
		case left.err != nil || right.err != nil || !hasLeft && !hasRight:
			return errors.Join(left.err, right.err)
		case !hasRight || hasLeft && l.key < r.key:
			more = f(&l, nil)
			left.skip()
		case !hasLeft || r.key < l.key:
			more = f(nil, &r)
			right.skip()
		default:
			more = f(&l, &r)
			left.skip()
			if next, ok := left.peek(); p == oneToOne || !ok || next.key != l.key {
				right.skip()
			}
		}
	}
	if ctx.Err() != nil {
		return fmt.Errorf("compare the two sides: %w", context.Cause(ctx))
	}
	return nil
}
