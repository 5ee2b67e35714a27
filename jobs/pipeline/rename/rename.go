// Package rename guesses which of the jobs that a config edit adds are removed jobs under new names.
// A config never says that a job was renamed: one name is removed and another is added.
package rename

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

// Window is how long after a job's removal an added job may still be taken for it, since a rename
// can take two edits. A job that returns within this time under its own name continues by itself.
const Window = 24 * time.Hour

// Guess describes the removed jobs that an added job may be.
type Guess struct {
	// Only is the removed job, if exactly one job was removed and one like it was added.
	Only *jobs.JobState
	// Paused is one of the removed jobs that was paused, or nil.
	Paused *jobs.JobState
	// After and Former are the upstream jobs that the job may have had under its old name.
	After  []jobs.Upstream
	Former []jobs.FormerUpstream
	// HasRunToday means that one of the removed jobs was daily and has a run for today.
	HasRunToday bool
}

// Role is what always stays the same when a job is renamed.
type Role struct{ Kind, Project string }

// signature is what usually stays the same.
type signature struct {
	Role
	schedule string
}

func signatureOf(state jobs.JobState) signature {
	return signature{Role{state.Kind, state.Project}, state.Schedule}
}

// group holds removed jobs, and the added jobs that may be the same ones.
type group struct {
	removed []jobs.JobState
	added   []*jobs.Job
}

type groups[K comparable] map[K]*group

func (gs groups[K]) of(key K) *group {
	if gs[key] == nil {
		gs[key] = &group{}
	}
	return gs[key]
}

// Find returns a Guess, which may be empty, for every job that a config adds or brings back.
// before holds the state of each job before the edit.
func Find(before map[string]jobs.JobState, g *graph.Graph, now time.Time, hasRunToday func(job string) bool) map[string]Guess {
	guesses := map[string]Guess{}
	for _, job := range g.Jobs() {
		if old, known := before[job.Name]; !known || !old.RemovedAt.IsZero() {
			guesses[job.Name] = Guess{}
		}
	}
	removed := recentlyRemoved(before, g, now)
	if len(guesses) == 0 || len(removed) == 0 {
		return guesses
	}
	alike := groups[signature]{}
	for _, job := range g.Jobs() {
		if _, added := guesses[job.Name]; added {
			same := alike.of(signature{Role{job.KindName, job.Project}, graph.ScheduleIdentity(job)})
			same.added = append(same.added, job)
		}
	}
	for key, states := range removed {
		alike.of(key).removed = states
	}

	today := jobs.DayStart(now, 0)
	ranToday := func(state jobs.JobState) bool { return hasRunToday(state.Job) || state.Skips(today) }
	// A daily job may change its time together with its name. The daily jobs that found no match
	// with their own schedule are matched by role.
	moved := groups[Role]{}
	doneToday := map[signature]bool{}
	unmatchedDoneToday := map[Role]bool{}
	for key, same := range alike {
		same.match(guesses)
		if schedule.CadenceOf(key.schedule) != jobs.Daily {
			continue
		}
		doneToday[key] = slices.ContainsFunc(same.removed, ranToday)
		unmatched := moved.of(key.Role)
		if len(same.added) > len(same.removed) {
			unmatched.added = append(unmatched.added, same.added...)
		} else if len(same.added) < len(same.removed) {
			unmatchedDoneToday[key.Role] = unmatchedDoneToday[key.Role] || doneToday[key]
			if removedByThisEdit := same.removed[0].RemovedAt.IsZero(); removedByThisEdit {
				unmatched.removed = append(unmatched.removed, same.removed...)
			}
		}
	}
	for _, unmatched := range moved {
		slices.SortFunc(unmatched.removed, func(a, b jobs.JobState) int { return strings.Compare(a.Job, b.Job) })
		unmatched.match(guesses)
	}
	for key, same := range alike {
		if !doneToday[key] && (!unmatchedDoneToday[key.Role] || len(moved.of(key.Role).added) == 0) {
			continue
		}
		for _, job := range same.added {
			// A job that returns has its own history, unless another job stood in for it.
			if old, returned := before[job.Name]; !returned || old.Replaced {
				guess := guesses[job.Name]
				guess.HasRunToday = true
				guesses[job.Name] = guess
			}
		}
	}
	return guesses
}

// match gives each added job what it inherits from the removed jobs. If there are several of either,
// a job inherits the upstream jobs only of those that had the same names in `after`.
func (g *group) match(guesses map[string]Guess) {
	if len(g.added) == 0 || len(g.removed) == 0 {
		return
	}
	var paused *jobs.JobState
	byUpstreams := map[string]Guess{}
	for i, state := range g.removed {
		if paused == nil && state.Paused != nil {
			paused = &g.removed[i]
		}
		key := upstreamNames(state.After, func(up jobs.Upstream) string { return up.Job })
		byUpstreams[key] = byUpstreams[key].with(state.After, state.Former)
	}
	for _, job := range g.added {
		guess := guesses[job.Name]
		guess.Paused = cmp.Or(guess.Paused, paused)
		inherited := byUpstreams[upstreamNames(job.After, func(dep jobs.Dependency) string { return dep.Job })]
		if len(g.added) == 1 && len(g.removed) == 1 {
			guess.Only = &g.removed[0]
			inherited = Guess{After: guess.Only.After, Former: guess.Only.Former}
		}
		guesses[job.Name] = guess.with(inherited.After, inherited.Former)
	}
}

func (g Guess) with(after []jobs.Upstream, former []jobs.FormerUpstream) Guess {
	g.After = Union(g.After, after)
	g.Former = Union(g.Former, former)
	return g
}

func upstreamNames[T any](after []T, name func(T) string) string {
	names := make([]string, len(after))
	for i, entry := range after {
		names[i] = name(entry)
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

// Union returns a new slice with all items of first, followed by the items that only second has.
func Union[T comparable](first, second []T) []T {
	all := slices.Clone(first)
	for _, item := range second {
		if !slices.Contains(first, item) {
			all = append(all, item)
		}
	}
	return all
}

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
