package flow

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// A config does not say that a job was renamed: one name goes and another comes. What is
// guessed from that never starts a side effect, and never sets a verdict aside.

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

// position is a likeness with the names of the upstream jobs.
type position struct {
	likeness
	upstreams string
}

func positionOf(like likeness, after []jobs.Dependency) position {
	names := make([]string, len(after))
	for i, dep := range after {
		names[i] = dep.Job
	}
	slices.Sort(names)
	return position{like, strings.Join(names, " ")}
}

// renames is what an edit suggests about the earlier names of the jobs that it adds.
type renames struct {
	added map[string]likeness
	// sole has the mark under its old name of each job that was alone of its likeness to
	// come, while just one went.
	sole map[string]jobs.Mark
	// pooled has the upstream jobs, present and former, of all the jobs that went from a position.
	pooled map[position]jobs.Mark
	// paused has, for each added job that may be a paused one, that job's mark.
	paused map[string]jobs.Mark
	// hadToday has the added jobs that may have a run of today under another name.
	hadToday map[string]bool
}

// inheritance returns a mark with the upstream jobs that a job may have had under another name.
func (r renames) inheritance(job *jobs.Job) jobs.Mark {
	like, added := r.added[job.Name]
	if old, found := r.sole[job.Name]; found || !added {
		return old
	}
	return r.pooled[positionOf(like, job.After)]
}

// findRenames matches the jobs that an edit adds with those that are missing.
func (e *edit) findRenames() {
	e.renames = renames{
		added: map[string]likeness{}, sole: map[string]jobs.Mark{},
		pooled: map[position]jobs.Mark{}, paused: map[string]jobs.Mark{}, hadToday: map[string]bool{},
	}
	came := map[likeness][]string{}
	roles := map[role]bool{}
	for _, job := range e.Graph.Jobs() {
		if old := e.before[job.Name]; old.Job == "" || !old.Left.IsZero() {
			like := likeness{role{job.KindName, job.Project}, e.Mark(job.Name).Schedule}
			e.renames.added[job.Name] = like
			came[like] = append(came[like], job.Name)
			roles[like.role] = true
		}
	}
	went := e.recentlyRemoved()
	for like, marks := range went {
		e.renames.match(marks, came[like])
	}
	e.matchMovedDailyJobs(went, came)
	e.findHadToday(went, came)
	e.markReplaced(roles)
}

// match notes that the jobs that came may be those that went.
func (r renames) match(went []jobs.Mark, came []string) {
	if len(went) == 1 && len(came) == 1 {
		r.sole[came[0]] = went[0]
	} else if len(came) > 0 {
		r.pool(went)
	}
	if i := slices.IndexFunc(went, func(mark jobs.Mark) bool { return mark.Paused != nil }); i >= 0 {
		for _, name := range came {
			r.paused[name] = went[i]
		}
	}
}

// matchMovedDailyJobs finds the daily jobs whose times this edit changed together with their names.
func (e *edit) matchMovedDailyJobs(went map[likeness][]jobs.Mark, came map[likeness][]string) {
	wentDaily, cameDaily := map[role][]jobs.Mark{}, map[role][]string{}
	for like, marks := range went {
		justRemoved := marks[0].Left.IsZero()
		if len(came[like]) == 0 && justRemoved && wasDaily(marks[0]) {
			wentDaily[like.role] = append(wentDaily[like.role], marks...)
		}
	}
	for like, names := range came {
		if len(went[like]) == 0 && e.Graph.Job(names[0]).Daily() {
			cameDaily[like.role] = append(cameDaily[like.role], names...)
		}
	}
	for shared, marks := range wentDaily {
		slices.SortFunc(marks, func(a, b jobs.Mark) int { return strings.Compare(a.Job, b.Job) })
		e.renames.match(marks, cameDaily[shared])
	}
}

func wasDaily(mark jobs.Mark) bool { return upstreamOf(mark, jobs.Offset{}).Cadence == jobs.Daily }

