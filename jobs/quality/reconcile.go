package quality

import (
	"context"
	"errors"
	"time"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/schedule"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

type reconcile struct {
	otherTable
	metric, otherMetric schedule.Template
	by                  []string
	tolerance           margin
}

func parseReconcile(p *parser) test {
	r := &reconcile{metric: p.code()}
	var options struct {
		With      configs.Node `yaml:"with,required"`
		By        []string     `yaml:"by"`
		Tolerance margin       `yaml:"tolerance"`
	}
	p.decode(&options)
	with := struct {
		Metric schedule.Template `yaml:"metric"`
	}{r.metric}
	r.parse(p, options.With, &with)
	if options.With.IsMap() && len(options.With.Pairs()) == 0 {
		options.With.Errorf("with needs the other side's `table` or `source`")
	}
	r.otherMetric, r.by, r.tolerance = with.Metric, options.By, options.Tolerance
	if r.label() == "" {
		p.title("%s agrees with %s", "%s 与 %s 一致", abridged(r.otherMetric.String()+" "+r.Where.String()))
	}
	p.title("%s agrees with %s", "%s 与 %s 一致", r.label())
	return r
}

func (r *reconcile) groups(v view) (grouping, error) {
	keys, err := v.keys(r.by)
	if err != nil {
		return grouping{}, err
	}
	aggregate, err := v.measure(r.otherMetric)
	return v.groupBy(keys, aggregate), err
}

func (r *reconcile) bind(ctx context.Context, e *evaluation) (probe, error) {
	aggregate, err := e.measure(r.metric)
	if err != nil {
		return probe{}, err
	}
	keys, err := e.keys(r.by)
	if err != nil {
		return probe{}, err
	}
	farSQL, readFar, err := e.farSide(ctx, r)
	if err != nil {
		return probe{}, err
	}
	c := &comparison{evaluation: e, reconcile: r, readFar: readFar}
	if len(keys) == 0 {
		return probe{aggregate: aggregate, plan: []string{farSQL}, count: c.readTotal, judge: c.judgeTotals}, nil
	}
	c.own, c.names = e.groupBy(keys, aggregate, e.where), mapped(keys, nameOf)
	return probe{aggregate: aggregate, plan: []string{c.own.sql, farSQL}, count: c.countGroups, judge: c.judgeGroups,
		rows: c.fetch, made: true, marked: []string{c.differenceName()}}, nil
}

// comparison is a reconcile rule at work.
type comparison struct {
	*evaluation
	reconcile *reconcile
	readFar   func(context.Context, warehouse.Session) (*spool, error)
	total     warehouse.Value // of the other side, without `by`

	own             grouping
	names           []string
	near, far       *spool
	groups, differs int64
}

// agree reports whether the two sides' values are the same, or within the tolerance.
func (c *comparison) agree(own, other warehouse.Value) bool {
	a, ownIsNumber := numberOf(own)
	b, otherIsNumber := numberOf(other)
	switch {
	case own.IsNull() || other.IsNull():
		return own.IsNull() && other.IsNull()
	case ownIsNumber && otherIsNumber:
		return c.reconcile.tolerance.covers(a.Sub(b), b)
	}
	return own.Raw() != "NaN" && c.canonical(own, c.zone) == c.canonical(other, c.farZone())
}

func (c *comparison) farZone() *time.Location {
	if c.reconcile.source != nil {
		return c.reconcile.source.Zone()
	}
	return c.zone
}

func (c *comparison) readTotal(ctx context.Context, s warehouse.Session) error {
	far, err := c.readFar(ctx, s)
	if err != nil {
		return err
	}
	rows := far.cursor()
	only, ok := rows.peek()
	if ok {
		rows.skip()
	}
	if _, more := rows.peek(); more || !ok {
		return errors.New("the other side does not give one value; use an aggregate such as count(*) or sum(amount)")
	}
	c.total = unpacked(only.value)
	return nil
}

func (c *comparison) judgeTotals() (verdict, error) {
	if c.value.IsNull() && c.total.Raw() == "0" && !c.absent().broken {
		return c.absent(), nil
	}
	other := c.shownOf(c.total, c.reconcile.otherMetric.String())
	v := verdict{broken: !c.agree(c.value, c.total)}
	switch gap := difference(c.value, c.total); {
	case gap.Raw() == "0" || gap.IsNull() && !v.broken:
	case c.total.IsNull():
		v.note = jobs.Textf("the other side has no value", "对方没有值")
	case gap.IsNull() || other != c.total.Raw() || c.result.Value != c.value.Raw(): // a difference would undo a mask
		v.note = jobs.Textf("the other side has %s", "对方为 %s", other)
	default:
		v.note = jobs.Textf("the other side has %s, a difference of %s", "对方为 %s，相差 %s", other, gap.Raw())
	}
	return v, nil
}

// difference is NULL unless both are numbers.
func difference(own, other warehouse.Value) warehouse.Value {
	a, ownIsNumber := numberOf(own)
	b, otherIsNumber := numberOf(other)
	if !ownIsNumber || !otherIsNumber {
		return warehouse.Value{}
	}
	return warehouse.NewValue(warehouse.Decimal, a.Sub(b).String())
}

// walk calls f for each group that differs, as one does that a side lacks.
func (c *comparison) walk(ctx context.Context, f func(key string, own, other warehouse.Value) bool) (groups int64, err error) {
	valueOf := func(r *record) warehouse.Value {
		if r == nil {
			return warehouse.Value{}
		}
		return unpacked(r.value)
	}
	err = match(ctx, c.near, c.far, func(key string, own, other *record) bool {
		groups++
		return own != nil && other != nil && c.agree(valueOf(own), valueOf(other)) || f(key, valueOf(own), valueOf(other))
	})
	return groups, err
}

func (c *comparison) countGroups(ctx context.Context, s warehouse.Session) (err error) {
	if c.far, err = c.readFar(ctx, s); err != nil {
		return err
	}
	if c.near, err = c.readGroups(ctx, s, c.own); err != nil {
		return err
	}
	c.differs = 0
	c.groups, err = c.walk(ctx, func(string, warehouse.Value, warehouse.Value) bool {
		c.differs++
		return true
	})
	return err
}

func (c *comparison) judgeGroups() (verdict, error) {
	if c.result.Checked, c.result.Bad = c.groups, c.differs; c.differs == 0 {
		return verdict{}, nil
	}
	return broken("%d of %d groups by %s differ", "按 %[3]s 分的 %[2]d 组中有 %[1]d 组不一致", c.differs, c.groups, list(c.names)), nil
}

func (c *comparison) differenceName() string { return c.run.language.Sprintf("difference", "差值") }

func (c *comparison) fetch(ctx context.Context, _ warehouse.Session, out *sink) error {
	l := c.run.language
	header := mapped(c.names, func(name string) warehouse.Column { return warehouse.Column{Name: name} })
	for _, name := range []string{l.Sprintf("this side", "本方"), l.Sprintf("other side", "对方"), c.differenceName()} {
		header = append(header, warehouse.Column{Name: name, Class: warehouse.Decimal})
	}
	_, err := c.walk(ctx, func(key string, own, other warehouse.Value) bool {
		gap := difference(own, other)
		ownText, otherText := c.shown(own), c.shownOf(other, c.reconcile.otherMetric.String())
		if ownText != own.Raw() || otherText != other.Raw() {
			own, other, gap = warehouse.NewValue(own.Class, ownText), warehouse.NewValue(other.Class, otherText), warehouse.Value{}
		}
		return out.add(header, append(partsOf(key), own, other, gap))
	})
	return err
}
