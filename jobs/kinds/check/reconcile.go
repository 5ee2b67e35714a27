package check

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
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
	p.title(locale.New("rulename:reconcile", "target", p.short(), "table", r.otherSide()))
	return r
}

func (r *reconcile) otherSide() string {
	return cmp.Or(r.label(), abridged(r.otherMetric.String()+" "+r.Where.String()))
}

func (r *reconcile) ownKey() []string { return r.by }

func (r *reconcile) groups(ctx context.Context, s warehouse.Session, v view) (grouping, error) {
	keys, err := v.keys(r.by)
	if err != nil {
		return grouping{}, err
	}
	m, err := v.prepareMeasure(ctx, s, r.otherMetric)
	return v.measureGroups(keys, m), err
}

// measureGroups writes a grouping whose values are an aggregate, the number of rows and the
// aggregate's parts. The count also makes a strict engine refuse what is not an aggregate.
func (v view) measureGroups(keys []warehouse.Column, m measureSQL, conditions ...string) grouping {
	g := v.groupBy(keys, append([]string{m.sql, v.countOf("")}, m.parts()...), conditions...)
	g.keepsKeys = true
	g.measure = m
	return g
}

// measuredGroup is a row of measureGroups.
type measuredGroup struct {
	key []warehouse.Value
	measurement
}

// groupIn reads a record, or returns a group with no key and no value for nil.
func (g grouping) groupIn(r *record) measuredGroup {
	if r == nil {
		return measuredGroup{}
	}
	row := unpacked(r.value)
	key, values := row[:len(g.keys)], row[len(g.keys):]
	return measuredGroup{key, g.measure.read(values[0], values[1].Int(), values[2:])}
}

func (r *reconcile) bind(ctx context.Context, e *evaluation) (probe, error) {
	m, err := e.prepareMeasure(ctx, e.session, r.metric)
	if err != nil {
		return probe{}, err
	}
	keys, err := e.keys(r.by)
	if err != nil {
		return probe{}, err
	}
	c := &comparison{evaluation: e, reconcile: r}
	if c.other, err = e.farSide(ctx, r); err != nil {
		return probe{}, err
	}
	var shown probe
	if origins := c.other.origins; len(origins) > len(keys) { // `doctor` reads no other source here
		shown.otherKeys, shown.otherValue = origins[:len(keys)], origins[len(keys)]
	}
	if len(keys) == 0 {
		measured := e.measureInScan(m)
		judge := func() (verdict, error) { return c.judgeTotals(measured()) }
		return probe{aggregate: m.sql, plan: []string{c.other.sql}, count: c.readTotal, judge: judge, otherValue: shown.otherValue}, nil
	}
	c.own, c.names = e.measureGroups(keys, m, e.where), mapped(keys, nameOf)
	return probe{aggregate: m.sql, plan: []string{c.own.sql, c.other.sql}, count: c.countGroups, judge: c.judgeGroups,
		rows: c.fetch, made: true, marked: []string{c.differenceName()}, otherKeys: shown.otherKeys, otherValue: shown.otherValue}, nil
}

// comparison is a reconcile rule at work.
type comparison struct {
	*evaluation
	reconcile *reconcile
	other     side
	total     measurement // of the other side, without `by`

	own             grouping
	names           []string
	near, far       *spool
	groups, differs int64
}

func (c *comparison) readTotal(ctx context.Context, s warehouse.Session) error {
	far, err := c.other.read(ctx, s)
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
	c.total = c.other.groupIn(&only).measurement
	return nil
}

func (c *comparison) judgeTotals(own measurement) (verdict, error) {
	total := c.total.value
	if c.value.IsNull() && total.Raw() == "0" && !c.absent(c.subject()).broken {
		return c.absent(c.subject()), nil
	}
	found, err := compareMeasurements(own, c.total, c.reconcile.tolerance)
	if err != nil {
		return verdict{}, err
	}
	if found.agree && found.difference.IsNull() {
		return verdict{}, nil
	}
	value, other, difference := c.rounded(c.value), c.rounded(total), ""
	a, _ := c.value.Number()
	b, _ := total.Number()
	if gap, ok := found.difference.Number(); ok && c.shown(total) == total.Raw() && c.result.Value == c.value.Raw() { // a difference would undo a mask
		value, other = locale.RoundedApart(a, b)
		difference = locale.Rounded(gap, c.reconcile.tolerance.of(b), c.reconcile.tolerance.of(b).Neg())
	}
	text := locale.New("rules:sides_differ", "subject", c.subject(), "value", value, "other_value", other, "table", c.reconcile.otherSide(), "difference", difference)
	if !c.reconcile.tolerance.amount.IsZero() {
		text = locale.New("rules:with_limit", "problem", text, "limit", c.reconcile.tolerance)
	}
	if found.agree {
		return verdict{note: text}, nil
	}
	return verdict{broken: true, problem: text}, nil
}

// differingGroup is a group whose values differ, or that one side lacks.
type differingGroup struct {
	key                    []warehouse.Value
	own, other, difference warehouse.Value
}

// walk calls f for each group that differs, until it returns false.
func (c *comparison) walk(ctx context.Context, f func(differingGroup) bool) (groups int64, err error) {
	var incomparable error
	err = match(ctx, c.near, c.far, oneToOne, func(near, far *record) bool {
		groups++
		own, other := c.own.groupIn(near), c.other.groupIn(far)
		switch {
		case near == nil:
			return f(differingGroup{key: other.key, other: other.value})
		case far == nil:
			return f(differingGroup{key: own.key, own: own.value})
		}
		var found agreement
		if found, incomparable = compareMeasurements(own.measurement, other.measurement, c.reconcile.tolerance); incomparable != nil {
			return false
		}
		return found.agree || f(differingGroup{own.key, own.value, other.value, found.difference})
	})
	return groups, errors.Join(err, incomparable)
}

func (c *comparison) countGroups(ctx context.Context, s warehouse.Session) (err error) {
	if c.far, err = c.other.read(ctx, s); err != nil {
		return err
	}
	if c.near, err = c.readGroups(ctx, s, c.own, c.other.keying); err != nil {
		return err
	}
	c.differs = 0
	c.groups, err = c.walk(ctx, func(differingGroup) bool {
		c.differs++
		return true
	})
	return err
}

func (c *comparison) judgeGroups() (verdict, error) {
	if c.result.Checked, c.result.Bad = c.groups, c.differs; c.differs == 0 {
		return verdict{}, nil
	}
	return broken("rules:groups_differ", "subject", c.subject(), "table", c.reconcile.otherSide(), "bad", c.differs, "count", c.groups, "keys", list(c.names)), nil
}

func (c *comparison) differenceName() string { return c.run.language.Say("rules:header_difference") }

func (c *comparison) fetch(ctx context.Context, _ warehouse.Session, out *sink) error {
	l := c.run.language
	header := mapped(c.names, func(name string) warehouse.Column { return warehouse.Column{Name: name} })
	for _, name := range []string{l.Say("rules:header_this_side"), l.Say("rules:header_other_side"), c.differenceName()} {
		header = append(header, warehouse.Column{Name: name, Class: warehouse.Decimal})
	}
	_, err := c.walk(ctx, func(g differingGroup) bool {
		own, other, gap := g.own, g.other, g.difference
		ownText, otherText := c.shown(own), c.shown(other)
		if ownText != own.Raw() || otherText != other.Raw() {
			own, other, gap = warehouse.NewValue(own.Class, ownText), warehouse.NewValue(other.Class, otherText), warehouse.Value{}
		}
		return out.add(header, slices.Concat(g.key, []warehouse.Value{own, other, gap}))
	})
	return err
}
