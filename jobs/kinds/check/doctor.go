package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/doctor"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
	"github.com/sluicebot/sluice/jobs/rules"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// Requirements implements doctor.Requirer. It returns each table, with what its rules ask of it.
func (c *check) Requirements(a jobs.Attempt) (all []doctor.Requirement) {
	r := c.newRun(a)
	for _, g := range c.groups {
		own := tableRequirement(c.source, g.Table, a.Slot, func(ctx context.Context, p *doctor.Prober) error { return r.newTable(g).try(ctx, p) })
		if !g.Table.IsZero() && !g.details.None {
			own.Report = func(ctx context.Context, p *doctor.Prober) ([]doctor.Finding, error) {
				return r.newTable(g).reportMasking(ctx, p)
			}
		}
		all = append(all, own)
		for _, rule := range g.Rules {
			if rule.ReadsOtherSource() {
				try := func(ctx context.Context, p *doctor.Prober) error { return rule.Other.Try(ctx, r.env, p) }
				all = append(all, tableRequirement(rule.Other.Source, rule.Other.Name, a.Slot, try))
			}
		}
	}
	return all
}

func tableRequirement(source warehouse.Source, table schedule.Template, slot time.Time, try func(context.Context, *doctor.Prober) error) doctor.Requirement {
	const remedy = "correct the name or the rule, or grant the account SELECT on the table"
	name := table.Render(slot)
	what := "table " + name
	if name == "" {
		what = "a rule"
	}
	return doctor.Requirement{Source: source.Name(), What: what, Remedy: remedy, Later: name != table.String(), Try: try}
}

// try binds the rules to the real table, and has the server check their SQL without reading any rows.
func (t *table) try(ctx context.Context, p *doctor.Prober) error {
	t.reset(p)
	if err := t.bind(ctx); err != nil {
		return err
	}
	var errs []error
	note := func(err error) {
		if err != nil && !slices.ContainsFunc(errs, func(known error) bool { return known.Error() == err.Error() }) {
			errs = append(errs, err)
		}
	}
	for _, e := range t.evaluations {
		note(e.err)
		if e.err == nil && e.rule.Tableless {
			// The user's query is checked alone, because bad_rows runs it so if the engine refuses it as a subquery.
			if err := p.Explain(ctx, cmp.Or(e.plan.OwnQuery, e.plan.SQL[0])); err != nil {
				note(fmt.Errorf("%s: %w", e.rule.Name, err))
			}
		}
	}
	t.scan.Filter = rules.And(rules.NoRows, t.scan.Filter)
	for _, batch := range t.scan.batches(t.scan.tallies) {
		note(p.Ask(ctx, t.scan.statement(batch)))
	}
	return errors.Join(errs...)
}
