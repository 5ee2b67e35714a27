package flow

import (
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
)

// A run waits for the slots that today's config names, and also for those that an earlier
// config named. The latter are read from the run's stored holds.

// holdKey is equal for holds that one entry of `after` made under one schedule.
type holdKey struct {
	job             string
	from, to, since int64
	cadence         jobs.Cadence
}

func keyOfHold(h jobs.Hold) holdKey {
	return holdKey{h.Job, h.From.Unix(), h.To.Unix(), h.Since.Unix(), h.Cadence}
}

// without returns the holds that are not among the others.
func without(holds, others []jobs.Hold) []jobs.Hold {
	known := make(map[holdKey]bool, len(others))
	for _, h := range others {
		known[keyOfHold(h)] = true
	}
	var rest []jobs.Hold
	for _, h := range holds {
		if !known[keyOfHold(h)] {
			rest = append(rest, h)
		}
	}
	return rest
}

// currentHolds returns the holds that today's config gives a slot.
func (v *View) currentHolds(slot graph.Slot) []jobs.Hold {
	holds := v.Graph.Holds(slot)
	for i, h := range holds {
		mark := v.Mark(h.Job)
		holds[i].Since = mark.Since
		if predates(mark, h.Required, slot.Time) {
			holds[i].Required = time.Time{}
		}
	}
	return holds
}

// formerHolds returns the holds that a slot has on the runs of its job's former upstream jobs.
func (v *View) formerHolds(slot graph.Slot) []jobs.Hold {
	var holds []jobs.Hold
	for _, former := range v.Mark(slot.Job.Name).Former {
		hold := slot.Covers(former.Dependency, former.Cadence)
		if former.Cadence != jobs.OnRequest && !hold.To.After(former.Next) {
			// The former schedule may have had no slot in the window. Its latest earlier one is needed then.
			if latest, found := v.Last(former.Job, time.Time{}, earliest(hold.To, former.Until)); found {
				hold.From = earliest(hold.From, latest.Slot)
			}
		}
		hold.To = earliest(hold.To, former.Until)
		if hold.From.Before(hold.To) {
			holds = append(holds, hold)
		}
	}
	return holds
}

// holdReader remembers what is unreleased in each hold, since runs share holds and every
// edit repeats them. It is good only until a run changes.
type holdReader struct {
	*View
	known map[holdQuery][]Target
}

// holdQuery is equal for holds that wait for the same runs.
type holdQuery struct {
	job                              string
	from, to, requiredFrom, required int64
	cadence                          jobs.Cadence
}

func newHoldReader(v *View) holdReader { return holdReader{v, map[holdQuery][]Target{}} }

func (v holdReader) read(h jobs.Hold) []Target {
	requiredFrom, _ := requiredSpan(h)
	query := holdQuery{h.Job, h.From.Unix(), h.To.Unix(), requiredFrom.Unix(), h.Required.Unix(), h.Cadence}
	unmet, known := v.known[query]
	if !known {
		unmet = v.unreleased(h)
		v.known[query] = unmet
	}
	return unmet
}

// earlierUnmet returns the upstream slots that hold a run back by an earlier config, less
// those in current, which hold it back anyway.
func (v holdReader) earlierUnmet(t Target, current []Target) []Target {
	holds := v.formerHolds(t.Slot)
	ignoreMissing := false
	if t.Run != nil {
		ignoreMissing = t.Run.Gate.IgnoreUpstream
		if len(t.Run.Gate.Holds) > 0 {
			holds = without(t.Run.Gate.Holds, v.currentHolds(t.Slot))
		}
	}
	if len(holds) == 0 {
		return nil
	}
	listed := map[slotKey]bool{}
	for _, up := range current {
		listed[exactKey(up)] = true
	}
	var unmet []Target
	for _, hold := range holds {
		for _, up := range v.read(hold) {
			up = v.underNewName(up, t.Job)
			released := up.Run != nil && up.Run.Released()
			ignored := up.Run == nil && ignoreMissing && v.absent(up)
			if !released && !ignored && !listed[exactKey(up)] {
				listed[exactKey(up)] = true
				unmet = append(unmet, up)
			}
		}
	}
	return unmet
}

func exactKey(t Target) slotKey { return slotKey{t.Job.Name, t.Time.Unix()} }

// unreleased returns the runs in a hold that are not released, and the slots that must have a run and have none.
func (v *View) unreleased(h jobs.Hold) []Target {
	job := v.JobOrRemoved(h.Job)
	var unmet []Target
	for _, run := range v.runsIn(h) {
		if !run.Released() {
			unmet = append(unmet, Target{graph.Slot{Job: job, Time: run.Slot}, &run})
		}
	}
	require := func(slot, from, to time.Time) {
		if _, found := v.Last(h.Job, from, to); !found {
			unmet = append(unmet, Target{Slot: v.slotToFill(job, slot, from, to)})
		}
	}
	mark := v.Mark(h.Job)
	if _, inGap := mark.GapAt(h.Required); !h.Required.IsZero() && !inGap {
		from, to := requiredSpan(h)
		require(h.Required, from, to)
	}
	for _, gap := range mark.Gaps {
		from, to := overlap(gap.From, gap.To, h.From, h.To)
		if gap.Approved == nil && from.Before(to) {
			require(from, from, to)
		}
	}
	return unmet
}

// runsIn returns the runs that a hold waits for.
func (v *View) runsIn(h jobs.Hold) []jobs.Run {
	var runs []jobs.Run
	if h.Cadence != jobs.OnRequest {
		runs = v.Between(h.Job, h.From, h.To)
		if len(runs) > 0 || h.Required.IsZero() {
			return runs
		}
	}
	from, to := h.From, h.To
	if !h.Required.IsZero() {
		if exact, found := v.Last(h.Job, h.Required, h.Required.Add(time.Second)); found {
			return []jobs.Run{exact}
		}
		from, to = requiredSpan(h)
	}
	if standIn, found := v.Last(h.Job, from, to); found {
		runs = append(runs, standIn)
	}
	return runs
}

// requiredSpan returns the times [from, to) in which a run answers for a hold's required slot.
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

// slotToFill returns the slot whose run would answer for one in [from, to): by today's
// schedule if that has one there, and otherwise the slot as it was.
func (v *View) slotToFill(job *jobs.Job, was, from, to time.Time) graph.Slot {
	if job.Schedule != nil {
		if at := job.Schedule.Next(from.Add(-time.Second)); !at.IsZero() && at.Before(to) {
			return graph.Slot{Job: job, Time: at}
		}
	}
	return graph.Slot{Job: job, Time: was}
}

// runnable reports whether `run` or the schedule can still give a slot a run of its own.
func (v *View) runnable(slot graph.Slot) bool {
	if slot.Job.Removed {
		return false
	}
	_, taken := v.At(slot)
	return !taken && (slot.Job.Schedule == nil || slot.Job.Schedule.Latest(slot.Time).Equal(slot.Time))
}

// overlap intersects two ranges. The result is empty unless from is before to.
func overlap(fromA, toA, fromB, toB time.Time) (from, to time.Time) {
	from = fromA
	if fromB.After(from) {
		from = fromB
	}
	return from, earliest(toA, toB)
}
