package check

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sourcegraph/conc"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/rules"
)

// run is one attempt of a check.
type run struct {
	*check
	env    *rules.Env
	tables []*table // one for each group
	total  int      // rules, for the progress report
	done   atomic.Int64

	mu      sync.Mutex
	queue   []int // the groups that no worker has taken yet
	workers int
}

func (c *check) newRun(a jobs.Attempt) *run {
	return &run{check: c, env: &rules.Env{Attempt: a, Source: c.source, Language: c.language}}
}

// Step implements jobs.Kind. Each table has its own session, and so its own snapshot.
func (c *check) Step(ctx context.Context, a jobs.Attempt) (jobs.Outcome, error) {
	r := c.newRun(a)
	for i, g := range c.groups {
		r.queue = append(r.queue, i)
		r.total += len(g.Rules)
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
	withholdUnmasked(r.tables)
	return r.outcome(ctx), nil
}

func (r *run) progress(more int) {
	if r.env.Progress != nil {
		r.env.Progress(int(r.done.Add(int64(more))), r.total)
	}
}

func (r *run) work(ctx context.Context) {
	for i, ok := r.take(); ok; i, ok = r.take() {
		t := r.newTable(r.groups[i])
		err := t.evaluate(ctx)
		if rules.IsRefusal(err) && r.giveBack(i) {
			t.reset(nil)
			r.progress(-t.reported)
			return
		}
		r.env.NoteDown(err)
		t.finish(ctx, err)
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

// giveBack leaves a group to another worker, if there is one. A server that refuses a fourth
// connection may still serve the first three.
func (r *run) giveBack(group int) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.workers == 1 || r.env.Down(r.source) != nil {
		return false
	}
	r.queue = append(r.queue, group)
	r.workers--
	return true
}

func (r *run) outcome(ctx context.Context) jobs.Outcome {
	// A value reaches a result only through masker.Shown or a column's own mask.
	o := jobs.Outcome{State: jobs.Passed, MaskedByColumn: true}
	counts, names := map[jobs.RuleState]int{}, rules.Names{}
	var failure, unreachable *evaluation // of strong rules
	for _, t := range r.tables {
		for _, e := range t.listed() {
			result := e.finalResult()
			result.Name = names.Unique(result.Name, r.language) // has_rows repeats if a table does
			o.Rules = append(o.Rules, result)
			counts[result.State]++
			if result.State == jobs.RuleFailed && !result.Weak {
				failure = cmp.Or(failure, e)
				if rules.UnreachableSource(e.err) != "" {
					unreachable = e
				}
			}
		}
	}
	total := len(o.Rules)
	switch weak := counts[jobs.RuleWeakNotPass] + counts[jobs.RuleFailed]; {
	case slices.ContainsFunc(r.tables, func(t *table) bool { return t.interrupted }):
		o.State = jobs.Interrupted
		o.Reason = locale.New("check:interrupted", "unfinished", counts[jobs.RuleInterrupt], "count", total, "cause", context.Cause(ctx))
	case counts[jobs.RuleNotPass] > 0:
		o.State = jobs.NotPassed
		o.Reason = locale.New("check:not_passed", "broken", counts[jobs.RuleNotPass], "count", total)
		if more := counts[jobs.RuleWeakNotPass]; more > 0 {
			o.Reason = locale.New("check:also_weak", "reason", o.Reason, "count", more)
		}
	case unreachable != nil:
		o.State = jobs.Failed
		o.Down = rules.UnreachableSource(unreachable.err)
		o.Reason = jobs.WithCause(unreachable.result.Note, unreachable.result.Error)
	case failure != nil:
		o.State = jobs.Failed
		o.Reason = locale.New("check:failed", "failed", counts[jobs.RuleFailed], "count", total, "error", jobs.WithCause(failure.result.Note, failure.result.Error))
	case weak > 0:
		o.Reason = locale.New("check:warnings", "weak", weak, "count", total)
	}
	return o
}
