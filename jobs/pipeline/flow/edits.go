package flow

import (
	"maps"
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
)

// briefAbsence is how long a job may be missing from the config and still go on by itself.
const briefAbsence = 24 * time.Hour

// edit is one change of config, with the marks as they were before it.
type edit struct {
	*State
	before map[string]jobs.Mark

	renames  renames
	suspects []*jobs.Job // see removedGates; nil until it is needed
}

// Configure switches to a new config. Attempts under way finish with the old one.
func (s *State) Configure(g *graph.Graph) {
	s.configure(g)
	s.settle()
	s.openSlots()
}

func (s *State) configure(g *graph.Graph) {
	s.Graph, s.now = g, s.now.In(g.Zone)
	e := &edit{State: s, before: map[string]jobs.Mark{}}
	for name, lane := range s.lanes {
		if lane.mark.Job != "" {
			e.before[name] = lane.mark
		}
	}
	for _, job := range g.Jobs() {
		s.reschedule(s.lane(job.Name), job)
	}
	for _, name := range slices.Sorted(maps.Keys(e.before)) {
		if g.Job(name) == nil {
			e.remove(s.lanes[name])
		}
	}
	e.findRenames()
	for _, job := range g.Jobs() {
		e.describe(s.lanes[job.Name], job)
	}
	e.passPausesOn()
	e.carryOver()
	e.restoreReturned()
	e.skipDoneDays()
	e.revisitRuns()
}

// remove notes that a job is not in the config. Its mark, and so its pause, stays for as
// long as there is anything to come back to.
func (e *edit) remove(la *lane) {
	e.slots.remove(la)
	if la.mark.Left.IsZero() {
		la.mark.Left = e.now
		e.marked[la] = true
		return
	}
	if la.mark.Paused != nil || e.now.Sub(la.mark.Left) <= briefAbsence {
		return
	}
	if _, hasRuns := e.Last(la.mark.Job, time.Time{}, time.Time{}); !hasRuns {
		e.change.Unmark = append(e.change.Unmark, la.mark.Job)
		la.mark = jobs.Mark{}
		delete(e.marked, la)
	}
}

// describe brings what a mark says about its job up to date, and keeps the entries of
// `after` that this edit took away.
func (e *edit) describe(la *lane, job *jobs.Job) {
	old, mark := e.before[job.Name], &la.mark
	mark.Kind = job.KindName
	mark.Project = job.Project
	mark.Severity = job.Severity
	mark.Notify = slices.Concat(job.Notify, job.RoutedTo)
	mark.After = make([]jobs.Upstream, len(job.After))
	for i, dep := range job.After {
		mark.After[i] = jobs.Upstream{Dependency: dep, Schedule: e.Mark(dep.Job).Schedule, Cadence: e.Graph.Job(dep.Job).Cadence()}
	}
	mark.Former = e.formerUpstreams(old, job, mark.After)
	if e.Graph.Job(mark.OldName) != nil {
		mark.OldName = "" // the two are different jobs after all
	}
	same := old.OldName == mark.OldName && old.Kind == mark.Kind && old.Project == mark.Project && old.Severity == mark.Severity &&
		slices.Equal(old.Notify, mark.Notify) && slices.Equal(old.After, mark.After) && slices.Equal(old.Former, mark.Former)
	if !same {
		e.marked[la] = true
	}
}

