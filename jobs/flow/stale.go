package flow

import (
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs"
)

// StaleFinder finds the runs that rest on an upstream result that has since been withdrawn.
// Nothing about that is stored with them, so a run stops being stale once the upstream run
// is released again. A StaleFinder remembers its answers, and serves one request.
type StaleFinder struct {
	view      *View
	withdrawn map[string]time.Time // by job: the oldest slot whose release is withdrawn
	horizons  map[string]time.Time
	upstreams map[string][]jobs.Dependency
	causes    map[jobs.RunID]*Target // nil for a run that is not stale
}

// StaleFinder returns a finder for the runs as they stand now.
func (v *View) StaleFinder() *StaleFinder {
	withdrawn, err := v.history.Withdrawn()
	v.fail(err)
	return &StaleFinder{
		view: v, withdrawn: withdrawn, horizons: map[string]time.Time{},
		upstreams: map[string][]jobs.Dependency{}, causes: map[jobs.RunID]*Target{},
	}
}

// Cause returns the upstream run, at any distance, that makes a run stale, or nil. Only a
// run that is released or under way can be stale.
func (f *StaleFinder) Cause(run jobs.Run) *Target {
	if len(f.withdrawn) == 0 || run.Started.IsZero() || run.State.Done() && !run.Released() {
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
	t := f.view.TargetOf(run)
	if t.Job == nil {
		return nil
	}
	var runs []jobs.Run
	for _, hold := range slices.Concat(f.view.currentHolds(t.Slot), f.view.formerHolds(t.Slot)) {
		if horizon := f.horizon(hold.Job); !horizon.IsZero() && hold.To.After(horizon) {
			runs = append(runs, f.view.runsIn(hold)...)
		}
	}
	return runs
}

// horizon returns the time before which none of a job's runs is withdrawn or stale. It is zero if none is at all.
func (f *StaleFinder) horizon(job string) time.Time {
	if horizon, known := f.horizons[job]; known {
		return horizon
	}
	var oldest time.Time
	looksAhead := false
	seen := map[string]bool{job: true}
	for queue := []string{job}; len(queue) > 0; queue = queue[1:] {
		oldest = earliest(oldest, f.withdrawn[queue[0]])
		for _, dep := range f.upstreamsOf(queue[0]) {
			looksAhead = looksAhead || dep.Offset.Months > 0 || dep.Offset.Days > 0 || dep.Offset.Time > 0
			if !seen[dep.Job] {
				seen[dep.Job] = true
				queue = append(queue, dep.Job)
			}
		}
	}
	switch {
	case oldest.IsZero():
	case looksAhead:
		oldest = time.Unix(0, 0)
	default:
		oldest = jobs.DayStart(oldest, 0)
	}
	f.horizons[job] = oldest
	return oldest
}

func (f *StaleFinder) upstreamsOf(job string) []jobs.Dependency {
	deps, known := f.upstreams[job]
	if known {
		return deps
	}
	mark := f.view.Mark(job)
	for _, up := range mark.After {
		deps = append(deps, up.Dependency)
	}
	for _, former := range mark.Former {
		deps = append(deps, former.Dependency)
	}
	f.upstreams[job] = deps
	return deps
}
