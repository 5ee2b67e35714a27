package flow

import (
	"maps"
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs"
)

// A config does not say that a job was renamed: one name goes and another comes. What is
// guessed from that may hold work back, and never releases any.

// renameLookback bounds the search for the unreleased runs of a job that may have been renamed.
const renameLookback = 62 * 24 * time.Hour

// role is what stays the same when a job is renamed.
type role struct{ kind, project string }

// likeness is a role with a schedule.
type likeness struct {
	role
	schedule string
}

func likenessOf(mark jobs.Mark) likeness {
	return likeness{role{mark.Kind, mark.Project}, mark.Schedule}
}

// followRenames notes which missing jobs may go on under a new name, and passes a pause on to that name.
func (e *edit) followRenames() {
	roles := map[role]bool{}
	came, went := map[likeness][]*lane{}, map[likeness][]*lane{}
	for _, job := range e.Graph.Jobs() {
		if old := e.before[job.Name]; old.Job == "" || !old.Left.IsZero() {
			la := e.lanes[job.Name]
			like := likenessOf(la.mark)
			roles[like.role] = true
			came[like] = append(came[like], la)
		}
	}
	var paused []*lane
	for _, name := range slices.Sorted(maps.Keys(e.before)) {
		la := e.lanes[name]
		if la.mark.Left.IsZero() || e.Graph.Job(name) != nil {
			continue
		}
		like := likenessOf(la.mark)
		if roles[like.role] || la.mark.Kind == "" && len(roles) > 0 {
			la.mark.Replaced = true
			e.marked[la] = true
		}
		if e.before[name].Left.IsZero() {
			went[like] = append(went[like], la)
			if la.mark.Paused != nil {
				paused = append(paused, la)
			}
		}
	}
	for _, old := range paused {
		if like := likenessOf(old.mark); len(went[like]) == 1 && len(came[like]) == 1 {
			e.passPauseOn(old, came[like][0])
		}
	}
}

func (e *edit) passPauseOn(from, to *lane) {
	if to.mark.Paused != nil {
		return
	}
	to.mark.Paused = from.mark.Paused
	e.marked[to] = true
	e.Emit(jobs.Event{Kind: jobs.EventNotice, Job: to.mark.Job, Text: jobs.Textf(
		"%[1]s is paused, because it seems to be the paused job %[2]s under a new name. To let it run: resume %[1]s",
		"%[1]s 可能由已暂停的任务 %[2]s 改名而来，因此保持暂停。如需运行请输入：resume %[1]s", to.mark.Job, from.mark.Job)})
}

// guessUpstreams returns what a job may have waited for before, when no mark says: it
// is new, perhaps by a rename, or its mark is from format 1. A wrong guess costs an
// approval, and a missing one would let bad data through.
func (e *edit) guessUpstreams(old jobs.Mark, job *jobs.Job) []jobs.Upstream {
	var guessed []jobs.Upstream
	for _, dep := range job.After {
		if before, known := e.before[dep.Job]; known && before.Left.IsZero() {
			if old.Job != "" {
				guessed = append(guessed, upstreamOf(before, dep.Offset))
			}
			continue
		}
		// The upstream job is new too, and may be a removed gate under another name.
		up := e.Graph.Job(dep.Job)
		for _, gate := range e.removedGates() {
			mark := e.before[gate.Name]
			if gate.Project == up.Project && (mark.Kind == "" || mark.Kind == up.KindName) {
				guessed = append(guessed, upstreamOf(mark, dep.Offset))
			}
		}
	}
	return guessed
}

// removedGates returns the jobs that are not in the config, have recent runs that did
// not pass, and had a job waiting for them as far as is known.
func (e *edit) removedGates() []*jobs.Job {
	if e.suspects != nil {
		return e.suspects
	}
	e.suspects = []*jobs.Job{}
	waitedFor := map[string]bool{}
	for _, mark := range e.before {
		for _, up := range mark.After {
			waitedFor[up.Job] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(e.before)) {
		if e.Graph.Job(name) == nil && (waitedFor[name] || e.before[name].Kind == "") && e.hasUnpassedRuns(name) {
			e.suspects = append(e.suspects, e.JobOrRemoved(name))
		}
	}
	return e.suspects
}

func (e *edit) hasUnpassedRuns(job string) bool {
	found := slices.ContainsFunc(e.lane(job).runs, func(l *live) bool { return !l.Released() })
	query := jobs.Query{Job: job, From: e.now.Add(-renameLookback), States: []jobs.State{jobs.NotPassed, jobs.Failed, jobs.Interrupted}}
	e.fail(e.store.Scan(query, func(jobs.Brief) bool {
		found = true
		return false
	}))
	return found
}
