package flow

import (
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
)

// A job that enters the config, or gets another schedule, starts with its next slot. A run
// that needs an earlier slot of it would wait for ever, and nobody would be told.

var beforeItsSchedule = outage{
	reason: locale.Textf("this slot is from before the job had its schedule, and did not run", "该次调度早于任务的调度生效时间，未运行"),
	cause: locale.Textf(
		"it is from before the job had its schedule; approve it if the work is already done",
		"早于任务的调度生效时间；如果数据已经产出，请直接放行"),
}

// openEarlySlots gives runs to the slots that a run needs of the job that it waits for
// first, if they are from before that job's schedule. They start if the job is harmless.
// Otherwise they are reported as missed, since the work may have been done in another way.
func (s *State) openEarlySlots(l *live) {
	job := l.unmet[0].Job
	mark := s.Mark(job.Name)
	if job.Schedule == nil || !isEarly(mark, l.unmet[0].Time) || !heldUnexpectedly(l, mark) {
		return
	}
	var early []graph.Slot
	for _, need := range l.unmet {
		if need.Job != job || !isEarly(mark, need.Time) || len(early) == maxMissed {
			break
		}
		if up := s.standIn(need); up.Run == nil && s.absent(up) && !mark.InOpenGap(need.Time) {
			early = append(early, need)
		}
	}
	opened := make([]*live, len(early))
	for i, slot := range early {
		opened[i] = s.create(slot)
		opened[i].early = true
	}
	if !harmless(job) {
		s.miss(opened, beforeItsSchedule)
	}
}

func isEarly(mark jobs.Mark, slot time.Time) bool {
	return !slot.After(mark.Since) || skips(mark, slot)
}

// harmless reports whether a job only reads, posts nothing but alerts, and starts no other job.
// The kinds that run only their newest slot are those that post.
func harmless(job *jobs.Job) bool {
	traits := job.Kind.Traits()
	return !traits.Effects && !traits.NewestOnly && len(job.IfNotPassed) == 0 && len(job.IfFailed) == 0
}

// heldUnexpectedly reports whether a run is its schedule's own, is an early slot itself, or waited
// before the upstream job changed. A person who asks for any other slot is shown at once what it waits for.
func heldUnexpectedly(l *live, upstream jobs.Mark) bool {
	own := l.lane.mark
	scheduled := l.Asked == nil && !own.Next.IsZero() && !l.Slot.Before(own.Since) && l.Slot.Before(own.Next)
	return l.Backfill == 0 && (scheduled || l.early || l.Created.Before(upstream.Since))
}

// miss ends new runs of one job, oldest first, as missed, and reports them together.
func (s *State) miss(runs []*live, why outage) {
	if len(runs) == 0 {
		return
	}
	for _, l := range runs {
		s.endAsMissed(l, why)
	}
	first, last := runs[0], runs[len(runs)-1]
	s.reportMissed(jobs.JobSubject{Job: first.Job, Slot: first.Slot}, jobs.Missed{Count: len(runs), Last: last.Slot, Cause: why.cause})
}
