package view

import (
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
)

func (v *Runs) staleFinder() *flow.StaleFinder {
	if v.stale == nil {
		v.stale = v.Flow.StaleFinder()
	}
	return v.stale
}

// StaleCause returns the upstream run that makes a run stale, or nil. The viewer may not be allowed to view it.
func (v *Runs) StaleCause(run jobs.Run) *flow.Target { return v.staleFinder().Cause(run) }

// scanWithStale visits the runs that match a query and whose jobs keep accepts, with Stale filled in.
func (v *Runs) scanWithStale(q jobs.Query, keep func(*jobs.Job) bool, visit func(*jobs.Job, jobs.RunSummary)) error {
	stale, err := v.staleFinder().Passed(v.store, q, keep)
	if err != nil {
		return err
	}
	return v.store.Scan(q, func(b jobs.RunSummary) bool {
		if job := v.Graph.Job(b.Job); job != nil && keep(job) {
			b.Stale = stale[b.Ref.ID]
			visit(job, b)
		}
		return true
	})
}
