package check

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// table is the work on one group of rules.
type table struct {
	run   *run
	group *group
	name  string          // empty for the check's own rules
	sides map[*rule]*side // what was read from other sources

	// These start afresh with each session.
	view
	session     warehouse.Session // nil for a plan
	sweeper     warehouse.Sweeper // nil unless the table can be swept
	held        []string          // the tables that the session must see whole
	heldSQL     []string          // SQL of the user's, whose tables it must see whole too
	evaluations []*evaluation
	hasRows     *evaluation // nil if the table may be empty
	tallies     []*tally
	byKey       map[tallyKey]*tally
	spools      []*spool
	settled     bool

	mu       sync.Mutex // guards what tasks write to evaluations and tallies
	reported int        // how many rules have been reported as done
}

func newTable(r *run, g *group) *table {
	t := &table{run: r, group: g, name: g.table.Render(r.attempt.Slot)}
	t.reset(nil)
	return t
}

// reset forgets what a lost session found, since the next one may see other data.
func (t *table) reset(s warehouse.Session) {
	t.removeFiles()
	t.view, t.session = newView(t.run.source, s, t.run.attempt.Slot), s
	t.held, t.heldSQL = nil, nil
	t.tallies, t.byKey = nil, map[tallyKey]*tally{}
	t.sweeper, t.settled = nil, false
	t.evaluations = mapped(t.group.rules, t.newEvaluation)
	if t.group.mustHaveRows() {
		t.hasRows = t.newEvaluation(t.group.hasRowsRule(t.name, t.run.language))
		t.evaluations = append(t.evaluations, t.hasRows)
	}
}

func (t *table) newEvaluation(r *rule) *evaluation {
	// Until it is bound it waits for a count that never comes, and so cannot pass.
	return &evaluation{table: t, rule: r, badBy: &tally{},
		result: jobs.RuleResult{ID: r.id, Name: r.name, Named: r.named, Kind: r.kind, Table: t.name, Target: r.target, Weak: r.weak}}
}

func (t *table) removeFiles() {
	for _, e := range t.evaluations {
		if e.result.File != "" {
			os.Remove(filepath.Join(t.run.attempt.Dir, e.result.File))
			e.result.File, e.result.FileRows = "", 0
		}
	}
}

// evaluate returns an error only if the session could not be had, or kept.
func (t *table) evaluate(ctx context.Context) error {
	defer t.closeSpools(0)
	t.readOtherSources(ctx)
	farSpools := len(t.spools)
	interrupted := false
	err := t.run.read(ctx, t.run.source, func(s warehouse.Session) error {
		t.closeSpools(farSpools)
		t.reset(s)
		err := t.evaluateInSession(ctx)
		interrupted = err != nil && ctx.Err() != nil
		return err
	})
	// A session that gave way or was lost may have seen a table that was being replaced,
	// so none of its verdicts stand. An interrupted run keeps what it had found so far.
	if err != nil && !interrupted {
		t.reset(nil)
	}
	return err
}

func (t *table) evaluateInSession(ctx context.Context) error {
	if err := t.bind(ctx); err != nil {
		return err
	}
	if err := t.session.Hold(ctx, t.held, t.heldSQL...); err != nil {
		return err
	}
	if err := t.traceValues(ctx); err != nil {
		return err
	}
	c := &crew{leader: t.session, size: t.run.source.MaxQueries()}
	if err := t.countAll(ctx, c); err != nil {
		return err
	}
	if err := t.traceErrors(ctx); err != nil {
		return err
	}
	t.settle(ctx)
	if err := t.traceRows(ctx); err != nil {
		return err
	}
	return t.fetchRows(ctx, c)
}

// closeSpools closes all but the first so many.
func (t *table) closeSpools(keep int) {
	for _, s := range t.spools[keep:] {
		s.close()
	}
	t.spools = t.spools[:keep]
}

