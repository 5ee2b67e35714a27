package flow

import (
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/rename"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

// gateLookback limits the search for unreleased runs of an upstream job that may have been renamed.
const gateLookback = 62 * 24 * time.Hour

// formerUpstreams returns the upstream jobs that a job had earlier, under this name or perhaps
// another, and whose runs are still stored.
func (e *edit) formerUpstreams(old jobs.JobState, job *jobs.Job, current []jobs.Upstream) []jobs.FormerUpstream {
	guess := e.guesses[job.Name]
	formers := slices.DeleteFunc(rename.Union(old.Former, guess.Former), func(f jobs.FormerUpstream) bool {
		return !e.view.hasRun(f.Job, time.Time{}, f.Until)
	})
	previous := slices.Concat(old.After, guess.After)
	if old.Kind == "" {
		previous = append(previous, e.guessUpstreams(old, job)...)
	}
	if slices.Equal(previous, current) {
		return formers
	}
	kept := make(map[jobs.Upstream]bool, len(current))
	for _, up := range current {
		kept[up] = true
	}
	for _, up := range previous {
		if kept[up] {
			continue
		}
		newest, hasRuns := e.view.Last(up.Job, time.Time{}, time.Time{})
		if !hasRuns {
			continue
		}
		former := jobs.FormerUpstream{Dependency: up.Dependency, Cadence: up.Cadence, Until: newest.Slot.Add(time.Second), Next: e.before[up.Job].Next}
		formers = slices.DeleteFunc(formers, func(f jobs.FormerUpstream) bool { return f.Dependency == up.Dependency && f.Cadence == up.Cadence })
		formers = append(formers, former)
	}
	return formers
}

// guessUpstreams returns what a job may have waited for earlier, when its state does not say: the
// job is new, perhaps by a rename, or its state is from store format 1. A wrong guess only costs an
// approval, while a missing guess would let bad data through.
func (e *edit) guessUpstreams(old jobs.JobState, job *jobs.Job) []jobs.Upstream {
	var guessed []jobs.Upstream
	for _, dep := range job.After {
		if before, known := e.before[dep.Job]; known && before.RemovedAt.IsZero() {
			if old.Job != "" {
				guessed = append(guessed, asUpstream(before, dep.Offset))
			}
			continue
		}
		// The upstream job is new too, so it may be a removed job under another name.
		up := e.configured(dep.Job)
		for _, removed := range e.gates() {
			state := e.before[removed.Name]
			if removed.Project == up.Project && (state.Kind == "" || state.Kind == up.KindName) {
				guessed = append(guessed, asUpstream(state, dep.Offset))
			}
		}
	}
	return guessed
}

func asUpstream(state jobs.JobState, offset jobs.Offset) jobs.Upstream {
	dep := jobs.Dependency{Job: state.Job, Offset: offset}
	return jobs.Upstream{Dependency: dep, Schedule: state.Schedule, Cadence: schedule.CadenceOf(state.Schedule)}
}

// findRemovedGates returns the removed jobs that have recent unreleased runs, and that another job
// may have been waiting for.
func (e *edit) findRemovedGates() []*jobs.Job {
	waitedFor := map[string]bool{}
	for _, state := range e.before {
		for _, up := range state.After {
			waitedFor[up.Job] = true
		}
	}
	var gates []*jobs.Job
	for _, name := range e.removed {
		if (waitedFor[name] || e.before[name].Kind == "") && e.hasUnreleasedRuns(name) {
			gates = append(gates, e.view.JobOrRemoved(name))
		}
	}
	return gates
}

func (e *edit) hasUnreleasedRuns(job string) bool {
	if slices.ContainsFunc(e.job(job).runs, func(r *liveRun) bool { return !r.Released() }) {
		return true
	}
	var notPassed []jobs.RunID
	query := jobs.Query{Job: job, From: e.now.Add(-gateLookback), States: []jobs.State{jobs.NotPassed, jobs.Failed, jobs.Interrupted}}
	e.view.fail(e.store.Scan(query, func(b jobs.RunSummary) bool {
		notPassed = append(notPassed, b.Ref.ID)
		return b.Decided // the index does not distinguish an approval from a rejection
	}))
	return slices.ContainsFunc(notPassed, func(id jobs.RunID) bool {
		run, found := e.view.Run(id)
		return found && !run.Released()
	})
}
