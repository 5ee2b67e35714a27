package check

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/doctor"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

const needRemedy = "correct the name or the rule, or grant the account SELECT on the table"

// Requirements implements doctor.Requirer: each table, with what its rules ask of it.
func (c *check) Requirements(a jobs.Attempt) (needs []doctor.Requirement) {
	r := &run{check: c, attempt: a}
	for _, g := range c.groups {
		need := tableNeed(c.source.Name(), g.table, a)
		need.Try = func(ctx context.Context, b *doctor.Prober) error { return newTable(r, g).rehearse(ctx, b) }
		if !g.table.IsZero() && !g.details.None {
			need.Report = func(ctx context.Context, b *doctor.Prober) ([]doctor.Finding, error) {
				return newTable(r, g).reportMasking(ctx, b)
			}
		}
		needs = append(needs, need)
		for _, rule := range g.rules {
			if test, far := farTest(rule); far {
				needs = append(needs, farNeed(r, g, test))
			}
		}
	}
	return needs
}

func tableNeed(source string, table schedule.Template, a jobs.Attempt) doctor.Requirement {
	name := table.Render(a.Slot)
	need := doctor.Requirement{Source: source, What: "table " + name, Remedy: needRemedy, Later: name != table.String()}
	if name == "" {
		need.What = "a rule"
	}
	return need
}

// farTest reports whether a rule also reads a table in another source.
func farTest(r *rule) (twoSided, bool) {
	test, ok := r.test.(twoSided)
	return test, ok && test.other().source != nil
}

func farNeed(r *run, g *group, test twoSided) doctor.Requirement {
	name := test.other().Table
	if name.IsZero() {
		name = g.table
	}
	need := tableNeed(test.other().source.Name(), name, r.attempt)
	need.Try = func(ctx context.Context, b *doctor.Prober) error {
		v, err := test.other().open(ctx, newTable(r, g), b)
		if err != nil {
			return err
		}
		v.filter = and(noRows, v.filter)
		grouped, err := test.groups(ctx, b, v)
		if err != nil {
			return err
		}
		return b.Ask(ctx, grouped.sql)
	}
	return need
}

// noRows has the server check a statement's names, types and rights, and read nothing.
const noRows = "1 = 0"

// unreadSides stands in for the tables of other sources, which have needs of their own.
func (t *table) unreadSides() map[*rule]*side {
	sides := map[*rule]*side{}
	for _, r := range t.group.rules {
		if _, far := farTest(r); far {
			sides[r] = &side{}
		}
	}
	return sides
}

// rehearse words the rules against the real table, and has the server look at the result.
func (t *table) rehearse(ctx context.Context, b *doctor.Prober) error {
	t.reset(b)
	t.sides = t.unreadSides()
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
		if note(e.err); e.err == nil && e.rule.tableless {
			// Some engines refuse as a subquery what they run alone, which the rule allows for.
			if err := b.Explain(ctx, e.plan[0]); err != nil && !strings.Contains(err.Error(), "Duplicate column") {
				note(fmt.Errorf("%s: %w", e.rule.name, err))
			}
		}
	}
	t.filter = and(noRows, t.filter)
	for _, scan := range t.scans(t.tallies) {
		note(b.Ask(ctx, t.scanSQL(scan)))
	}
	return errors.Join(errs...)
}
