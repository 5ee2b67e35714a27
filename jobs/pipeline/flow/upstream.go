package flow

import (
	"slices"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
)

// This file keeps a run waiting for its upstream runs, and stores the holds that holds.go reads.

// recordHolds stores with an attempt what it waits for. It does so once under each
// config, and takes nothing away.
func (s *State) recordHolds(l *live, job *jobs.Job) {
	if l.recorded {
		return
	}
	l.recorded, l.unreviewed = true, true
	slot := graph.Slot{Job: job, Time: l.Slot}
	if s.addHolds(l, slices.Concat(s.currentHolds(slot), s.formerHolds(slot))) {
		l.Gate.HoldReported = false
	}
}

func (s *State) addHolds(l *live, holds []jobs.Hold) (added bool) {
	fresh := without(holds, l.Gate.Holds)
	if len(fresh) > 0 {
		l.Gate.Holds = slices.Concat(l.Gate.Holds, fresh)
		s.dirty[l] = true
	}
	return len(fresh) > 0
}

// recordAbsent adds holds on needed slots that have no run of their own and will get none by
// themselves, since a range requires only its last slot. It takes the first slot that each
// stand-in answers for, and the first that has none.
func (s *State) recordAbsent(l *live) {
	standIns := map[jobs.RunID]bool{}
	for _, need := range l.unmet {
		mark := s.Mark(need.Job.Name)
		// Such a slot is from before its job's schedule. Those in a gap are known from the gap.
		if need.Job.Schedule == nil || !need.Time.Before(mark.Since) {
			continue
		}
		up := s.standIn(need)
		if up.Run != nil && (need.Job.Daily() || up.Time.Equal(need.Time) || standIns[up.Run.ID]) {
			continue
		}
		from, to := need.Span()
		s.addHolds(l, []jobs.Hold{{Job: need.Job.Name, From: from, To: to, Required: need.Time, Cadence: need.Job.Cadence(), Since: mark.Since}})
		if up.Run == nil {
			return
		}
		standIns[up.Run.ID] = true
	}
}

// awaitUpstream has a run wait if an upstream run is not released, and reports whether it does.
func (s *State) awaitUpstream(l *live, job *jobs.Job) bool {
	held := s.heldBack(l, job)
	if held {
		s.openEarlySlots(l)
	}
	var earlier []Target
	// Behind a current blocker, the earlier holds are read only once, to report them.
	if len(l.Gate.Holds) > 0 && (!held || l.unreviewed) {
		l.unreviewed = false
		earlier = s.reviewEarlier(l, job)
	}
	switch {
	case held:
		up := s.standIn(l.unmet[0])
		s.block(l, l.unmet[0], up)
		s.waitForUpstream(l, up)
	case len(earlier) > 0:
		s.block(l, earlier[0].Slot, Target{}) // any run of that day may answer for it
		s.waitForUpstream(l, earlier[0])
	default:
		return false
	}
	return true
}

// reviewEarlier returns the slots that hold a run by an earlier config only. It sees to it
// that a person can decide about each, and reports the run if it needs a person.
func (s *State) reviewEarlier(l *live, job *jobs.Job) []Target {
	t := Target{graph.Slot{Job: job, Time: l.Slot}, &l.Run}
	holds := newHoldReader(&s.View)
	if len(holds.earlierUnmet(t, nil)) == 0 {
		return nil
	}
	earlier := holds.earlierUnmet(t, s.currentUnmet(t, s.standIn))
	// A run cannot wait for one that waits for it, so a person must let it start instead.
	count := len(earlier)
	earlier = holds.withoutCycles(earlier, t)
	if len(earlier) < count && !l.Gate.NeedsApproval {
		l.Gate.NeedsApproval = true
		s.log(l, locale.Verbatim("a run that it waited for under an earlier config is waiting for it, so its start needs approval"))
		s.dirty[l] = true
	}
	for i, up := range earlier {
		if up.Run == nil && !s.runnable(up.Slot) {
			earlier[i].Run = s.storeAbandoned(up.Slot)
		}
	}
	chains := newTracer(&s.View)
	for _, up := range earlier {
		if l.Gate.HoldReported {
			break
		}
		if root := chains.trace(up).Root(); chains.urgency(root) >= needsPerson {
			l.Gate.HoldReported = true
			s.dirty[l] = true
			s.emitDelayed(jobs.EventHeld, l.Run, blockerAt(root))
		}
	}
	return earlier
}

// storeAbandoned gives a slot that will never run an interrupted run, which a person can approve.
func (s *State) storeAbandoned(slot graph.Slot) *jobs.Run {
	l := s.firstAttempt(slot)
	l.Missed = true
	s.end(l, jobs.Interrupted, locale.Textf(
		"this slot never ran, because the job was removed or its schedule changed", "任务已移除或调度已更改，该次调度未运行"))
	return new(l.Run)
}
