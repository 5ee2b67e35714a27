package flow

import (
	"cmp"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/graph"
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
