package flow

import (
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

// Format 1 stored neither a job's `after` nor what a run waits for. This file recovers what
// it can of both. It cannot be a migration of the store, because it needs the config.

// upstreamOf describes the job of a mark as the upstream job of another.
func upstreamOf(mark jobs.Mark, offset jobs.Offset) jobs.Upstream {
	up := jobs.Upstream{Dependency: jobs.Dependency{Job: mark.Job, Offset: offset}, Schedule: mark.Schedule, Cadence: jobs.OnRequest}
	if cron, _, ok := schedule.ParseIdentity(mark.Schedule, time.UTC); ok {
		up.Cadence = (&jobs.Job{Schedule: cron}).Cadence()
	}
	return up
}

// keepFormat1Holds gives a run that waited in format 1 the holds that it may have had.
func (e *edit) keepFormat1Holds(l *live) {
	if l.Wait == jobs.ForApproval {
		l.Gate.NeedsApproval = true
		e.dirty[l] = true
	}
	if l.Wait != jobs.ForUpstream && l.Wait != jobs.ForResume {
		return
	}
	slot := graph.Slot{Job: e.JobOrRemoved(l.Job), Time: l.Slot}
	var holds []jobs.Hold
	// Any job that left with the upgrade may have been among those that it waited for.
	for _, gate := range e.removedGates() {
		up := upstreamOf(e.before[gate.Name], jobs.Offset{})
		holds = append(holds, slot.Covers(up.Dependency, up.Cadence))
	}
	if name, at, named := format1Blocker(l.Reason, e.now); named && !e.stillNeeds(slot, name, at) {
		up := upstreamOf(e.before[name], jobs.Offset{})
		first := jobs.Hold{Job: name, From: at, Required: at, Cadence: up.Cadence}
		_, first.To = requiredSpan(first)
		// The reason names only the first slot that is not released.
		rest := slot.Covers(jobs.Dependency{Job: name}, up.Cadence)
		rest.From = at
		holds = append(holds, first, rest)
	}
	e.addHolds(l, holds)
}

// stillNeeds reports whether today's config has a slot wait for an upstream slot, under the schedule that it had.
func (e *edit) stillNeeds(slot graph.Slot, job string, at time.Time) bool {
	for _, hold := range e.Graph.Holds(slot) {
		if hold.Job == job && !at.Before(hold.From) && at.Before(hold.To) {
			return e.before[job].Schedule == e.Mark(job).Schedule
		}
	}
	return false
}

// format1Blocker returns the upstream slot that a reason names. now gives the zone.
func format1Blocker(reason locale.Text, now time.Time) (job string, slot time.Time, ok bool) {
	job, text := jobs.WaitedFor(reason)
	date, err := schedule.ParseDate(text, now)
	return job, date.Time, err == nil
}
