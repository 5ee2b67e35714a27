package check

import (
	"context"

	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

type metric struct {
	aggregate schedule.Template
	bounds    bounds
	Change    *change `yaml:"change"`
}

func parseMetric(p *parser) test {
	r := &metric{aggregate: p.code()}
	if p.decode(r, &r.bounds) && r.bounds.isZero() && r.Change == nil {
		p.node.Warnf("the metric has no `min`, `max` or `change`, so only NULL breaks it")
	}
	r.bounds.check(p)
	p.change = r.Change
	if r.Change != nil {
		p.title(locale.New("rulename:change", "target", p.short(), "against", r.Change.Against))
	}
	p.title(locale.New("rulename:bounded", "target", p.short(), "bounds", r.bounds.requirement()))
	return r
}

func (r *metric) bind(ctx context.Context, e *evaluation) (p probe, err error) {
	m, err := e.prepareMeasure(ctx, e.session, r.aggregate)
	if err != nil {
		return p, err
	}
	p.aggregate = m.sql
	// A sum of doubles is close enough for bounds, unless they ask for one value.
	if r.bounds.isZero() || m.formula != nil && !m.formula.isCoarse() && !r.bounds.isOneValue() {
		m.formula = nil
	}
	measured := e.measureInScan(m)
	checkOrder := func() error { return nil }
	if r.Change != nil || !r.bounds.isZero() && allNumbers(r.bounds.at(e.slot)) {
		checkOrder = e.checkTextOrder(m.sql)
	}
	var earlier *baseline
	if r.Change != nil {
		if earlier, err = r.Change.findBaseline(ctx, e); err != nil {
			return p, err
		}
		if len(earlier.partitions) > 0 {
			p.count = earlier.remeasure
		}
	}
	p.judge = func() (verdict, error) {
		if err := checkOrder(); err != nil {
			return verdict{}, err
		}
		found := measured()
		e.keepMeasurement()
		v, err := r.bounds.judgeMeasurement(e, found)
		if err != nil || v.broken || earlier == nil || e.value.IsNull() {
			return v, err
		}
		return earlier.judge()
	}
	return p, nil
}