// formerUpstreams returns the upstream jobs that a job had before, under this name or perhaps
// another, and whose runs are still stored.
func (e *edit) formerUpstreams(old jobs.Mark, job *jobs.Job, current []jobs.Upstream) []jobs.FormerUpstream {
	inherited := e.renames.inheritance(job)
	formers := slices.DeleteFunc(union(old.Former, inherited.Former), func(f jobs.FormerUpstream) bool {
		_, hasRuns := e.Last(f.Job, time.Time{}, f.Until)
		return !hasRuns
	})
	had := slices.Concat(old.After, inherited.After)
	if old.Kind == "" {
		had = append(had, e.guessUpstreams(old, job)...)
	}
	if slices.Equal(had, current) {
		return formers
	}
	kept := make(map[jobs.Upstream]bool, len(current))
	for _, up := range current {
		kept[up] = true
	}
	for _, up := range had {
		if kept[up] {
			continue
		}
		newest, hasRuns := e.Last(up.Job, time.Time{}, time.Time{})
		if !hasRuns {
			continue
		}
		former := jobs.FormerUpstream{Dependency: up.Dependency, Cadence: up.Cadence, Until: newest.Slot.Add(time.Second), Next: e.before[up.Job].Next}
		formers = slices.DeleteFunc(formers, func(f jobs.FormerUpstream) bool { return f.Dependency == up.Dependency && f.Cadence == up.Cadence })
		formers = append(formers, former)
	}
	return formers
}

// restoreReturned deals with the jobs that are back in the config. After a brief absence
// a job goes on as after a downtime. Otherwise its slots are reported as missed, and a person decides.
func (e *edit) restoreReturned() {
	var missed []*lane
	for _, job := range e.Graph.Jobs() {
		la := e.lanes[job.Name]
		left, interrupted := la.mark.Left, la.mark.Interrupted
		if left.IsZero() {
			continue
		}
		mayRepeat := la.mark.Replaced && job.Kind.Traits().Effects
		la.mark.Left, la.mark.Interrupted = time.Time{}, nil
		la.mark.Replaced = false
		e.marked[la] = true
		if e.now.Sub(left) <= briefAbsence && !mayRepeat {
			e.resume(interrupted)
		} else if !la.mark.Next.IsZero() && !la.mark.Next.After(e.now) {
			missed = append(missed, la)
		}
	}
	e.open(missed, 0, whileRemoved)
}

// resume puts back to waiting the attempts that their job's removal interrupted, unless someone has decided about them.
func (e *edit) resume(interrupted []jobs.Ref) {
	for _, ref := range interrupted {
		run, found := e.Run(ref.ID)
		if !found || run.Ref() != ref || !run.Unresolved() {
			continue
		}
		l := e.hold(run)
		e.again(l)
		l.Asked, l.Causes = run.Asked, run.Causes
		l.Doubtful = run.Doubtful
		if run.Asked == nil && run.Slot.After(e.now) {
			l.Timers.Wake = run.Slot
		}
		e.emit(jobs.EventRerun, l.Run, nil)
	}
}

// revisitRuns has every open run looked at again under the new config.
func (e *edit) revisitRuns() {
	var ofRemoved, others []*live
	for _, l := range slices.SortedFunc(maps.Values(e.runs), byID) {
		e.unready(l) // its rank may change
		l.unmet, l.recorded = nil, false
		if mark := e.before[l.Job]; mark.Job != "" && mark.Kind == "" {
			e.keepFormat1Holds(l)
		}
		if due := e.dueAt(l.Run); !due.Equal(l.Timers.Due) {
			l.Timers.Due = due
			e.dirty[l] = true
		}
		if e.Graph.Job(l.Job) == nil {
			ofRemoved = append(ofRemoved, l)
		} else {
			others = append(others, l)
		}
	}
	// The runs of removed jobs end first, so that those below them are reported as held.
	e.unsettled = slices.Concat(ofRemoved, others, e.unsettled)
}

// interruptRemoved ends an attempt that cannot start because its job has left the config.
func (s *State) interruptRemoved(l *live) {
	s.noteInterrupted(l)
	s.conclude(l, jobs.Interrupted, locale.Textf(
		"the job was removed from the config; if it was renamed, run this date under its new name",
		"该任务已从配置中移除；如果只是改了名，请用新名称运行该日期"))
}

// noteInterrupted lets an attempt of a removed job wait again if the job comes back.
func (s *State) noteInterrupted(l *live) {
	l.Missed = !l.StartedBefore
	if la := l.lane; l.Backfill == 0 && la.mark.Job != "" {
		la.mark.Interrupted = append(la.mark.Interrupted, l.Ref())
		s.marked[la] = true
	}
}
