package flow

import (
	"cmp"
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

// JobOrRemoved returns the job of this name. For one that has left the config it returns
// what is remembered of it, which is enough to show its runs and to decide about them.
func (v *View) JobOrRemoved(name string) *jobs.Job {
	if job := v.Graph.Job(name); job != nil {
		return job
	}
	mark := v.Mark(name)
	if mark.Project == "" {
		last, _ := v.Last(name, time.Time{}, time.Time{})
		mark.Project = last.Project
	}
	job := jobs.RemovedJob(name, cmp.Or(mark.Project, "default"))
	job.Severity = cmp.Or(mark.Severity, job.Severity)
	job.Notify = mark.Notify
	return job
}

// Subject is TargetOf, but pairs a run whose job has left the config with what is
// remembered of that job, in the project that the run had.
func (v *View) Subject(run jobs.Run) Target {
	job := v.JobOrRemoved(run.Job)
	if job.Removed && run.Project != "" {
		job.Project = run.Project
	}
	return Target{graph.Slot{Job: job, Time: run.Slot}, &run}
}

// holdsOf returns the holds that the config gives a run's slot. For a removed job they come
// from the schedule and `after` that it had last.
func (v *View) holdsOf(run jobs.Run) []jobs.Hold {
	slot := v.Subject(run).Slot
	if !slot.Job.Removed {
		return slices.Concat(v.currentHolds(slot), v.formerHolds(slot))
	}
	mark := v.Mark(run.Job)
	if cron, _, ok := schedule.ParseIdentity(mark.Schedule, v.Graph.Zone); ok {
		slot.Job.Schedule = cron
	}
	holds := v.formerHolds(slot)
	for _, up := range mark.After {
		holds = append(holds, slot.Covers(up.Dependency, up.Cadence))
	}
	return holds
}
