package flow

import (
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

// holds computes the ranges of upstream slots that a slot waits for, and reads the runs in them.
// A waiting run stores its holds, so they still apply after the config has changed.
type holds struct{ *View }

func (v *View) holds() holds { return holds{v} }

// current returns the holds that today's config gives a slot.
func (h holds) current(slot graph.Slot) []jobs.Hold {
	all := h.Graph.Holds(slot)
	for i, hold := range all {
		state := h.JobState(hold.Job)
		all[i].Since = state.Since
		if predatesSchedule(state, hold.Required, slot.Time) {
			all[i].Required = time.Time{}
		}
	}
	return all
}

// former returns the holds that a slot has on the runs of its job's former upstream jobs.
func (h holds) former(slot graph.Slot) []jobs.Hold {
	var all []jobs.Hold
	for _, former := range h.JobState(slot.Job.Name).Former {
		hold := slot.Covers(former.Dependency, former.Cadence)
		if former.Cadence != jobs.OnRequest && !hold.To.After(former.Next) {
			// If the former schedule had no slot in the window, its latest earlier slot is needed.
			if latest, found := h.Last(former.Job, time.Time{}, earliest(hold.To, former.Until)); found {
				hold.From = earliest(hold.From, latest.Slot)
			}
		}
		hold.To = earliest(hold.To, former.Until)
		if hold.From.Before(hold.To) {
			all = append(all, hold)
		}
	}
	return all
}

// of returns a slot's current and former holds. For a removed job it uses the schedule and the
// `after` list that the job had last.
func (h holds) of(slot graph.Slot) []jobs.Hold {
	if !slot.Job.Removed {
		return slices.Concat(h.current(slot), h.former(slot))
	}
	state := h.JobState(slot.Job.Name)
	if cron, _, ok := schedule.ParseIdentity(state.Schedule, h.Graph.Zone); ok {
		slot.Job.Schedule = cron
	}
	all := h.former(slot)
	for _, up := range state.After {
		all = append(all, slot.Covers(up.Dependency, up.Cadence))
	}
	return all
}

// runsIn returns the runs that a hold waits for.
func (h holds) runsIn(hold jobs.Hold) []jobs.Run {
	if hold.Cadence != jobs.OnRequest {
		if runs := h.Between(hold.Job, hold.From, hold.To); len(runs) > 0 || hold.Required.IsZero() {
			return runs
		}
	}
	from, to := hold.From, hold.To
	if !hold.Required.IsZero() {
		if exact, found := h.Last(hold.Job, hold.Required, hold.Required.Add(time.Second)); found {
			return []jobs.Run{exact}
		}
		from, to = requiredSpan(hold)
	}
	if substitute, found := h.Last(hold.Job, from, to); found {
		return []jobs.Run{substitute}
	}
	return nil
}

// unreleased returns the runs in a hold that are not released, and the slots in it that must have
// a run but have none.
func (h holds) unreleased(hold jobs.Hold) []Target {
	job := h.JobOrRemoved(hold.Job)
	var unmet []Target
	for _, run := range h.runsIn(hold) {
		if !run.Released() {
			unmet = append(unmet, withRun(job, run))
		}
	}
	require := func(slot, from, to time.Time) {
		if !h.hasRun(hold.Job, from, to) {
			unmet = append(unmet, Target{Slot: slotIn(job, from, to, slot)})
		}
	}
	state := h.JobState(hold.Job)
	if _, inGap := state.GapAt(hold.Required); !hold.Required.IsZero() && !inGap {
		from, to := requiredSpan(hold)
		require(hold.Required, from, to)
	}
	for _, gap := range state.Gaps {
		if from, to := overlap(gap, hold.From, hold.To); gap.Approved == nil && from.Before(to) {
			require(from, from, to)
		}
	}
	return unmet
}

// requiredSpan returns the times [from, to) in which a run counts for a hold's required slot.
func requiredSpan(h jobs.Hold) (from, to time.Time) {
	switch {
	case h.Cadence != jobs.Intraday:
		return jobs.DayStart(h.Required, 0), jobs.DayStart(h.Required, 1)
	case h.Required.Before(h.Since):
		return jobs.DayStart(h.Required, 0), h.Required.Add(time.Second)
	default:
		return h.Required, h.Required.Add(time.Second)
	}
}

// predatesSchedule reports whether an upstream slot needs no run, because it is from before its job
// had a schedule and on an earlier day than the waiting slot. A missed slot always needs a run.
func predatesSchedule(state jobs.JobState, up, waiting time.Time) bool {
	return up.Before(state.Since) && up.Before(jobs.DayStart(waiting, 0)) && !state.InOpenGap(up)
}

// holdKey is equal for holds that the same entry of `after` made under the same schedule.
type holdKey struct {
	job             string
	from, to, since int64
	cadence         jobs.Cadence
}

func keyOfHold(h jobs.Hold) holdKey {
	return holdKey{h.Job, h.From.Unix(), h.To.Unix(), h.Since.Unix(), h.Cadence}
}

// without returns the holds that are not among the others.
func without(all, others []jobs.Hold) []jobs.Hold {
	known := make(map[holdKey]bool, len(others))
	for _, h := range others {
		known[keyOfHold(h)] = true
	}
	var rest []jobs.Hold
	for _, h := range all {
		if !known[keyOfHold(h)] {
			rest = append(rest, h)
		}
	}
	return rest
}
