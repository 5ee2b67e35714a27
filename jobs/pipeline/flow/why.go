package flow

import (
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
)

// Chain leads upstream from a waiting run to the root cause of its wait.
type Chain struct {
	Target
	Up     *Chain // nil at the root
	Others int    // how many other upstream slots also hold this one
	root   *Chain
	traced bool // false while its upstream runs are being traced
}

// Root returns the end of the chain, which is the run that a person must look at.
func (c *Chain) Root() Target { return c.root.Target }

// Why traces a run to its root blocker. If there are several, it picks the most urgent one.
func (v *View) Why(t Target) *Chain { return newTracer(v).trace(t) }

// tracer caches the chains that it finds, because late runs often share them.
type tracer struct {
	blockers
	seen map[slotKey]*Chain
}

func newTracer(v *View) tracer { return tracer{newBlockers(v), map[slotKey]*Chain{}} }

func (tr tracer) trace(t Target) *Chain {
	if chain := tr.seen[exactKey(t)]; chain != nil {
		return chain
	}
	chain := &Chain{Target: t}
	chain.root = chain
	tr.seen[exactKey(t)] = chain
	defer func() { chain.traced = true }()
	if t.Run == nil || !waitsToStart(*t.Run) || t.Run.Wait == jobs.ForApproval {
		return chain
	}
	unmet := tr.all(t, tr.resolve)
	for _, up := range unmet {
		upstream := tr.trace(up)
		if !upstream.traced {
			continue // an edit that reversed a dependency can leave two runs holding each other
		}
		if chain.Up == nil || tr.urgency(upstream.Root()) > tr.urgency(chain.Root()) {
			chain.link(upstream)
			chain.Others = len(unmet) - 1
		}
		if tr.urgency(chain.Root()) == endedBadly {
			break
		}
	}
	if chain.Up == nil {
		if ahead := tr.aheadInQueue(t); ahead != nil {
			chain.link(ahead)
		}
	}
	return chain
}

func (c *Chain) link(upstream *Chain) {
	c.Up = upstream
	c.root = upstream.root
}

// resolve reads an upstream run only once, however many runs wait for it.
func (tr tracer) resolve(need graph.Slot) Target {
	if chain := tr.seen[exactKey(Target{Slot: need})]; chain != nil && chain.Run != nil {
		return chain.Target
	}
	return tr.needs().resolve(need)
}

// aheadInQueue returns the chain to the earlier slot of the same job that a queued run is waiting
// behind, or nil. It does not follow the queue of a backfill, which can be very long.
func (tr tracer) aheadInQueue(t Target) *Chain {
	if t.Run.Wait != jobs.ForTurn || t.Run.Backfill != 0 {
		return nil
	}
	before, found := tr.Last(t.Job.Name, time.Time{}, t.Time)
	if !found || before.State.Done() {
		return nil
	}
	chain := tr.trace(tr.Subject(before))
	if root := chain.Root(); !chain.traced || root.Job != t.Job || root.Run == nil || !occupiesJob(root) {
		return nil
	}
	return chain
}

// occupiesJob reports whether a run keeps the other slots of its job from starting.
func occupiesJob(t Target) bool {
	run := t.Run
	betweenSteps := run.Wait == jobs.ForSignal || run.Wait == jobs.ForTime && run.Retry > 0
	return run.State == jobs.Running || betweenSteps && hasEffects(t.Job)
}

// urgency ranks root blockers by how much they need a person.
type urgency int

const (
	notDueYet urgency = iota
	inProgress
	waitsForSignal
	needsPerson
	endedBadly
)

func (tr tracer) urgency(root Target) urgency {
	switch run := root.Run; {
	case tr.absent(root):
		return needsPerson
	case run == nil:
		return notDueYet
	case run.State.Bad():
		return endedBadly
	case run.Wait == jobs.ForApproval || run.Wait == jobs.ForResume:
		return needsPerson
	case run.Wait == jobs.ForSignal:
		return waitsForSignal
	default:
		return inProgress
	}
}

func (tr tracer) blockerOf(run jobs.Run) jobs.Blocker {
	t := tr.Subject(run)
	if !t.Job.Removed {
		t = tr.trace(t).Root()
	}
	return asBlocker(t)
}

func asBlocker(root Target) jobs.Blocker {
	blocker := jobs.Blocker{Job: root.Job.Name, Slot: root.Time}
	if root.Run != nil {
		blocker.Run = root.Run.Ref()
	}
	return blocker
}
