package flow

import (
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
)

// scheduler tracks the next slot of every job, and creates the slot's run when its time comes.
type scheduler struct {
	*memory
	attempts *attempts
	upcoming timeQueue[*liveJob] // by next slot
}

// openDue creates a run for every slot whose time has come.
func (s *scheduler) openDue() {
	s.catchUp(s.upcoming.popDue(s.now), maxCatchUpPerJob, whileDown)
}

func (s *scheduler) rescheduleAll() {
	for _, job := range s.view.Graph.Jobs() {
		s.reschedule(job)
	}
}

// reschedule makes a job's next slot fit its schedule, without losing or repeating a day.
func (s *scheduler) reschedule(job *jobs.Job) {
	j := s.job(job.Name)
	old := j.state
	j.state.Job = job.Name
	j.state.Schedule = graph.ScheduleIdentity(job)
	j.state.Next = s.nextSlot(job, old)
	newSchedule := old.Job == "" || old.Schedule != j.state.Schedule
	if newSchedule {
		j.state.Since = earliest(s.now, j.state.Next)
		s.moveDailyRuns(j, job)
	}
	j.state.Gaps = clipGaps(old.Gaps, j.state.Next)
	if newSchedule || !old.Next.Equal(j.state.Next) || !slices.Equal(old.Gaps, j.state.Gaps) {
		s.saveJob(j)
	}
	s.upcoming.update(j)
}

// nextSlot returns the first slot of a job's schedule that its state does not show as opened.
func (s *scheduler) nextSlot(job *jobs.Job, state jobs.JobState) time.Time {
	if job.Schedule == nil {
		return time.Time{}
	}
	after := s.now
	if !state.Next.IsZero() {
		after = earliest(after, state.Next.Add(-time.Second))
		if day := jobs.DayStart(state.Next, 0); job.Daily() && !day.After(s.now) {
			after = day.Add(-time.Second)
		}
	}
	next := job.Schedule.Next(after)
	if job.Daily() && state.Skips(next) {
		return job.Schedule.Next(next)
	}
	return next
}

// moveDailyRuns moves the runs of a daily job that have never started to the job's new time of day.
func (s *scheduler) moveDailyRuns(j *liveJob, job *jobs.Job) {
	if !job.Daily() {
		return
	}
	for _, r := range j.runs {
		from, to := graph.Slot{Job: job, Time: r.Slot}.Span()
		moved := firstSlotFrom(job, from)
		// If a day has several runs, the job had a more frequent schedule on that day.
		if r.State.Done() || !neverStarted(r.Run) || !moved.Before(to) || len(s.view.Between(job.Name, from, to)) > 1 {
			continue
		}
		r.dequeue()
		r.Slot = moved
		if r.Asked == nil {
			r.Timers.Wake = moved
		}
		s.touch(r)
	}
}
