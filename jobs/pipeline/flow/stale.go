package flow

import (
	"cmp"
	"time"

	"github.com/sluicebot/sluice/jobs"
)

// StaleFinder finds the runs that rest on an upstream result that has since been withdrawn.
// Nothing about that is stored with them, so a run stops being stale once the upstream run
// is released again. A StaleFinder remembers its answers, and serves one request.
type StaleFinder struct {
	view    *View
	suspect map[string]*suspectDays
	causes  map[jobs.RunID]*Target // nil for a run that is not stale
}

// StaleFinder returns a finder for the runs as they stand now.
func (v *View) StaleFinder() *StaleFinder {
	return &StaleFinder{view: v, suspect: v.findSuspectDays(), causes: map[jobs.RunID]*Target{}}
}

// Scanner visits the runs that a query picks.
type Scanner interface {
	Scan(jobs.Query, func(jobs.Brief) bool) error
}

// Passed returns the runs that passed and are stale, among the query's runs of the jobs that keep picks.
func (f *StaleFinder) Passed(store Scanner, q jobs.Query, keep func(*jobs.Job) bool) (map[jobs.RunID]bool, error) {
	if len(f.suspect) == 0 {
		return nil, f.view.Err()
	}
	var suspects []jobs.RunID
	q.States = []jobs.State{jobs.Passed}
	err := store.Scan(q, func(b jobs.Brief) bool {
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

// Cause returns the upstream run, at any distance, that makes a run stale, or nil. Only a
// run that is released or under way can be stale.
func (f *StaleFinder) Cause(run jobs.Run) *Target {
	if !f.suspect[run.Job].includes(run.Slot) || run.Started.IsZero() || run.State.Done() && !run.Released() {
		return nil
	}
	if cause, known := f.causes[run.ID]; known {
		return cause
	}
	// Breadth first, since a job that waits for its own last slot makes a very long chain.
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

// upstreamRuns returns the runs that a run waited for, less those that no withdrawal can have reached.
func (f *StaleFinder) upstreamRuns(run jobs.Run) []jobs.Run {
	var runs []jobs.Run
	for _, hold := range f.view.holdsOf(run) {
		if horizon := f.horizon(hold.Job); !horizon.IsZero() && hold.To.After(horizon) {
			runs = append(runs, f.view.runsIn(hold)...)
		}
	}
	return runs
}

// horizon returns the time before which none of a job's runs is withdrawn or stale. It is zero if none is at all.
func (f *StaleFinder) horizon(job string) time.Time {
	if days := f.suspect[job]; days != nil {
		return days.first
	}
	return time.Time{}
}
