package rules

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
	"github.com/sluicebot/sluice/jobs/rules/spool"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

type reconcile struct {
	With      configs.Node `yaml:"with,required"`
	By        []string     `yaml:"by"`
	Tolerance margin       `yaml:"tolerance"`

	otherName string // for messages
}

func parseReconcile(p *parser) (binder, locale.Text) {
	r := &reconcile{}
	p.code()
	p.decode(r)
	with := struct {
		Metric schedule.Template `yaml:"metric"`
	}{p.SQL}
	other := p.otherTable(r.With, &with, r.By, func(ctx context.Context, v View) (grouping, error) {
		return v.measureGroups(ctx, r.By, with.Metric, "")
	})
	if r.With.IsMap() && len(r.With.Pairs()) == 0 {
		r.With.Errorf("with needs the other side's `table` or `source`")
	}
	r.With = configs.Node{} // it would keep the whole parsed config in memory
	r.otherName = cmp.Or(other.label(), Abridged(p.redact(with.Metric.String()+" "+other.where.String())))
	return r.bind, locale.New("rulename:reconcile", "target", p.short(), "table", r.otherName)
}

// measureGroups writes a grouping whose values are an aggregate, the number of rows and the
// aggregate's parts. The count also makes a strict engine refuse what is not an aggregate.
func (v View) measureGroups(ctx context.Context, by []string, aggregate schedule.Template, where string) (grouping, error) {
	m, err := v.prepareMeasure(ctx, aggregate)
	if err != nil {
		return grouping{}, err
	}
	keys, err := v.keys(by)
	g := v.groupBy(keys, append([]string{m.sql, v.Dialect.Count()}, m.parts()...), where)
	g.keepsKeys = true
	g.measure = m
	return g, err
}

// measuredGroup is a row of measureGroups.
type measuredGroup struct {
	key []warehouse.Value
	measurement
}

// groupIn reads a record. For nil it returns a group with no key and no value.
func (g grouping) groupIn(r *spool.Record) measuredGroup {
	if r == nil {
		return measuredGroup{}
	}
	key, values := r.Values[:len(g.keys)], r.Values[len(g.keys):]
	return measuredGroup{key, g.measure.read(values[0], values[1].Int(), values[2:])}
}

// comparison is one evaluation of a reconcile rule.
type comparison struct {
	*table
	*reconcile
	own   grouping
	other side

	total measurement // of the other side, without `by`

	ownGroups, otherGroups *spool.Spool
	groups                 int64
}

func (r *reconcile) bind(ctx context.Context, t *table) (Plan, error) {
	own, err := t.measureGroups(ctx, r.By, t.rule.SQL, t.where)
	if err != nil {
		return Plan{}, err
	}
	other, err := t.otherSide(ctx)
	c := &comparison{table: t, reconcile: r, own: own, other: other}
	p := Plan{Extra: own.measure.parts(), SQL: []string{other.sql}, Count: c.readTotal, Judge: c.judgeTotals}
	if len(r.By) > 0 {
		p = Plan{SQL: []string{own.sql, other.sql}, Count: c.countGroups, Judge: c.judgeGroups, Rows: c.fetch, Report: true}
		p.Columns = []string{t.Env.Language.Say("rules:header_difference")}
	}
	p.Aggregate = own.measure.sql
	if n := len(r.By); len(other.origins) > n { // there are none for `plan`, and none from another source for `doctor`
		p.OtherKeys, p.OtherValue = other.origins[:n], other.origins[n]
	}
	return p, err
}

func (c *comparison) readTotal(ctx context.Context, s warehouse.Session, _ *Findings) error {
	groups, err := c.other.read(ctx, s)
	if err != nil {
		return err
	}
	only := groups.Only()
	if only == nil {
		return errors.New("the other side does not give one value; use an aggregate such as count(*) or sum(amount)")
	}
	c.total = c.other.groupIn(only).measurement
	return nil
}

func (c *comparison) judgeTotals(f *Findings) (Verdict, error) {
	own, total := c.own.measure.readScan(f), c.total.value
	if f.Value.IsNull() && total.Raw() == "0" && f.NoRows && c.Group.AllowEmpty {
		return c.absent(f, c.rule.subject())
	}
	found, err := compareMeasurements(own, c.total, c.Tolerance)
	if err != nil || found.agree && found.difference.IsNull() {
		return Verdict{}, err
	}
	value, other := c.rounded(f.Value), c.rounded(total)
	var difference string
	a, ownIsNumber := f.Value.Number()
	b, otherIsNumber := total.Number()
	if gap, ok := found.difference.Number(); ok && ownIsNumber && otherIsNumber && !c.masks(total) && !c.masks(f.Value) {
		value, other = locale.RoundedApart(a, b)
		difference = locale.Rounded(gap, c.Tolerance.of(b), c.Tolerance.of(b).Neg())
	}
	text := locale.New("rules:sides_differ", "subject", c.rule.subject(), "value", value, "other_value", other, "table", c.otherName, "difference", difference)
	if !c.Tolerance.amount.IsZero() {
		text = withLimit(text, c.Tolerance)
	}
	return judged(found.agree, text)
}

// eachDifference calls f for each group whose values differ or that one side lacks, until f returns
// false. It counts all the groups that it passes.
func (c *comparison) eachDifference(ctx context.Context, f func(key []warehouse.Value, own, other, gap warehouse.Value) bool) error {
	var incomparable error
	c.groups = 0
	err := spool.Match(ctx, c.ownGroups, c.otherGroups, spool.OneToOne, func(left, right *spool.Record) bool {
		c.groups++
		own, other := c.own.groupIn(left), c.other.groupIn(right)
		var found agreement
		switch {
		case left == nil:
			own.key = other.key
		case right != nil:
			found, incomparable = compareMeasurements(own.measurement, other.measurement, c.Tolerance)
		}
		return incomparable == nil && (found.agree || f(own.key, own.value, other.value, found.difference))
	})
	return errors.Join(err, incomparable)
}

func (c *comparison) countGroups(ctx context.Context, s warehouse.Session, f *Findings) (err error) {
	if c.ownGroups, c.otherGroups, err = c.readBoth(ctx, s, c.own, c.other); err != nil {
		return err
	}
	f.Bad = 0
	return c.eachDifference(ctx, func(_ []warehouse.Value, _, _, _ warehouse.Value) bool {
		f.Bad++
		return true
	})
}

func (c *comparison) keyNames() []string {
	return mapped(c.own.keys, func(key groupKey) string { return key.name })
}

func (c *comparison) judgeGroups(f *Findings) (Verdict, error) {
	f.Checked = c.groups
	if f.Bad == 0 {
		return Verdict{}, nil
	}
	return broken(locale.New("rules:groups_differ", "subject", c.rule.subject(), "table", c.otherName, "bad", f.Bad, "count", c.groups, "keys", list(c.keyNames())))
}

func (c *comparison) fetch(ctx context.Context, _ warehouse.Session, _ string, add Sink) error {
	l := c.Env.Language
	header := append(reportHeader(warehouse.Null, c.keyNames()...),
		reportHeader(warehouse.Decimal, l.Say("rules:header_this_side"), l.Say("rules:header_other_side"), l.Say("rules:header_difference"))...)
	return c.eachDifference(ctx, func(key []warehouse.Value, own, other, gap warehouse.Value) bool {
		if c.masks(own) || c.masks(other) {
			own = warehouse.NewValue(own.Class, c.Shown(own))
			other = warehouse.NewValue(other.Class, c.Shown(other))
			gap = warehouse.Value{}
		}
		return add(header, append(slices.Clip(key), own, other, gap))
	})
}