// recentlyRemoved returns the marks of the jobs that this edit removes. For a likeness that has
// none, it returns those that were removed shortly before, since a rename can take two edits.
func (e *edit) recentlyRemoved() map[likeness][]jobs.Mark {
	now, earlier := map[likeness][]jobs.Mark{}, map[likeness][]jobs.Mark{}
	for _, name := range slices.Sorted(maps.Keys(e.before)) {
		mark := e.before[name]
		like := likenessOf(mark)
		switch {
		case e.Graph.Job(name) != nil:
		case mark.Left.IsZero():
			now[like] = append(now[like], mark)
		case !mark.Replaced && e.now.Sub(mark.Left) <= briefAbsence:
			earlier[like] = append(earlier[like], mark)
		}
	}
	maps.Copy(earlier, now)
	return earlier
}

func (r renames) pool(marks []jobs.Mark) {
	for _, mark := range marks {
		after := make([]jobs.Dependency, len(mark.After))
		for i, up := range mark.After {
			after[i] = up.Dependency
		}
		at := positionOf(likenessOf(mark), after)
		r.pooled[at] = jobs.Mark{After: union(r.pooled[at].After, mark.After), Former: union(r.pooled[at].Former, mark.Former)}
	}
}

// union returns a new slice with all of first, and then what only second has.
func union[T comparable](first, second []T) []T {
	all := slices.Clone(first)
	for _, item := range second {
		if !slices.Contains(first, item) {
			all = append(all, item)
		}
	}
	return all
}

// markReplaced notes the missing jobs whose work an added job of one of these roles may do.
func (e *edit) markReplaced(added map[role]bool) {
	if len(added) == 0 {
		return
	}
	for name := range e.before {
		la := e.lanes[name]
		missing := e.Graph.Job(name) == nil && !la.mark.Left.IsZero()
		if missing && !la.mark.Replaced && (added[likenessOf(la.mark).role] || la.mark.Kind == "") {
			la.mark.Replaced = true
			e.marked[la] = true
		}
	}
}

// passPausesOn pauses the jobs that may be paused jobs under new names. A wrong guess costs
// a `resume`, and a missing one would start what a person has stopped.
func (e *edit) passPausesOn() {
	for _, name := range slices.Sorted(maps.Keys(e.renames.paused)) {
		old, la := e.renames.paused[name], e.lanes[name]
		if la.mark.Paused != nil {
			continue
		}
		la.mark.Paused = old.Paused
		e.marked[la] = true
		e.emitNotice(name, locale.Textf(
			"%[1]s is paused, because it may be the paused job %[2]s under a new name. To let it run: resume %[1]s",
			"%[1]s 可能由已暂停的任务 %[2]s 改名而来，因此保持暂停。如需运行请输入：resume %[1]s", name, old.Job))
	}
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

// removedGates returns the jobs that are not in the config, have recent runs that are
// not released, and had a job waiting for them as far as is known.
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
		if e.Graph.Job(name) == nil && (waitedFor[name] || e.before[name].Kind == "") && e.hasUnreleasedRuns(name) {
			e.suspects = append(e.suspects, e.JobOrRemoved(name))
		}
	}
	return e.suspects
}

func (e *edit) hasUnreleasedRuns(job string) bool {
	if slices.ContainsFunc(e.lane(job).runs, func(l *live) bool { return !l.Released() }) {
		return true
	}
	var endedBadly []jobs.RunID
	query := jobs.Query{Job: job, From: e.now.Add(-renameLookback), States: []jobs.State{jobs.NotPassed, jobs.Failed, jobs.Interrupted}}
	e.fail(e.store.Scan(query, func(b jobs.Brief) bool {
		endedBadly = append(endedBadly, b.Ref.ID)
		return b.Decided // the index does not tell an approval from a rejection
	}))
	return slices.ContainsFunc(endedBadly, func(id jobs.RunID) bool {
		run, found := e.Run(id)
		return found && !run.Released()
	})
}
