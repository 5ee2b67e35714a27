package rules

import (
	"context"
	"fmt"
	"strings"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

type metric struct {
	bounds bounds
	Change *change `yaml:"change"`
}

func parseMetric(p *parser) (binder, locale.Text) {
	r := &metric{}
	p.code()
	if p.decode(r, &r.bounds) && r.bounds.isZero() && r.Change == nil {
		p.node.Warnf("the metric has no `min`, `max` or `change`, so only NULL breaks it")
	}
	r.bounds.check(p)
	p.change = r.Change
	if r.Change != nil {
		return r.bind, locale.New("rulename:change", "target", p.short(), "against", r.Change.Against)
	}
	return r.bind, locale.New("rulename:bounded", "target", p.short(), "bounds", r.bounds.requirement())
}

func (r *metric) bind(ctx context.Context, t *table) (Plan, error) {
	m, err := t.prepareMeasure(ctx, t.rule.SQL)
	if err != nil {
		return Plan{}, err
	}
	// A sum of doubles is close enough for bounds, unless they ask for one value.
	if r.bounds.isZero() || m.formula != nil && !m.formula.isCoarse() && !r.bounds.isOneValue() {
		m.formula = nil
	}
	var order textOrder
	if r.Change != nil || !r.bounds.isZero() && allNumbers(r.bounds.at(t.slot)) {
		order = t.textOrderOf(m.sql)
	}
	p := Plan{Aggregate: m.sql, Extra: present(append(m.parts(), order.widths))}
	earlier := &baseline{table: t, change: r.Change}
	if r.Change != nil {
		err = earlier.find(ctx)
	}
	if len(earlier.partitions) > 0 {
		p.Count = earlier.remeasure
	}
	p.Judge = func(f *Findings) (Verdict, error) {
		if err := order.check(f); err != nil {
			return Verdict{}, err
		}
		found := m.readScan(f)
		t.keepMeasurement(f)
		v, err := r.bounds.judge(t, f, found)
		if err != nil || v.Broken || r.Change == nil || f.Value.IsNull() {
			return v, err
		}
		return earlier.judge(f)
	}
	return p, err
}

// keepMeasurement stores a metric's exact value, so that a `change` finds it later, even one that
// is added later. A masked value is stored only if a `change` needs it now.
func (t *table) keepMeasurement(f *Findings) {
	value, ok := numberOf(f.Value)
	if ok && (t.rule.change != nil || !t.masks(decimalValue(value))) {
		f.Measured = jobs.Measurement{Of: t.rule.measures, Number: value.String()}
	}
}

// textOrder guards a metric that is judged as a number, but is the min or max of a column of text.
// As text, 9 comes after 10, so the order is right only among digits of one width, such as 20270102.
// The zero value guards nothing.
type textOrder struct {
	column string
	widths string // an aggregate that is 0 if all the texts have one width
}

func (v View) textOrderOf(sql string) textOrder {
	words := v.Dialect.Syntax().Operands(sql)
	for i := 1; i < len(words); i++ {
		isExtreme := strings.EqualFold(words[i-1], "min") || strings.EqualFold(words[i-1], "max")
		if c, text, err := v.textColumn(words[i]); isExtreme && err == nil && c.Class == warehouse.Text && v.Session != nil {
			width := "nullif(" + v.Dialect.Length(text) + ", 0)"
			return textOrder{c.Name, "max(" + width + ") - min(" + width + ")"}
		}
	}
	return textOrder{}
}

func (o textOrder) check(f *Findings) error {
	_, isNumber := f.Value.Number()
	spread, known := f.Extra[o.widths]
	inOrder := known && spread.Int() == 0 && strings.Trim(f.Value.Raw(), "0123456789") == ""
	if o.widths == "" || f.Value.Class != warehouse.Text || !isNumber || inOrder {
		return nil
	}
	return fmt.Errorf("the column %s is text, in which 9 comes after 10, so its min and max are not those of its numbers; cast it to a number inside the aggregate", o.column)
}
