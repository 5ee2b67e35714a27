package check

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sourcegraph/conc"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// run is one attempt of a check.
type run struct {
	*check
	attempt jobs.Attempt
	results [][]jobs.RuleResult // by group
	tables  []*table            // likewise
	total   int
	done    atomic.Int64
	// described holds the tables that `to` and `with` name, which many rules share.
	described sync.Map
	tracers   sync.Map // an *origin.Tracer for each source, by its name

	mu      sync.Mutex
	queue   []int // the groups not yet taken
	workers int
	down    map[string]error // the sources that could not be reached
	blamed  string           // one of them that failed a strong rule
	blame   locale.Text      // that rule's error
	cut     bool             // the context ended before all was done
}

// Step implements jobs.Kind. Each table has its own session, and so its own snapshot.
func (c *check) Step(ctx context.Context, a jobs.Attempt) (jobs.Outcome, error) {
	r := &run{check: c, attempt: a, results: make([][]jobs.RuleResult, len(c.groups)), down: map[string]error{}}
	for i, g := range c.groups {
		r.queue, r.total = append(r.queue, i), r.total+len(g.rules)
	}
	r.tables = make([]*table, len(c.groups))
	r.progress(0)
	r.workers = min(c.source.MaxQueries(), len(c.groups))
	var others conc.WaitGroup // Wait passes a panic on, for the runner to catch
	for range r.workers - 1 {
		others.Go(func() { r.work(ctx) })
	}
	r.work(ctx)
	others.Wait()
	r.withholdUnmasked()
	return r.outcome(ctx), nil
}

func (r *run) progress(more int) {
	if done := r.done.Add(int64(more)); r.attempt.Progress != nil {
		r.attempt.Progress(int(done), r.total)
	}
}

func (r *run) work(ctx context.Context) {
	for i, ok := r.take(); ok; i, ok = r.take() {
		t := newTable(r, r.groups[i])
		err := t.evaluate(ctx)
		if refuses(err) && r.giveBack(i) {
			t.removeFiles()
			r.progress(-t.reported)
			return
		}
		r.noteDown(err)
		r.results[i] = t.results(ctx, err)
		r.tables[i] = t
	}
}

func (r *run) take() (group int, ok bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.queue) == 0 {
		r.workers--
		return 0, false
	}
	group, r.queue = r.queue[0], r.queue[1:]
	return group, true
}

// giveBack leaves a group to another worker, if there is one: a server that refuses
// a fourth connection may serve the first three.
func (r *run) giveBack(group int) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.workers == 1 || r.down[r.source.Name()] != nil {
		return false
	}
	r.queue, r.workers = append(r.queue, group), r.workers-1
	return true
}

func isUnreachable(err error) bool {
	_, ok := errors.AsType[*jobs.Unreachable](err)
	return ok
}

// refuses reports a source that gives no session. One that keeps losing a table's
// session, as it would to a query that crashes it, may still serve the other tables.
func refuses(err error) bool { return isUnreachable(err) && !errors.Is(err, warehouse.ErrDropped) }

func (r *run) noteDown(err error) {
	if down, ok := errors.AsType[*jobs.Unreachable](err); ok && refuses(err) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.down[down.Source] = err
	}
}

// read opens a session, unless the source is known to be down: five hundred tables
// must not each wait for it.
func (r *run) read(ctx context.Context, source warehouse.Source, work func(warehouse.Session) error) error {
	r.mu.Lock()
	err := r.down[source.Name()]
	r.mu.Unlock()
	if err != nil {
		return err
	}
	return source.Read(ctx, work)
}

func (r *run) outcome(ctx context.Context) jobs.Outcome {
	rules := slices.Concat(r.results...)
	counts, taken := map[jobs.RuleState]int{}, names{}
	var failure *jobs.RuleResult
	for i, rule := range rules {
		counts[rule.State]++
		rules[i].Name = taken.claim(rule.Name, r.language) // has_rows repeats if a table does
		if rule.State == jobs.RuleFailed && !rule.Weak && failure == nil {
			failure = &rules[i]
		}
	}
	// Values get into a result only through shown.
	o := jobs.Outcome{State: jobs.Passed, Rules: rules, MaskedByColumn: true}
	switch weak := counts[jobs.RuleWeakNotPass] + counts[jobs.RuleFailed]; {
	case r.cut:
		o.State = jobs.Interrupted
		o.Reason = locale.New("check:interrupted", "unfinished", counts[jobs.RuleInterrupt], "count", len(rules), "cause", context.Cause(ctx))
	case counts[jobs.RuleNotPass] > 0:
		o.State = jobs.NotPassed
		o.Reason = locale.New("check:not_passed", "broken", counts[jobs.RuleNotPass], "count", len(rules))
		if more := counts[jobs.RuleWeakNotPass]; more > 0 {
			o.Reason = locale.New("check:also_weak", "reason", o.Reason, "count", more)
		}
	case r.blamed != "":
		o.State, o.Down, o.Reason = jobs.Failed, r.blamed, r.blame
	case failure != nil:
		o.State = jobs.Failed
		o.Reason = locale.New("check:failed", "failed", counts[jobs.RuleFailed], "count", len(rules), "error", jobs.WithCause(failure.Note, failure.Error))
	case weak > 0:
		o.Reason = locale.New("check:warnings", "weak", weak, "count", len(rules))
	}
	return o
}
