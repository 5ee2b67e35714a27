package flow

import (
	"slices"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

// waitForUpstream makes a run wait if an upstream run is not released, and reports whether it waits.
func (g *gate) waitForUpstream(r *liveRun, job *jobs.Job) bool {
	blocked := g.hasUnmetNeeds(r, job)
	if blocked {
		g.openEarlySlots(r)
	}
	var earlier []Target
	// While today's config blocks the run anyway, the earlier holds are read only once, to report them.
	if len(r.Gate.Holds) > 0 && (!blocked || !r.holdsReviewed) {
		r.holdsReviewed = true
		earlier = g.reviewEarlierHolds(r, job)
	}
	// Until the needed slot has a run of its own, any run on that day may turn out to count for it.
	var up Target
	var key slotKey
	switch {
	case blocked:
		need := r.unmet[0]
		up = g.view.needs().resolve(need)
		key = dayKey(need.Job.Name, need.Time)
		if up.Run != nil && up.Time.Equal(need.Time) {
			key = runKey(up)
		}
	case len(earlier) > 0:
		up = earlier[0]
		key = dayKey(up.Job.Name, up.Time)
	default:
		return false
	}
	g.waiters.add(r, key)
	g.wait(r, jobs.ForUpstream, jobs.WaitingFor(up.Job.Name, schedule.FormatSlot(up.Time, up.Job.Daily())))
	return true
}

// hasUnmetNeeds reports whether today's config blocks a run. It continues from the slot that blocked
// the run last time, so that many upstream runs are not all read again at each release. It does read
// all of them again before it returns false.
func (g *gate) hasUnmetNeeds(r *liveRun, job *jobs.Job) bool {
	if len(job.After) == 0 {
		return false
	}
	slot := graph.Slot{Job: job, Time: r.Slot}
	needs := g.view.needs()
	met := func(need graph.Slot) bool { return needs.met(needs.resolve(need), slot, r.Gate.IgnoreUpstream) }
	for len(r.unmet) > 0 && met(r.unmet[0]) {
		r.unmet = r.unmet[1:]
	}
	if len(r.unmet) == 0 {
		r.unmet = slices.DeleteFunc(g.view.Graph.Needs(slot), met)
		g.holdAbsentSlots(r)
	}
	return len(r.unmet) > 0
}

// recordHolds stores with an attempt what it waits for. It does so once for each config, and it
// never removes a hold.
func (g *gate) recordHolds(r *liveRun, job *jobs.Job) {
	if r.holdsRecorded {
		return
	}
	r.holdsRecorded = true
	r.holdsReviewed = false
	if g.addHolds(r, g.view.holds().of(graph.Slot{Job: job, Time: r.Slot})...) {
		r.Gate.HoldReported = false
	}
}

func (m *memory) addHolds(r *liveRun, holds ...jobs.Hold) (added bool) {
	fresh := without(holds, r.Gate.Holds)
	if len(fresh) > 0 {
		r.Gate.Holds = slices.Concat(r.Gate.Holds, fresh)
		m.save(r)
	}
	return len(fresh) > 0
}

// holdAbsentSlots adds holds on needed slots that are from before their job's schedule and have no
// run of their own. An ordinary hold would miss them, because it requires only its last slot. It
// adds the first slot that each substitute run counts for, and the first slot with no substitute.
func (g *gate) holdAbsentSlots(r *liveRun) {
	substitutes := map[jobs.RunID]bool{}
	for _, need := range r.unmet {
		since := g.view.JobState(need.Job.Name).Since
		if need.Job.Schedule == nil || !need.Time.Before(since) {
			continue
		}
		up := g.view.needs().resolve(need)
		if up.Run != nil && (need.Job.Daily() || up.Time.Equal(need.Time) || substitutes[up.Run.ID]) {
			continue
		}
		from, to := need.Span()
		g.addHolds(r, jobs.Hold{Job: need.Job.Name, From: from, To: to, Required: need.Time, Cadence: need.Job.Cadence(), Since: since})
		if up.Run == nil {
			return
		}
		substitutes[up.Run.ID] = true
	}
}

// reviewEarlierHolds returns the slots that block a run only under an earlier config. It makes sure
// that a person can approve each of them, and it sends an alert if one needs a person.
func (g *gate) reviewEarlierHolds(r *liveRun, job *jobs.Job) []Target {
	t := Target{graph.Slot{Job: job, Time: r.Slot}, &r.Run}
	blockers := newBlockers(g.view)
	if len(blockers.earlier(t, nil)) == 0 {
		return nil
	}
	needs := g.view.needs()
	earlier := blockers.earlier(t, needs.unmet(t, needs.resolve))
	count := len(earlier)
	earlier = blockers.withoutCycles(earlier, t)
	if len(earlier) < count && !r.Gate.NeedsApproval {
		// A run cannot wait for a run that waits for it, so a person must let it start instead.
		r.Gate.NeedsApproval = true
		g.log(&r.Run, locale.New("run:cycle_needs_approval"))
		g.save(r)
	}
	for i, up := range earlier {
		if up.Run == nil && !g.canStillRun(up.Slot) {
			earlier[i].Run = g.storeAbandoned(up.Slot)
		}
	}
	if !r.Gate.HoldReported {
		g.reportHeld(r, earlier)
	}
	return earlier
}

func (g *gate) reportHeld(r *liveRun, upstream []Target) {
	tracer := newTracer(g.view)
	for _, up := range upstream {
		if root := tracer.trace(up).Root(); tracer.urgency(root) >= needsPerson {
			r.Gate.HoldReported = true
			g.save(r)
			g.emit(jobs.Event{Kind: jobs.EventHeld, Subject: jobs.RunSubject(r.Run), Payload: asBlocker(root)})
			return
		}
	}
}

// canStillRun reports whether `run` or the schedule can give a slot a run of its own.
func (g *gate) canStillRun(slot graph.Slot) bool {
	return !slot.Job.Removed && g.view.Target(slot).Run == nil && canRunAt(slot.Job, slot.Time)
}

// storeAbandoned gives an interrupted run to a slot that will never run, so that a person can approve it.
func (g *gate) storeAbandoned(slot graph.Slot) *jobs.Run {
	r := g.attempts.insert(slot)
	r.Missed = true
	g.attempts.end(r, jobs.Interrupted, locale.New("run:slot_abandoned"))
	return new(r.Run)
}
