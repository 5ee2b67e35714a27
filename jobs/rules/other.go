package rules

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/doctor"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
	"github.com/sluicebot/sluice/jobs/rules/spool"
	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/warehouse/origin"
)

// OtherTable is the table that a rule's `to` or `with` names.
type OtherTable struct {
	Source warehouse.Source
	Far    bool              // the source is not the check's own
	Table  schedule.Template // as the config has it, which may be empty
	Name   schedule.Template // Table or, by default, the name of the rule's own table

	where  schedule.Template
	ownKey []string // the columns of the rule's own table by which the two are matched
	groups grouper
}

// grouper writes the query of what a rule needs from its other table.
type grouper func(context.Context, View) (grouping, error)

// otherTable reads the value of `to` or `with`, including the kind's own options in it.
func (p *parser) otherTable(n configs.Node, options any, ownKey []string, groups grouper) *OtherTable {
	var spec struct {
		Table  schedule.Template `yaml:"table"`
		Where  schedule.Template `yaml:"where"`
		Source configs.Node      `yaml:"source"`
	}
	if n.Exists() && n.Decode(&spec, options) && !spec.Table.IsZero() {
		CheckTableName(n, spec.Table)
	}
	o := &OtherTable{Source: p.set.source, Table: spec.Table, Name: spec.Table, where: spec.Where, ownKey: ownKey, groups: groups}
	if o.Name.IsZero() {
		o.Name = p.group.Table
	}
	if source, ok := jobs.SourceAs[warehouse.Source](p.set.env, spec.Source, "a database"); ok && source != o.Source {
		o.Source, o.Far = source, true
	}
	p.Other = o
	return o
}

// ReadsOtherSource reports whether the rule also reads a table in another source.
func (r *Rule) ReadsOtherSource() bool { return r.Other != nil && r.Other.Far }

// label names the table in messages.
func (o *OtherTable) label() string {
	if !o.Far {
		return o.Table.String()
	}
	return strings.TrimSuffix(o.Source.Name()+"."+o.Table.String(), ".")
}

// open describes the table through a session of its source, which is nil for `plan`.
func (o *OtherTable) open(ctx context.Context, env *Env, s warehouse.Session) (View, error) {
	v := NewView(o.Source, s, env.Slot)
	key := [2]string{o.Source.Name(), o.Name.Render(env.Slot)}
	if known, ok := env.described.Load(key); ok {
		v.Table = known.(warehouse.Table)
	}
	v, err := v.open(ctx, o.Name, o.where)
	if err == nil {
		env.described.Store(key, v.Table)
	}
	return v, err
}

// Try has the server check the rule's query on this table, without reading any rows.
func (o *OtherTable) Try(ctx context.Context, env *Env, prober *doctor.Prober) error {
	v, err := o.open(ctx, env, prober)
	if err != nil {
		return err
	}
	v.Filter = And(NoRows, v.Filter)
	g, err := o.groups(ctx, v)
	if err != nil {
		return err
	}
	return prober.Ask(ctx, g.sql)
}

// side is the groups of a rule's other table.
type side struct {
	grouping
	origins []origin.Origin // of the keys and then the value, if they are shown
	keying  keying          // from the point of view of the rule's own table
	// read returns the groups sorted by key. Those of another source have been read already.
	read func(context.Context, warehouse.Session) (*spool.Spool, error)
	err  error
}

// Sides holds what was read from other sources, for each rule that needs it.
type Sides map[*Rule]side

// ReadSides reads what a group's rules need from other sources. It must be called before the
// group's own session starts, so that no job holds one source while it waits for another.
func (e *Env) ReadSides(ctx context.Context, g *Group, spools *spool.Set) Sides {
	// How a key is matched depends on the types of both sides.
	describeOwn := sync.OnceValues(func() (v View, err error) {
		err = e.Read(ctx, e.Source, func(s warehouse.Session) (err error) {
			v, err = NewView(e.Source, s, e.Slot).open(ctx, g.Table, g.Where)
			return err
		})
		return v, err
	})
	sides := Sides{}
	for _, r := range g.Rules {
		if !r.ReadsOtherSource() {
			continue
		}
		var own View
		var far side
		if len(r.Other.ownKey) > 0 {
			own, far.err = describeOwn()
		}
		if far.err == nil {
			far = e.readSide(ctx, r.Other, own, spools)
		}
		e.NoteDown(far.err)
		sides[r] = far
	}
	return sides
}

func (e *Env) readSide(ctx context.Context, o *OtherTable, own View, spools *spool.Set) (far side) {
	var groups *spool.Spool
	err := e.Read(ctx, o.Source, func(s warehouse.Session) (err error) {
		if far, err = o.openSide(ctx, e, s, own, spools); err != nil {
			return err
		}
		if err := s.Hold(ctx, nil, far.sql); err != nil {
			return err
		}
		groups, err = far.read(ctx, s)
		return err
	})
	if err != nil && UnreachableSource(err) == "" {
		err = fmt.Errorf("in %s: %w", o.Source.Name(), err)
	}
	far.err = err
	far.read = func(context.Context, warehouse.Session) (*spool.Spool, error) { return groups, nil }
	return far
}

// openSide prepares to read the table through a session of its source, which is nil for `plan`.
func (o *OtherTable) openSide(ctx context.Context, env *Env, s warehouse.Session, own View, spools *spool.Set) (far side, err error) {
	ownKey, err := own.keys(o.ownKey)
	if err != nil {
		return far, err
	}
	v, err := o.open(ctx, env, s)
	if err != nil {
		return far, err
	}
	g, err := o.groups(ctx, v)
	if err != nil {
		return far, err
	}
	if g.keepsKeys && s != nil {
		trace, err := env.Tracer(o.Source, v.Table).Trace(ctx, s, g.sql)
		if err != nil {
			return far, err
		}
		far.origins = trace.First(len(g.keys) + 1)
	}
	far.grouping = g
	far.keying, err = newKeying(own.groupKeys(ownKey), g.keys)
	reversed := mapped(far.keying, warehouse.Comparison.Reversed)
	far.read = func(ctx context.Context, s warehouse.Session) (*spool.Spool, error) {
		return g.read(ctx, s, reversed, spools)
	}
	return far, err
}

// otherSide returns the rule's other table.
func (t *table) otherSide(ctx context.Context) (side, error) {
	if t.rule.ReadsOtherSource() && t.Session != nil {
		far := t.Sides[t.rule] // empty for `doctor`, which tries other sources separately
		return far, far.err
	}
	other, err := t.rule.Other.openSide(ctx, t.Env, t.Session, t.View, &t.spools)
	t.heldSQL = append(t.heldSQL, other.sql)
	return other, err
}

// readBoth reads the groups of the rule's own table and of its other table, each sorted by key.
func (t *table) readBoth(ctx context.Context, s warehouse.Session, own grouping, other side) (left, right *spool.Spool, err error) {
	if right, err = other.read(ctx, s); err == nil {
		left, err = own.read(ctx, s, other.keying, &t.spools)
	}
	return left, right, err
}
