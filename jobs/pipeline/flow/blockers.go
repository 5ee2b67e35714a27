package flow

import (
	"slices"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
)

// Unmet returns the upstream slots that keep a slot from starting, under today's config and under
// every earlier one.
func (v *View) Unmet(t Target) []Target { return newBlockers(v).all(t, v.needs().resolve) }

// blockers finds the upstream slots that keep a slot from starting. It caches what it reads,
// because many runs share a hold. It must not be used after a run has changed.
type blockers struct {
	*View
	cache map[jobs.Hold][]Target
}

func newBlockers(v *View) blockers { return blockers{v, map[jobs.Hold][]Target{}} }

func (b blockers) all(t Target, resolve func(graph.Slot) Target) []Target {
	current := b.needs().unmet(t, resolve)
	return append(current, b.earlier(t, current)...)
}

// earlier returns the blockers that come from an earlier config, except for those in current.
func (b blockers) earlier(t Target, current []Target) []Target {
	var old []jobs.Hold
	if t.Run != nil && len(t.Run.Gate.Holds) > 0 {
		old = without(t.Run.Gate.Holds, b.holds().current(t.Slot))
	} else {
		old = b.holds().former(t.Slot)
	}
	if len(old) == 0 {
		return nil
	}
	listed := slotSet{}
	for _, up := range current {
		listed[exactKey(up)] = true
	}
	var unmet []Target
	for _, hold := range old {
		for _, up := range b.unreleased(hold) {
			up = b.underNewName(up, t.Job)
			released := up.Run != nil && up.Run.Released()
			ignored := ignoresMissing(t) && b.absent(up)
			if !released && !ignored && listed.add(exactKey(up)) {
				unmet = append(unmet, up)
			}
		}
	}
	return unmet
}

func (b blockers) unreleased(h jobs.Hold) []Target {
	unmet, cached := b.cache[h]
	if !cached {
		unmet = b.holds().unreleased(h)
		b.cache[h] = unmet
	}
	return unmet
}

// underNewName handles a slot that a removed job never started. If another job took that job's
// place in the waiting job's `after`, it returns the new job's slot. Otherwise it returns up.
func (b blockers) underNewName(up Target, waiting *jobs.Job) Target {
	if !up.Job.Removed {
		return up
	}
	notStarted := up.Run == nil && !b.JobState(up.Job.Name).InOpenGap(up.Time) || up.Run != nil && missedAndUndecided(*up.Run)
	if !notStarted {
		return up
	}
	for _, dep := range waiting.After {
		if b.JobState(dep.Job).OldName != up.Job.Name {
			continue
		}
		if t := b.Target(matchingSlot(b.Graph.Job(dep.Job), up.Time)); !b.absent(t) {
			return t
		}
	}
	return up
}

// withoutCycles removes the upstream slots that themselves wait for the run. A config has no
// cycles, but an edit that reverses a dependency makes one together with the stored holds.
func (b blockers) withoutCycles(upstream []Target, run Target) []Target {
	seen := slotSet{}
	return slices.DeleteFunc(upstream, func(up Target) bool {
		cycle := b.waitsFor(up, run, seen)
		if cycle {
			clear(seen)
		}
		return cycle
	})
}

// waitsFor reports whether a slot waits for a run, directly or through other runs. It skips the
// slots in seen, and adds the ones that it visits.
func (b blockers) waitsFor(slot, run Target, seen slotSet) bool {
	// A job that waits for its own previous slot has a very long chain of earlier days. They are
	// skipped, because they could lead back to the run only through an offset into the future.
	day := jobs.DayStart(run.Time, 0)
	for queue := []Target{slot}; len(queue) > 0; queue = queue[1:] {
		t := queue[0]
		if exactKey(t) == exactKey(run) {
			return true
		}
		if (t.Run == nil || waitsToStart(*t.Run)) && !t.Job.Removed && !t.Time.Before(day) && seen.add(exactKey(t)) {
			queue = append(queue, b.all(t, b.needs().resolve)...)
		}
	}
	return false
}
