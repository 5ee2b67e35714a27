package flow

import (
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
)

// A daily job with side effects must not do a day again because it got another name and a
// later time. Its mark keeps that day, so that no restart or further edit brings it back.

var perhapsDoneUnderOldName = outage{
	reason: locale.Textf("a removed job may have done this day's work, so it did not run", "已移除的任务可能已完成当天的工作，因此未运行"),
	cause: locale.Textf(
		"it may be a new name for a removed job that has a run on that day; approve it if the work is already done, or else rerun it",
		"可能由已移除的任务改名而来，而后者当天已有运行；如果数据已经产出请直接放行，否则请重跑"),
}

// findHadToday notes the added jobs that may have a run of today under another name: a job of
// their likeness went with one, or their time is new and a job of their role left one behind.
func (e *edit) findHadToday(went map[likeness][]jobs.Mark, came map[likeness][]string) {
	hadToday, leftBehind, newTimes := map[likeness]bool{}, map[role]bool{}, map[role]bool{}
	for like, marks := range went {
		hadToday[like] = wasDaily(marks[0]) && slices.ContainsFunc(marks, e.hadToday)
		if hadToday[like] && len(marks) > len(came[like]) {
			leftBehind[like.role] = true
		}
	}
	for like, names := range came {
		if len(names) > len(went[like]) && e.Graph.Job(names[0]).Daily() {
			newTimes[like.role] = true
		}
	}
	for name, like := range e.renames.added {
		before, returned := e.before[name]
		if returned && !before.Replaced {
			continue
		}
		if hadToday[like] || leftBehind[like.role] && newTimes[like.role] {
			e.renames.hadToday[name] = true
		}
	}
}

func (e *edit) hadToday(mark jobs.Mark) bool {
	today := jobs.DayStart(e.now, 0)
	_, found := e.Last(mark.Job, today, jobs.DayStart(today, 1))
	return found || skips(mark, today)
}

// skipDoneDays takes today out of the schedules of the jobs that may have done it under another name.
func (e *edit) skipDoneDays() {
	for _, job := range e.Graph.Jobs() {
		if !job.Daily() || !job.Kind.Traits().Effects {
			continue
		}
		la := e.lanes[job.Name]
		found := e.renames.hadToday[job.Name]
		if found {
			la.mark.SkippedDay = jobs.DayStart(e.now, 0)
			e.marked[la] = true
			e.reschedule(la, job)
		}
		if found || la.mark.Schedule != e.before[job.Name].Schedule {
			e.reportSkipped(graph.Slot{Job: job, Time: job.Schedule.Next(e.now)}, la.mark)
		}
	}
}

// reportSkipped reports a slot that was still to come, if it is skipped. It is stored as missed
// unless the config bears the guess out, since the job may be an unrelated one.
func (e *edit) reportSkipped(slot graph.Slot, mark jobs.Mark) {
	if !skips(mark, slot.Time) {
		return
	}
	if _, taken := e.At(slot); taken {
		return
	}
	from, to := slot.Span()
	if _, found := e.Last(mark.OldName, from, to); !found || !e.replacesUpstream(mark) {
		e.miss([]*live{e.create(slot)}, perhapsDoneUnderOldName)
		return
	}
	e.emitNotice(mark.Job, locale.Textf(
		"%[1]s skips %[3]s, because it seems to be %[2]s under a new name, which has a run on that day. To run it anyway: run %[1]s --date %[3]s",
		"%[1]s 可能由 %[2]s 改名而来，而后者在 %[3]s 已有运行，因此当天不再调度。如仍需运行请输入：run %[1]s --date %[3]s",
		mark.Job, mark.OldName, slot.Time.Format(time.DateOnly)))
}

// replacesUpstream reports whether a job that waited for a job's old name waits for the new one.
func (e *edit) replacesUpstream(mark jobs.Mark) bool {
	isOldName := func(former jobs.FormerUpstream) bool { return former.Job == mark.OldName }
	for _, edge := range e.Graph.Below(mark.Job) {
		if slices.ContainsFunc(e.Mark(edge.Job.Name).Former, isOldName) {
			return true
		}
	}
	return false
}

// skips reports whether a time is on the day that a job's schedule leaves out.
func skips(mark jobs.Mark, at time.Time) bool {
	return !mark.SkippedDay.IsZero() && mark.SkippedDay.Equal(jobs.DayStart(at, 0))
}
