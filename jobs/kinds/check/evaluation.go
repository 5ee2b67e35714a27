package check

import (
	"cmp"
	"context"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/rules"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// evaluation is one rule on its way from a plan to a result. It implements rules.Host.
type evaluation struct {
	masker
	rule *rules.Rule
	scan *scan
	plan rules.Plan

	// The rule's numbers in the scan. Each is nil if the plan does not ask for it.
	checkedBy, badBy, valueBy *tally
	extra                     []*tally

	bound   bool // it has a plan
	counted bool // its own statements have run
	err     error
	found   rules.Findings
	rows    badRows
	result  jobs.RuleResult
}

// adopt adds what a plan needs to the scan.
func (e *evaluation) adopt(p rules.Plan) {
	e.plan = p
	e.bound = true
	aggregate := func(sql string) *tally { return e.scan.tally(tallyKey{aggregate: sql, over: p.Where}) }
	e.extra = mapped(p.Extra, aggregate)
	switch {
	case p.Unscanned:
	case e.rule.Tableless: // its `where` is about the rows of its own query
		e.checkedBy = e.scan.tally(tallyKey{})
	default:
		e.checkedBy = e.scan.tally(tallyKey{condition: p.Where})
	}
	if p.Bad != "" {
		e.badBy = e.scan.tally(tallyKey{condition: e.badRow()})
		e.badBy.lines = p.Lines
		e.badBy.wanted = e.WantedRows()
	}
	if p.Aggregate != "" {
		e.valueBy = aggregate(p.Aggregate)
	}
}

// badRow is the condition that a row is among the rule's rows and is bad.
func (e *evaluation) badRow() string { return guarded(e.plan.Where, e.plan.Bad) }

// guarded means "guard AND condition". It also keeps the engine from evaluating the condition on
// rows that the guard leaves out, where a cast might fail, for example.
func guarded(guard, condition string) string {
	if guard == "" {
		return condition
	}
	return "CASE WHEN " + guard + " THEN CASE WHEN " + condition + " THEN 1 ELSE 0 END ELSE 0 END = 1"
}

// takeShortcut lets the engine replace the plan with a faster one. If that fails, the plan stays.
func (e *evaluation) takeShortcut(ctx context.Context, pool *workerPool) error {
	if e.plan.Shortcut == nil {
		return nil
	}
	pool.share(ctx) // sharing may change the snapshot, so it comes first
	err := e.plan.Shortcut(ctx, &e.plan)
	e.adopt(e.plan)
	return rules.OnlyFatal(ctx, err)
}

// count runs the rule's own statements.
func (e *evaluation) count(ctx context.Context, s warehouse.Session) error {
	err := e.learnColumns(ctx, s)
	if err == nil {
		err = e.plan.Count(ctx, s, &e.found)
	}
	if rules.IsFatal(ctx, err) {
		return err
	}
	e.scan.update(func() { e.counted, e.err = true, cmp.Or(e.err, err) })
	return nil
}

// Locate implements rules.Host.
func (e *evaluation) Locate(ctx context.Context, s warehouse.Session) (bool, error) {
	if e.scan.parallel.Locate == nil || e.WantedRows() == 0 {
		return false, nil
	}
	found, err := e.scan.parallel.Locate(ctx, s, e.plan.Query, min(e.WantedRows(), maxAddresses))
	e.found.Bad, e.rows.addresses = found.Rows, found.Addresses
	return true, err
}

// ready reports whether the rule has all that it asked for, or an error. It takes over the error
// of a tally that it needs.
func (e *evaluation) ready() bool {
	ready := e.bound && (e.plan.Count == nil || e.counted)
	for _, t := range []*tally{e.badBy, e.valueBy, e.checkedBy} {
		if t != nil && (t != e.checkedBy || e.rule.NeedsTable()) {
			e.err = cmp.Or(e.err, t.err)
			ready = ready && t.done
		}
	}
	return ready || e.err != nil
}

// judge gives the rule its state, once nothing more will be counted.
func (e *evaluation) judge(ctx context.Context) {
	r := &e.result
	if !e.ready() {
		r.State = jobs.RuleInterrupt
		r.Error = e.maskError(cmp.Or(context.Cause(ctx), context.Canceled))
		return
	}
	var v rules.Verdict
	if e.err == nil {
		e.readTallies()
		judge := e.plan.Judge
		if judge == nil {
			judge = e.rule.JudgeCount
		}
		v, e.err = judge(&e.found)
	}
	r.Checked = e.found.Checked
	r.Value = e.Shown(e.found.Value)
	r.Measured = e.found.Measured
	switch {
	case e.err != nil:
		r.State = jobs.RuleFailed
		r.Error = e.maskError(e.err)
		r.Note, r.Fault = jobs.CauseOf(e.err), jobs.FaultOf(e.err)
		return
	case !v.Broken:
		r.State = jobs.RulePass
	case v.Weak || e.rule.Weak:
		r.State = jobs.RuleWeakNotPass
	default:
		r.State = jobs.RuleNotPass
	}
	r.Bad = e.found.Bad
	r.Problem, r.Note = v.Problem, v.Note
}

func (e *evaluation) readTallies() {
	f := &e.found
	if e.checkedBy != nil && e.checkedBy.done {
		f.Checked = e.checkedBy.rows
		f.NoRows = f.Checked == 0
	}
	if e.badBy != nil {
		f.Bad, e.rows.addresses = e.badBy.rows, e.badBy.addresses
	}
	if e.valueBy != nil {
		f.Value = e.valueBy.value
	}
	f.Extra = map[string]warehouse.Value{}
	for _, t := range e.extra {
		if t.done {
			f.Extra[t.aggregate] = t.value
		}
	}
}

func (e *evaluation) isBroken() bool {
	return e.result.State == jobs.RuleNotPass || e.result.State == jobs.RuleWeakNotPass
}

// finalResult completes the sentence about the problem. That has to wait until the bad rows have
// been read, because it names some of their values.
func (e *evaluation) finalResult() jobs.RuleResult {
	r := e.result
	switch {
	case !e.isBroken():
		return r
	case !r.Problem.IsZero():
	case e.rule.Tableless:
		r.Problem = locale.New("rules:returned_rows", "count", r.Bad, "sql", e.rule.ShownSQL)
	default:
		r.Problem = e.rows.offenders.describe(e.plan, r.Bad, r.Checked)
	}
	if e.rule.ShownWhere != "" {
		r.Problem = locale.New("rules:where", "where", e.rule.ShownWhere, "problem", r.Problem)
	}
	return r
}
