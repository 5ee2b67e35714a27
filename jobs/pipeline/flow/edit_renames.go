package flow

import (
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
	"github.com/sluicebot/sluice/jobs/pipeline/rename"
)

// This file acts on the guesses of package rename. Because a guess can be wrong, it never starts a
// side effect and never overrides a result.

func (e *edit) hasRunToday(job string) bool {
	today := jobs.DayStart(e.now, 0)
	return e.view.hasRun(job, today, jobs.DayStart(today, 1))
}

// markReplaced flags the removed jobs whose work an added job may be doing, because it has the same
// kind and project.
func (e *edit) markReplaced() {
	added := map[rename.Role]bool{}
	for name := range e.guesses {
		job := e.configured(name)
		added[rename.Role{Kind: job.KindName, Project: job.Project}] = true
	}
	for _, name := range e.removed {
		j := e.jobs[name]
		mayBeReplaced := added[rename.Role{Kind: j.state.Kind, Project: j.state.Project}] || j.state.Kind == "" && len(added) > 0
		if mayBeReplaced && !j.state.RemovedAt.IsZero() && !j.state.Replaced {
			j.state.Replaced = true
			e.saveJob(j)
		}
	}
}

// inheritPause pauses an added job that may be a paused job under a new name. A wrong guess only
// costs a `resume`, while a missing guess would start what a person has stopped.
func (e *edit) inheritPause(name string) {
	old := e.guesses[name].Paused
	if j := e.jobs[name]; old != nil && j.state.Paused == nil {
		j.state.Paused = old.Paused
		e.saveJob(j)
		e.notify(name, locale.New("run:pause_inherited", "job", name, "old_name", old.Job))
	}
}

// takeOverSlots gives a renamed job the slots that it had not run under its old name, so that no
// business date is lost. If the job has side effects, those slots are reported as missed. A job
// that has returned to the config is left alone, because it has its own state.
func (e *edit) takeOverSlots(name string) {
	old := e.guesses[name].Only
	job := e.configured(name)
	if _, returned := e.before[name]; returned || old == nil || job.Schedule == nil {
		return
	}
	j := e.jobs[name]
	j.state.OldName = old.Job
	j.state.RestoredAt = old.RestoredAt
	j.state.Schedule = "" // so that Since is computed again, from the old name's next slot
	j.state.Next = old.Next
	e.scheduler.reschedule(job)
	moved := e.moveWaitingRuns(old.Job, job)
	if !hasEffects(job) {
		return
	}
	why := missCause{locale.New("run:missed_renamed"), locale.New("run:missed_renamed_cause", "old_name", old.Job)}
	e.attempts.miss(moved, why)
	if e.reached(j.state.Next) {
		e.scheduler.catchUp([]*liveJob{j}, 0, why)
	}
}

// moveWaitingRuns ends the runs of the old name that have never started. It returns runs of the new
// name that wait for the same things.
func (e *edit) moveWaitingRuns(oldName string, job *jobs.Job) []*liveRun {
	var moved []*liveRun
	for _, old := range e.jobs[oldName].runs {
		if old.State.Done() || !neverStarted(old.Run) || old.Backfill != 0 {
			continue
		}
		slot := matchingSlot(job, old.Slot)
		if _, taken := e.view.At(slot); taken {
			continue
		}
		r := e.attempts.create(slot)
		r.Gate = jobs.Gate{Holds: old.Gate.Holds, NeedsApproval: old.Gate.NeedsApproval}
		r.MayHaveRun = old.MayHaveRun
		if slot.Time.After(e.now) {
			r.Timers.Wake = slot.Time
		}
		moved = append(moved, r)
		e.attempts.allowResume(old)
		e.attempts.end(old, jobs.Interrupted, locale.New("run:job_removed"))
	}
	return moved
}

// skipDoneDays keeps a daily job with side effects from running today, if it may have run today
// under another name. The day is stored, so that no restart or later edit brings it back.
func (e *edit) skipDoneDays() {
	for _, job := range e.view.Graph.Jobs() {
		if !job.Daily() || !hasEffects(job) {
			continue
		}
		j := e.jobs[job.Name]
		skip := e.guesses[job.Name].HasRunToday
		if skip {
			j.state.SkippedDay = jobs.DayStart(e.now, 0)
			e.saveJob(j)
			e.scheduler.reschedule(job)
		}
		if skip || j.state.Schedule != e.before[job.Name].Schedule {
			e.reportSkipped(graph.Slot{Job: job, Time: job.Schedule.Next(e.now)}, j.state)
		}
	}
}

// reportSkipped reports a job's next slot if it is on the skipped day. The job may be unrelated to
// the removed one, so the slot is stored as missed unless the config confirms the rename.
func (e *edit) reportSkipped(slot graph.Slot, state jobs.JobState) {
	if !state.Skips(slot.Time) || e.view.Target(slot).Run != nil {
		return
	}
	from, to := slot.Span()
	if !e.view.hasRun(state.OldName, from, to) || !e.replacesUpstream(state) {
		e.attempts.miss([]*liveRun{e.attempts.create(slot)}, perhapsDoneAlready)
		return
	}
	day := slot.Time.Format(time.DateOnly)
	e.notify(state.Job, locale.New("run:day_skipped", "job", state.Job, "old_name", state.OldName, "day", day))
}

// replacesUpstream reports whether some job that waited for the old name now waits for the new one.
func (e *edit) replacesUpstream(state jobs.JobState) bool {
	isOldName := func(former jobs.FormerUpstream) bool { return former.Job == state.OldName }
	return slices.ContainsFunc(e.view.Graph.Downstream(state.Job), func(edge graph.Edge) bool {
		return slices.ContainsFunc(e.view.JobState(edge.Job.Name).Former, isOldName)
	})
}
