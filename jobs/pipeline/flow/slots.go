package flow

import (
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
)

// reschedule makes a job's next slot fit its schedule, without losing or doubling a day.
func (s *State) reschedule(lane *lane, job *jobs.Job) {
	old := lane.mark
	mark := old
	mark.Job = job.Name
	mark.Schedule, mark.Next = "", time.Time{}
	if job.Schedule != nil {
		mark.Schedule = job.Schedule.String()
		from := s.now
		if !old.Next.IsZero() {
			from = earliest(from, old.Next.Add(-time.Second))
			if day := jobs.DayStart(old.Next, 0); job.Daily() && !day.After(s.now) {
				from = day.Add(-time.Second)
			}
		}
		mark.Next = job.Schedule.Next(from)
		if job.Daily() && skips(mark, mark.Next) {
			mark.Next = job.Schedule.Next(mark.Next)
		}
	}
	if old.Job == "" || old.Schedule != mark.Schedule {
		mark.Since = earliest(s.now, mark.Next)
		s.moveSlots(lane, job)
	}
	if old.Job == "" || old.Schedule != mark.Schedule || !old.Next.Equal(mark.Next) {
		s.marked[lane] = true
	}
	lane.mark = mark
	s.clipGaps(lane)
	s.watchSlot(lane)
}

func (s *State) watchSlot(lane *lane) {
	if lane.mark.Next.IsZero() {
		s.slots.remove(lane)
	} else {
		s.slots.put(lane)
	}
}

// moveSlots moves the runs of a daily job that have not started to its new time.
func (s *State) moveSlots(lane *lane, job *jobs.Job) {
	if !job.Daily() {
		return
	}
	for _, l := range slices.Clone(lane.runs) {
		from, to := graph.Slot{Job: job, Time: l.Slot}.Span()
		moved := job.Schedule.Next(from.Add(-time.Second))
		// A day with several runs is one on which the job was more frequent.
		if l.StartedBefore || l.State.Done() || !l.Started.IsZero() || !moved.Before(to) || len(s.Between(job.Name, from, to)) > 1 {
			continue
		}
		s.unready(l)
		l.Slot = moved
		if l.Asked == nil {
			l.Timers.Wake = moved
		}
		s.touch(l)
	}
}
