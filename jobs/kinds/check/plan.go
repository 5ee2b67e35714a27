package check

import (
	"cmp"
	"context"

	"github.com/sluicebot/sluice/jobs"
)

// Plan implements jobs.Kind. It shows the plain statements that count. Since the
// server is not asked, each column is taken to be of the type that its rule needs.
func (c *check) Plan(a jobs.Attempt) (jobs.Plan, error) {
	var plan jobs.Plan
	r := &run{check: c, attempt: a}
	for _, g := range c.groups {
		t := newTable(r, g)
		if err := t.bind(context.Background()); err != nil {
			return nil, err
		}
		for _, scan := range t.scans(t.tallies) {
			plan = append(plan, jobs.PlanItem{Label: t.name, Text: t.scanSQL(scan)})
		}
		for _, e := range t.evaluations[:len(g.rules)] {
			label := cmp.Or(t.name, c.source.Name()) + ": " + e.rule.name.In(c.language)
			if e.err != nil {
				plan = append(plan, jobs.PlanItem{Label: label, Text: c.language.Say("check:will_fail", "error", e.masked(e.err))})
			}
			for _, statement := range present(e.plan) {
				plan = append(plan, jobs.PlanItem{Label: label, Text: statement})
			}
		}
	}
	return plan, nil
}
