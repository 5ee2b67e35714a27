package quality

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/schedule"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// otherTable is the table that a rule's `to` or `with` names.
type otherTable struct {
	source warehouse.Source  // nil if it is the check's own
	Table  schedule.Template `yaml:"table"`
	Where  schedule.Template `yaml:"where"`
}

// parse reads it, and these options beside it.
func (o *otherTable) parse(p *parser, n configs.Node, options any) {
	var named struct {
		Source configs.Node `yaml:"source"`
	}
	if !n.Exists() {
		return
	}
	if n.Decode(o, &named, options) && !o.Table.IsZero() {
		checkTableName(n, o.Table)
	}
	if source, ok := jobs.SourceAs[warehouse.Source](p.env, named.Source, "a database"); ok && source != p.source {
		o.source = source
	}
}

func (o *otherTable) other() *otherTable { return o }

// label names it for people.
func (o *otherTable) label() string {
	if o.source == nil {
		return o.Table.String()
	}
	return strings.TrimSuffix(o.source.Name()+"."+o.Table.String(), ".")
}

// open describes it through a session of its source, which is nil for a plan. If it
// names no table, it is the one of the same name.
func (o *otherTable) open(ctx context.Context, t *table, s warehouse.Session) (view, error) {
	source, name := o.source, o.Table
	if source == nil {
		source = t.run.source
	}
	if name.IsZero() {
		name = t.group.table
	}
	v := newView(source, s, t.slot)
	key := [2]string{source.Name(), name.Render(t.slot)}
	if known, ok := t.run.described.Load(key); ok {
		v.Table = known.(warehouse.Table)
	}
	v, err := v.open(ctx, s, name, o.Where)
	if err == nil {
		t.run.described.Store(key, v.Table)
	}
	return v, err
}

// twoSided is a test that may compare its table with one in another source.
type twoSided interface {
	other() *otherTable
	// groups words what it needs of that table.
	groups(view) (grouping, error)
}

// side is the groups of one table, sorted by key.
type side struct {
	*spool
	err error
}

// readOtherSources reads the far side of each rule that has one. It does so before the
// table's own session starts, so that no job ever holds one source while it waits for another.
func (t *table) readOtherSources(ctx context.Context) {
	t.sides = map[*rule]*side{}
	for _, r := range t.group.rules {
		test, ok := r.test.(twoSided)
		if !ok || test.other().source == nil {
			continue
		}
		far := &side{}
		far.err = t.run.read(ctx, test.other().source, func(s warehouse.Session) error {
			v, err := test.other().open(ctx, t, s)
			if err != nil {
				return err
			}
			g, err := test.groups(v)
			if err == nil {
				err = s.Hold(ctx, nil, g.sql)
			}
			if err == nil {
				far.spool, err = t.readGroups(ctx, s, g)
			}
			return err
		})
		if t.run.noteDown(far.err); far.err != nil && !isUnreachable(far.err) {
			far.err = fmt.Errorf("in %s: %w", test.other().source.Name(), far.err)
		}
		t.sides[r] = far
	}
}

// farSide returns the statement that reads a rule's other table, and the means to get
// its groups: by then they are read already if it is in another source.
func (e *evaluation) farSide(ctx context.Context, test twoSided) (string, func(context.Context, warehouse.Session) (*spool, error), error) {
	if far := e.sides[e.rule]; far != nil {
		return "", func(context.Context, warehouse.Session) (*spool, error) { return far.spool, nil }, far.err
	}
	v, err := test.other().open(ctx, e.table, e.session)
	if err != nil {
		return "", nil, err
	}
	g, err := test.groups(v)
	e.holdRead(g.sql)
	return g.sql, func(ctx context.Context, s warehouse.Session) (*spool, error) { return e.readGroups(ctx, s, g) }, err
}

// grouping is a query of some key columns and, last, one value for each key.
type grouping struct {
	sql  string
	zone *time.Location
}

