package check

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/rules"
	"github.com/sluicebot/sluice/jobs/rules/spool"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// table takes one group of rules through an attempt: it binds them, counts, judges, and fetches the bad rows.
type table struct {
	*output
	run   *run
	group *group
	name  string // empty for the check's own rules
	sides rules.Sides

	// These start afresh with each session.
	snapshot    *rules.Snapshot
	scan        *scan
	evaluations []*evaluation // the group's rules, and then has_rows
	judged      bool

	interrupted bool
	mu          sync.Mutex // guards what tasks write to evaluations and tallies
	reported    int        // how many rules have been reported as done
}

func (r *run) newTable(g *group) *table {
	t := &table{output: &output{r.env, g.details, r.exit}, run: r, group: g, name: g.Table.Render(r.env.Slot)}
	t.reset(nil)
	return t
}

// reset forgets what an earlier session found, since the next one may see other data.
func (t *table) reset(s warehouse.Session) {
	for _, e := range t.evaluations {
		e.removeFile()
	}
	t.snapshot = &rules.Snapshot{View: rules.NewView(t.env.Source, s, t.env.Slot), Env: t.env, Group: &t.group.Group, Sides: t.sides}
	t.scan = &scan{View: &t.snapshot.View, update: t.update, byKey: map[tallyKey]*tally{}}
	t.evaluations = mapped(t.group.All(t.name), t.newEvaluation)
	t.judged = false
}

func (t *table) newEvaluation(r *rules.Rule) *evaluation {
	return &evaluation{
		masker: masker{output: t.output}, rule: r, scan: t.scan,
		result: jobs.RuleResult{ID: r.ID, Name: r.Name, Named: r.Named, Kind: r.Kind, Table: t.name, Target: r.Target, Weak: r.Weak},
	}
}

// evaluate returns an error only if it could not get a session, or could not keep it.
func (t *table) evaluate(ctx context.Context) error {
	var spools spool.Set
	defer spools.Close()
	t.sides = t.env.ReadSides(ctx, &t.group.Group, &spools)
	keepFindings := false
	err := t.env.Read(ctx, t.env.Source, func(s warehouse.Session) error {
		t.reset(s)
		defer t.snapshot.Close()
		err := t.evaluateInSession(ctx)
		keepFindings = err != nil && ctx.Err() != nil
		return err
	})
	// A session that gave way or was lost may have seen a table that was being replaced,
	// so none of its verdicts stand. An interrupted run keeps what it had found so far.
	if err != nil && !keepFindings {
		t.reset(nil)
	}
	return err
}

func (t *table) evaluateInSession(ctx context.Context) error {
	if err := t.bind(ctx); err != nil {
		return err
	}
	if err := t.snapshot.Hold(ctx); err != nil {
		return err
	}
	if err := t.trace(ctx, (*evaluation).traceValue); err != nil {
		return err
	}
	pool := &workerPool{main: t.snapshot.Session, size: t.env.Source.MaxQueries()}
	if err := t.count(ctx, pool); err != nil {
		return err
	}
	if err := t.trace(ctx, (*evaluation).traceError); err != nil {
		return err
	}
	t.judge(ctx)
	if err := t.trace(ctx, (*evaluation).traceRows); err != nil {
		return err
	}
	return fetchRows(ctx, pool, t.evaluations)
}

// bind gets the plan of every rule. A rule that has none fails alone.
func (t *table) bind(ctx context.Context) error {
	if err := t.snapshot.Open(ctx); err != nil {
		return err
	}
	for _, e := range t.evaluations {
		switch plan, err := t.snapshot.Bind(ctx, e.rule, e); {
		case rules.IsFatal(ctx, err):
			return err
		case err != nil:
			e.err = err
		default:
			e.adopt(plan)
		}
	}
	return nil
}

// count runs every statement that the verdicts need.
func (t *table) count(ctx context.Context, pool *workerPool) error {
	var lookups, joins, queries []task
	locates := false
	for _, e := range t.evaluations {
		if err := e.takeShortcut(ctx, pool); err != nil {
			return err
		}
		locates = locates || e.plan.Query != nil && t.WantedRows() > 0
		switch {
		case e.plan.Count == nil:
		case e.rule.Tableless:
			queries = append(queries, e.count)
		case e.plan.UsesIndex:
			lookups = append(lookups, e.count)
		default:
			joins = append(joins, e.count)
		}
	}
	parallel, rest, err := t.scan.planParallel(ctx, locates)
	if err != nil {
		return err
	}
	// Lookups run first and alone. SQLite's connections share one cache, and a scan would push their pages out of it.
	for _, lookup := range lookups {
		if err := lookup(ctx, pool.main); err != nil {
			return err
		}
	}
	// The small parts of a parallel scan fill the gaps that long statements leave. The user's own
	// queries come last, so that one which never ends costs no other rule its verdict.
	if err := pool.do(ctx, slices.Concat(t.scan.tasks(rest), joins, parallel.tasks(), queries)); err != nil || !parallel.failed {
		return err
	}
	return pool.do(ctx, t.scan.tasks(parallel.tallies))
}

// update applies a task's findings, and reports the rules that they complete.
func (t *table) update(apply func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	apply()
	if t.env.Progress == nil {
		return
	}
	ready := 0
	for _, e := range t.evaluations[:len(t.group.Rules)] {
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

func (t *table) judge(ctx context.Context) {
	for _, e := range t.evaluations {
		e.result.Finished = t.run.clock.Now().In(t.env.Slot.Location())
		e.judge(ctx)
	}
	t.judged = true
}

// finish gives every rule its result, given what evaluate returned.
func (t *table) finish(ctx context.Context, err error) {
	t.interrupted = err != nil && ctx.Err() != nil
	if !t.judged {
		for _, e := range t.evaluations {
			if !t.interrupted && !e.ready() {
				e.err = err
			}
		}
		t.judge(ctx)
	}
	t.report(len(t.group.Rules))
	for _, e := range t.evaluations {
		if t.interrupted && e.result.State == jobs.RuleInterrupt && errors.Is(err, context.Cause(ctx)) {
			e.result.Error = e.maskError(err) // this also says whether a load was in the way
		}
		if err != nil && e.wantsRows() && e.result.File == "" {
			e.noteNoFile(err)
		}
	}
}

// listed returns the rules that get a result. It includes has_rows only if that says something
// that the others do not: the table is empty, or it could not be read and no strong rule failed.
func (t *table) listed() []*evaluation {
	own := t.evaluations[:len(t.group.Rules)]
	if len(own) == len(t.evaluations) {
		return own
	}
	state := t.evaluations[len(own)].result.State
	repeats := slices.ContainsFunc(own, func(e *evaluation) bool {
		return e.result.State == state && (!e.rule.Weak || state == jobs.RuleInterrupt)
	})
	if state == jobs.RulePass || state != jobs.RuleNotPass && repeats {
		return own
	}
	return t.evaluations
}
