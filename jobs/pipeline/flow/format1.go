package flow

import (
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

// Store format 1 kept neither a job's `after` nor a run's holds. This file reconstructs as much of
// them as it can. It cannot be one of the store's migrations, because it needs the config.

// addFormat1Holds gives a run that was waiting in format 1 the holds that it may have had.
func (e *edit) addFormat1Holds(r *liveRun) {
	if r.Wait == jobs.ForApproval {
		r.Gate.NeedsApproval = true
		e.save(r)
	}
	if r.Wait != jobs.ForUpstream && r.Wait != jobs.ForResume {
		return
	}
	slot := graph.Slot{Job: e.view.JobOrRemoved(r.Job), Time: r.Slot}
	var holds []jobs.Hold
	// The run may have been waiting for any job that was removed during the upgrade.
	for _, removed := range e.gates() {
		holds = append(holds, slot.Covers(jobs.Dependency{Job: removed.Name}, schedule.CadenceOf(e.before[removed.Name].Schedule)))
	}
	name, slotText := jobs.WaitedFor(r.Reason)
	if date, err := schedule.ParseDate(slotText, e.now); err == nil && !e.stillNeeds(slot, name, date.Time) {
		cadence := schedule.CadenceOf(e.before[name].Schedule)
		first := jobs.Hold{Job: name, From: date.Time, Required: date.Time, Cadence: cadence}
		_, first.To = requiredSpan(first)
		// The reason names only the first slot that is not released.
		rest := slot.Covers(jobs.Dependency{Job: name}, cadence)
		rest.From = date.Time
		holds = append(holds, first, rest)
	}
	e.addHolds(r, holds...)
}

// stillNeeds reports whether today's config makes a slot wait for an upstream slot, and the
// upstream job's schedule is unchanged.
func (e *edit) stillNeeds(slot graph.Slot, job string, at time.Time) bool {
	for _, hold := range e.view.Graph.Holds(slot) {
		if hold.Job == job && !at.Before(hold.From) && at.Before(hold.To) {
			return e.before[job].Schedule == e.view.JobState(job).Schedule
		}
	}
	return false
}
