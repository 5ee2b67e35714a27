package check

import (
	"cmp"
	"context"
	"slices"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// countAll runs every statement that the verdicts need.
func (t *table) countAll(ctx context.Context, c *crew) error {
	if err := t.foldIntoScan(ctx, c); err != nil {
		return err
	}
	var lookups, joins, queries []task
	for _, e := range t.evaluations {
		switch {
		case e.err != nil || e.count == nil:
		case e.rule.tableless:
			queries = append(queries, e.countAlone)
		case e.seeks:
			lookups = append(lookups, e.countAlone)
		default:
			joins = append(joins, e.countAlone)
		}
	}
	s, err := t.planSweep(ctx)
	if err != nil {
		return err
	}
	// SQLite's connections share one cache, in which a scan leaves a lookup none of its pages.
	for _, lookup := range lookups {
		if err := lookup(ctx, t.session); err != nil {
			return err
		}
	}
	// A sweep's small parts fill the gaps that long statements leave. The user's own
	// queries come last, so that one which never ends costs no other rule its verdict.
	rest := slices.DeleteFunc(slices.Clone(t.tallies), s.has)
	if err := c.do(ctx, slices.Concat(t.scanTasks(rest), joins, s.tasks(), queries)); err != nil {
		return err
	}
	return c.do(ctx, t.scanTasks(s.leftOver()))
}

// foldIntoScan saves a pass over the table for each rule that can do without its join.
func (t *table) foldIntoScan(ctx context.Context, c *crew) error {
	for _, e := range t.evaluations {
		if e.err != nil || e.fold == nil {
			continue
		}
		c.share(ctx)
		switch bad, err := e.fold(ctx); {
		case fatal(ctx, err):
			return err
		case bad != "":
			e.bad, e.count, e.query = bad, nil, nil
			e.tallyBad()
		}
	}
	return nil
}

func (e *evaluation) countAlone(ctx context.Context, s warehouse.Session) error {
	err := e.count(ctx, s)
	if fatal(ctx, err) {
		return err
	}
	e.update(func() { e.counted, e.err = true, cmp.Or(e.err, err) })
	return nil
}
