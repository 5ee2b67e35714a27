package rename

import (
	"maps"
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
)

// recentlyRemoved returns the jobs that this edit removes. If it removes none with some signature,
// the result has the ones that an earlier edit removed within the Window, and that have not yet
// come back under a new name.
func recentlyRemoved(before map[string]jobs.JobState, g *graph.Graph, now time.Time) map[signature][]jobs.JobState {
	hasNewName := map[string]bool{}
	for _, state := range before {
		hasNewName[state.OldName] = true
	}
	removedNow := map[signature][]jobs.JobState{}
	removed := map[signature][]jobs.JobState{}
	for _, name := range slices.Sorted(maps.Keys(before)) {
		state := before[name]
		key := signatureOf(state)
		switch {
		case g.Job(name) != nil:
		case state.RemovedAt.IsZero():
			removedNow[key] = append(removedNow[key], state)
		case now.Sub(state.RemovedAt) <= Window && (!state.Replaced || !hasNewName[name]):
			removed[key] = append(removed[key], state)
		}
	}
	// Jobs that were renamed together have no OldName. They are all back once as many jobs with
	// their signature have been added.
	addedSince := map[signature]int{}
	for _, state := range before {
		key := signatureOf(state)
		mayReplace := func(old jobs.JobState) bool { return old.Replaced && !state.Since.Before(old.RemovedAt) }
		if state.OldName == "" && state.RemovedAt.IsZero() && slices.ContainsFunc(removed[key], mayReplace) {
			addedSince[key]++
		}
	}
	maps.DeleteFunc(removed, func(key signature, states []jobs.JobState) bool { return addedSince[key] >= len(states) })
	maps.Copy(removed, removedNow)
	return removed
}
