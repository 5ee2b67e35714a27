package check

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/warehouse/origin"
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
	// ownKey names the columns of the rule's own table by which the two are matched.
	ownKey() []string
	// groups writes the query of what it needs from the other table. The session is nil for a plan.
	groups(context.Context, warehouse.Session, view) (grouping, error)
}

// side is the groups of a rule's other table.
type side struct {
	grouping
	origins []origin.Origin // of the keys and the value, if they are shown
	keying  keying          // from the own table's point of view
	// read returns the groups sorted by key. Those of another source have been read already.
	read func(context.Context, warehouse.Session) (*spool, error)
	err  error
}

// readOtherSources reads the far side of each rule that has one. It does so before the
// table's own session starts, so that no job ever holds one source while it waits for another.
func (t *table) readOtherSources(ctx context.Context) {
	t.sides = map[*rule]*side{}
	// How a key is matched depends on the types of both sides.
	own := sync.OnceValues(func() (v view, err error) {
		err = t.run.read(ctx, t.run.source, func(s warehouse.Session) (err error) {
			v, err = newView(t.run.source, s, t.slot).open(ctx, s, t.group.table, t.group.where)
			return err
		})
		t.run.noteDown(err)
		return v, err
	})
	for _, r := range t.group.rules {
		if test, isFar := farTest(r); isFar {
			far, err := t.readOtherSource(ctx, test, own)
			far.err = err
			t.sides[r] = &far
		}
	}
}

func (t *table) readOtherSource(ctx context.Context, test twoSided, describeOwn func() (view, error)) (far side, err error) {
	var own view
	if len(test.ownKey()) > 0 {
		if own, err = describeOwn(); err != nil {
			return side{}, err
		}
	}
	source := test.other().source
	var groups *spool
	err = t.run.read(ctx, source, func(s warehouse.Session) (err error) {
		if far, err = t.openSide(ctx, s, test, own); err != nil {
			return err
		}
		if err := s.Hold(ctx, nil, far.sql); err != nil {
			return err
		}
		groups, err = far.read(ctx, s)
		return err
	})
	t.run.noteDown(err)
	if err != nil && !isUnreachable(err) {
		err = fmt.Errorf("in %s: %w", source.Name(), err)
	}
	far.read = func(context.Context, warehouse.Session) (*spool, error) { return groups, nil }
	return far, err
}

// openSide describes a rule's other table through a session of its source, which is nil for a plan.
func (t *table) openSide(ctx context.Context, s warehouse.Session, test twoSided, own view) (side, error) {
	ownKeys, err := own.keys(test.ownKey())
	if err != nil {
		return side{}, err
	}
	v, err := test.other().open(ctx, t, s)
	if err != nil {
		return side{}, err
	}
	g, err := test.groups(ctx, s, v)
	if err != nil {
		return side{}, err
	}
	origins := make([]origin.Origin, len(g.keys)+1)
	if g.keepsKeys && s != nil {
		if origins, err = t.traceSide(ctx, s, test.other(), v, g); err != nil {
			return side{}, err
		}
	}
	k, err := newKeying(own.groupKeys(ownKeys), g.keys)
	read := func(ctx context.Context, s warehouse.Session) (*spool, error) {
		return t.readGroups(ctx, s, g, k.reversed())
	}
	return side{grouping: g, origins: origins, keying: k, read: read}, err
}

// farSide returns a rule's other table.
func (e *evaluation) farSide(ctx context.Context, test twoSided) (side, error) {
	if far := e.sides[e.rule]; far != nil {
		return *far, far.err
	}
	far, err := e.openSide(ctx, e.session, test, e.view)
	e.holdRead(far.sql)
	return far, err
}