// groupBy words a grouping of the rows that also meet the conditions.
func (v view) groupBy(keys []warehouse.Column, value string, conditions ...string) grouping {
	keys = mapped(keys, v.comparable)
	selected := mapped(keys, sqlOf)
	query := "SELECT " + list(append(slices.Clone(selected), warehouse.Measured(v.dialect, value))) + " " + v.from(conditions...)
	// The exact form keeps keys apart, but need not be readable.
	for _, exact := range v.exact(keys) {
		if !slices.Contains(selected, exact) {
			selected = append(selected, exact)
		}
	}
	if len(keys) > 0 {
		query += " GROUP BY " + list(selected)
	}
	return grouping{query, v.zone}
}

// comparable returns a key column as built-in rules see it: text without a fixed width's padding.
func (v view) comparable(c warehouse.Column) warehouse.Column {
	if text, ok := v.dialect.As(c, warehouse.Text); ok && c.Class == warehouse.Text {
		return text
	}
	return c
}

func (t *table) readGroups(ctx context.Context, s warehouse.Session, g grouping) (*spool, error) {
	groups := &spool{}
	t.mu.Lock()
	t.spools = append(t.spools, groups)
	t.mu.Unlock()
	err := warehouse.Each(ctx, s, g.sql, func(row []warehouse.Value) error {
		last := len(row) - 1
		return groups.add(record{t.keyOf(row[:last], g.zone), packed(row[last])})
	})
	if err != nil {
		return nil, err
	}
	return groups, groups.finish()
}

func packed(v warehouse.Value) string { return string(rune(v.Class)) + v.Raw() }

func unpacked(text string) warehouse.Value {
	return warehouse.NewValue(warehouse.Class(text[0]), text[1:])
}

// keyOf writes a key so that it is equal for equal values from any engine. Each part
// is a 0 for NULL, or a 1 and its text, and ends in a mark that no text can hold.
func (t *table) keyOf(parts []warehouse.Value, zone *time.Location) string {
	var key strings.Builder
	for _, v := range parts {
		if v.IsNull() {
			key.WriteString("0" + partEnd)
		} else {
			key.WriteString("1" + strings.ReplaceAll(t.canonical(v, zone), "\x00", escapedZero) + partEnd)
		}
	}
	return key.String()
}

const partEnd, escapedZero = "\x00\x00", "\x00\x01"

// partsOf undoes keyOf, but for the values' classes.
func partsOf(key string) []warehouse.Value {
	parts := strings.Split(key, partEnd)
	return mapped(parts[:len(parts)-1], func(part string) warehouse.Value {
		if part == "0" {
			return warehouse.Value{}
		}
		return warehouse.NewValue(warehouse.Text, strings.ReplaceAll(part[1:], escapedZero, "\x00"))
	})
}

// canonical writes 1.50 as 1.5, true as 1, and a time of the given zone in the check's source's.
func (t *table) canonical(v warehouse.Value, zone *time.Location) string {
	switch v.Class {
	case warehouse.Bool:
		return plainBool(v)
	case warehouse.Decimal, warehouse.Float:
		if n, ok := v.Number(); ok {
			return n.String()
		}
	case warehouse.Timestamp, warehouse.Instant:
		if moment, ok := v.Time(zone); ok {
			return strings.TrimSuffix(moment.In(t.run.source.Zone()).Format(warehouse.TimestampLayout), " 00:00:00")
		}
	}
	return v.Raw()
}

// match walks two sides in step, and calls f with the records of each key. One that a
// side lacks is nil. It stops early if f returns false.
func match(ctx context.Context, own, far *spool, f func(key string, own, far *record) bool) error {
	left, right := own.cursor(), far.cursor()
	for more := true; more && ctx.Err() == nil; {
		l, hasLeft := left.peek()
		r, hasRight := right.peek()
		switch {
		case left.err != nil || right.err != nil || !hasLeft && !hasRight:
			return errors.Join(left.err, right.err)
		case !hasRight || hasLeft && l.key < r.key:
			more = f(l.key, &l, nil)
			left.skip()
		case !hasLeft || r.key < l.key:
			more = f(r.key, nil, &r)
			right.skip()
		default:
			more = f(l.key, &l, &r)
			left.skip()
			// SQLite keeps 1 and '1' apart, and here they are one key.
			if next, ok := left.peek(); !ok || next.key != l.key {
				right.skip()
			}
		}
	}
	if ctx.Err() != nil {
		return fmt.Errorf("compare the two sides: %w", context.Cause(ctx))
	}
	return nil
}
