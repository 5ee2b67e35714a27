package quality

import (
	"context"

	"github.com/sluicebot/sluice/jobs/schedule"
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
	if r.Change != nil {
		// Without the limit, so that the name still finds the history after the limit is changed.
		p.title("%s is steady against %s", "%s 相对 %s 波动正常", r.Change.Against)
	}
	p.title("%s %s", "%s %s", r.bounds.words(p.env.Language))
	return r
}

func (r *metric) bind(_ context.Context, e *evaluation) (probe, error) {
	aggregate, err := e.measure(r.aggregate)
	return probe{aggregate: aggregate, judge: func() (verdict, error) {
		v, err := r.bounds.judge(e)
		if err != nil || v.broken || r.Change == nil || e.value.IsNull() {
			return v, err
		}
		return r.Change.judge(e)
	}}, err
}
