package flow

import (
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
)

// Chain leads from a waiting run up to the root of its wait.
type Chain struct {
	Target
	Up     *Chain // nil at the root
	Others int    // further upstream slots that hold this one back
	root   *Chain
	traced bool // false while the runs above it are being walked
}

// Root returns the run at the top: the one that a person must look at.
func (c *Chain) Root() Target { return c.root.Target }

// Why walks up from a run to its root blocker. Of several it picks the one most in
// need of a person.
func (v *View) Why(t Target) *Chain { return newTracer(v).trace(t) }

// tracer remembers the chains it has found, since late runs tend to share them.
type tracer struct {
	holdReader
	seen map[slotKey]*Chain
}

func newTracer(v *View) tracer { return tracer{newHoldReader(v), map[slotKey]*Chain{}} }

type slotKey struct {
	job  string
	unix int64
}

func keyOf(t Target) slotKey {
	from, _ := t.Span()
	return slotKey{t.Job.Name, from.Unix()}
}

func (w tracer) trace(t Target) *Chain {
	if chain := w.seen[exactKey(t)]; chain != nil {
		return chain
	}
	chain := &Chain{Target: t}
	chain.root = chain
	w.seen[exactKey(t)] = chain
	defer func() { chain.traced = true }()
	if t.Run == nil || t.Run.State != jobs.Waiting || !t.Run.Started.IsZero() || t.Run.Wait == jobs.ForApproval {
		return chain
	}
	unmet := w.unmetBy(t, w.recall)
	for _, up := range unmet {
		above := w.trace(up)
		if !above.traced {
			continue // an edit that turned `after` around can leave two runs holding each other
		}
		if chain.Up == nil || w.urgency(above.Root()) > w.urgency(chain.Root()) {
			chain.Up, chain.root, chain.Others = above, above.root, len(unmet)-1
		}
		if w.urgency(chain.Root()) == mostUrgent {
			break
		}
	}
	if chain.Up == nil {
		if ahead := w.ahead(t); ahead != nil {
			chain.Up, chain.root = ahead, ahead.root
		}
	}
	return chain
}

// recall spares a run for which many wait from being read for each of them.
func (w tracer) recall(need graph.Slot) Target {
	if chain := w.seen[exactKey(Target{Slot: need})]; chain != nil && chain.Run != nil {
		return chain.Target
	}
	return w.standIn(need)
}

// ahead follows a queue of one job's slots to the earlier one that holds their turn.
// It does not walk a backfill's, which can be very long.
func (w tracer) ahead(t Target) *Chain {
	if t.Run.Wait != jobs.ForTurn || t.Run.Backfill != 0 {
		return nil
	}
	before, found := w.Last(t.Job.Name, time.Time{}, t.Time)
	if !found || before.State.Done() {
		return nil
	}
	chain := w.trace(w.Subject(before))
	if root := chain.Root(); !chain.traced || root.Job != t.Job || root.Run == nil || !holdsTurn(root) {
		return nil
	}
	return chain
}

func holdsTurn(t Target) bool {
	run := t.Run
	between := run.Wait == jobs.ForSignal || run.Wait == jobs.ForTime && run.Retry > 0
	return run.State == jobs.Running || between && t.Job.Kind.Traits().Effects
}

// The urgencies from which a run gets no further without a person.
const (
	needsPerson = 3
	mostUrgent  = 4
)

func (w tracer) urgency(root Target) int {
	switch run := root.Run; {
	case run == nil && Coming(w.Mark(root.Job.Name), root.Time):
		return 0
	case run == nil:
		return needsPerson
	case run.State.Bad():
		return mostUrgent
	case run.Wait == jobs.ForApproval || run.Wait == jobs.ForResume:
		return needsPerson
	case run.Wait == jobs.ForSignal:
		return 2
	default:
		return 1
	}
}

func (w tracer) blocker(run jobs.Run) *jobs.Blocker {
	t := w.TargetOf(run)
	if t.Job == nil {
		return &jobs.Blocker{Job: run.Job, Slot: run.Slot, Run: run.Ref()}
	}
	return blockerAt(w.trace(t).Root())
}

func blockerAt(root Target) *jobs.Blocker {
	blocker := &jobs.Blocker{Job: root.Job.Name, Slot: root.Time}
	if root.Run != nil {
		blocker.Run = root.Run.Ref()
	}
	return blocker
}
