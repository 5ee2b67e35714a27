package flow

import (
	"cmp"

	"github.com/sluicebot/sluice/jobs"
)

// StaleFinder finds the runs that used an upstream result that has since been withdrawn. Staleness
// is not stored, so a run stops being stale as soon as the upstream run is released again.
// A StaleFinder caches its answers, so it serves only one request.
type StaleFinder struct {
	view    *View
	suspect map[string]*suspectDays
	causes  map[jobs.RunID]*Target // nil for a run that is not stale
}

// StaleFinder returns a finder for the current state of the runs.
func (v *View) StaleFinder() *StaleFinder {
	return &StaleFinder{view: v, suspect: findSuspectDays(v), causes: map[jobs.RunID]*Target{}}
}

// Scanner visits the runs that match a query.
type Scanner interface {
	Scan(jobs.Query, func(jobs.RunSummary) bool) error
}

// Passed returns the runs that match a query, passed and are stale. It looks only at the jobs for
// which keep returns true.
func (f *StaleFinder) Passed(store Scanner, q jobs.Query, keep func(*jobs.Job) bool) (map[jobs.RunID]bool, error) {
	if len(f.suspect) == 0 {
		return nil, f.view.Err()
	}
	var suspects []jobs.RunID
	q.States = []jobs.State{jobs.Passed}
	err := store.Scan(q, func(b jobs.RunSummary) bool {
		if job := f.view.Graph.Job(b.Job); job != nil && f.suspect[b.Job].includes(b.Slot) && keep(job) {
			suspects = append(suspects, b.Ref.ID)
		}
		return true
	})
	stale := map[jobs.RunID]bool{}
	for _, id := range suspects {
		if run, found := f.view.Run(id); found && f.Cause(run) != nil {
			stale[id] = true
		}
	}
	return stale, cmp.Or(err, f.view.Err())
}

// Cause returns the upstream run, at any distance, that makes a run stale, or nil. Only a run that
// is released or in progress can be stale.
func (f *StaleFinder) Cause(run jobs.Run) *Target {
	if !f.suspect[run.Job].includes(run.Slot) || run.Started.IsZero() || run.State.Done() && !run.Released() {
		return nil
	}
	if cause, known := f.causes[run.ID]; known {
		return cause
	}
	// This does not recurse, because a job that waits for its own previous slot has a very long chain.
	reachedFrom := map[jobs.RunID]jobs.RunID{run.ID: 0}
	for queue := []jobs.Run{run}; len(queue) > 0; queue = queue[1:] {
		for _, up := range f.upstreamRuns(queue[0]) {
			cause, known := f.causes[up.ID]
			if up.Withdrawn && !up.Released() {
				cause = new(f.view.Subject(up))
			}
			if cause != nil {
				for id := queue[0].ID; id != 0; id = reachedFrom[id] {
					f.causes[id] = cause
				}
				return cause
			}
			if _, reached := reachedFrom[up.ID]; !reached && !known && up.Released() && !up.Started.IsZero() {
				reachedFrom[up.ID] = queue[0].ID
				queue = append(queue, up)
			}
		}
	}
	for id := range reachedFrom {
		f.causes[id] = nil
	}
	return nil
}

// upstreamRuns returns the runs that a run waited for, except those that cannot be withdrawn or stale.
func (f *StaleFinder) upstreamRuns(run jobs.Run) []jobs.Run {
	var runs []jobs.Run
	for _, hold := range f.view.holds().of(f.view.Subject(run).Slot) {
		if days := f.suspect[hold.Job]; days != nil && hold.To.After(days.first) {
			runs = append(runs, f.view.holds().runsIn(hold)...)
		}
	}
	return runs
}