// bind words every rule. A rule that cannot be worded fails alone.
func (t *table) bind(ctx context.Context) error {
	var missing error
	if t.name != "" {
		if t.view, missing = t.open(ctx, t.session, t.group.table, t.group.where); fatal(ctx, missing) {
			return missing
		}
		if missing == nil {
			t.hold(t.view)
		}
	}
	for _, e := range t.evaluations {
		err := missing
		if missing == nil || e.rule.tableless && !e.rule.allow.percent {
			err = e.bind(ctx, t.name != "" && missing == nil)
		}
		if fatal(ctx, err) {
			return err
		}
		e.err = err
	}
	return nil
}

func (e *evaluation) bind(ctx context.Context, hasTable bool) (err error) {
	if e.where, err = e.expression(e.rule.where); err != nil {
		return fmt.Errorf("the rule's `where`: %w", err)
	}
	if e.probe, err = e.rule.test.bind(ctx, e); err != nil {
		return err
	}
	e.holdRead(e.where, e.rule.sql.Render(e.slot))
	e.badBy = nil
	switch {
	case !hasTable || e.unscanned:
	case e.rule.tableless: // its `where` is about its own query's rows
		e.checkedBy = e.tally(tallyKey{})
	default:
		e.checkedBy = e.tally(tallyKey{condition: e.where})
	}
	if e.bad != "" {
		e.tallyBad()
	}
	if e.aggregate != "" {
		e.valueBy = e.tally(tallyKey{aggregate: e.aggregate, over: e.where})
	}
	return nil
}

func (e *evaluation) tallyBad() {
	e.badBy = e.tally(tallyKey{condition: e.badRow()})
	e.badBy.lines, e.badBy.locate = e.lines, max(e.badBy.locate, e.wanted())
}

// hold notes a table, and those that its filter reads, as ones to be seen whole.
func (t *table) hold(v view) {
	t.held = append(t.held, v.SQL)
	t.holdRead(v.filter)
}

// holdRead does so for the tables that SQL of the user's reads.
func (t *table) holdRead(sql ...string) {
	t.heldSQL = append(t.heldSQL, sql...)
}

// fatal reports whether an error ends the session rather than one rule.
func fatal(ctx context.Context, err error) bool {
	// A session's own errors are never Unreachable: those come from another source.
	return err != nil && (ctx.Err() != nil || errors.Is(err, warehouse.ErrDropped) && !isUnreachable(err))
}

// update applies a task's findings, and reports the rules that they complete.
func (t *table) update(apply func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	apply()
	if t.run.attempt.Progress == nil {
		return
	}
	ready := 0
	for _, e := range t.evaluations[:len(t.group.rules)] {
		if e.ready() {
			ready++
		}
	}
	t.report(ready)
}

func (t *table) report(ready int) {
	if ready > t.reported {
		t.run.progress(ready - t.reported)
		t.reported = ready
	}
}

func (t *table) settle(ctx context.Context) {
	for _, e := range t.evaluations {
		e.settle(ctx)
	}
	t.settled = true
}

// results returns the group's results, given what evaluate returned.
func (t *table) results(ctx context.Context, err error) []jobs.RuleResult {
	cut := err != nil && ctx.Err() != nil
	if !t.settled {
		for _, e := range t.evaluations {
			if !cut && !e.ready() {
				e.err = err
			}
		}
		t.settle(ctx)
	}
	t.report(len(t.group.rules))
	t.run.mu.Lock()
	defer t.run.mu.Unlock()
	t.run.cut = t.run.cut || cut
	var results []jobs.RuleResult
	for _, e := range t.evaluations {
		if e == t.hasRows && !worthListing(e.result, results) {
			continue
		}
		if down, ok := errors.AsType[*jobs.Unreachable](e.err); ok && !e.rule.weak {
			t.run.blamed, t.run.blame = down.Source, jobs.WithCause(e.result.Note, e.result.Error)
		}
		if cut && e.result.State == jobs.RuleInterrupt && errors.Is(err, context.Cause(ctx)) {
			e.result.Error = e.masked(err) // it also says whether a load was in the way
		}
		if err != nil && e.wantsRows() && e.result.File == "" {
			e.noteNoFile(err)
		}
		result := e.result
		result.Problem = e.describeProblem(true)
		results = append(results, result)
	}
	return results
}
