package flow

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/graph"
)

const (
	// catchUp is how many of a job's missed slots run after a downtime.
	catchUp = 48
	// maxMissed bounds how many more are stored as interrupted. Older ones get no
	// run, and so still hold back what depends on them.
	maxMissed = 10_000
)

// Configure switches to a new config. Attempts under way finish with the old one.
func (s *State) Configure(g *graph.Graph) {
	s.configure(g)
	s.settle()
	s.openSlots()
}

func (s *State) configure(g *graph.Graph) {
	s.Graph, s.now = g, s.now.In(g.Zone)
	for _, job := range g.Jobs() {
		s.reschedule(s.lane(job.Name), job)
	}
	for name, lane := range s.lanes {
		if g.Job(name) == nil && lane.mark.Job != "" {
			lane.mark = jobs.Mark{}
			s.slots.remove(lane)
			delete(s.marked, lane)
			s.change.Unmark = append(s.change.Unmark, name)
		}
	}
	for _, l := range slices.SortedFunc(maps.Values(s.runs), byID) {
		s.unready(l) // its rank may change
		l.unmet = nil
		s.unsettled = append(s.unsettled, l)
		if due := s.dueAt(l.Run); !due.Equal(l.DueAt) {
			l.DueAt = due
			s.touch(l)
		}
	}
}

// reschedule makes a job's next slot fit its schedule, without losing or doubling a day.
func (s *State) reschedule(lane *lane, job *jobs.Job) {
	old := lane.mark
	mark := jobs.Mark{Job: job.Name, Since: old.Since, Paused: old.Paused, DoubtfulUntil: old.DoubtfulUntil}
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
	}
	if old.Job == "" || old.Schedule != mark.Schedule {
		mark.Since = earliest(s.now, mark.Next)
		s.moveSlots(lane, job)
	}
	if old.Job == "" || old.Schedule != mark.Schedule || !old.Next.Equal(mark.Next) {
		s.marked[lane] = true
	}
	lane.mark = mark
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
		if l.Ran || l.State.Done() || !l.Started.IsZero() || !moved.Before(to) || len(s.Between(job.Name, from, to)) > 1 {
			continue
		}
		s.unready(l)
		l.Slot = moved
		if l.Asked == nil {
			l.WakeAt = moved
		}
		s.touch(l)
	}
}

// openSlots gives every slot that has come its run.
func (s *State) openSlots() {
	var come []*lane
	for lane, ok := s.slots.first(); ok && !lane.mark.Next.After(s.now); lane, ok = s.slots.first() {
		s.slots.remove(lane)
		come = append(come, lane)
	}
	slices.SortFunc(come, func(a, b *lane) int { return strings.Compare(a.mark.Job, b.mark.Job) })
	for _, lane := range come {
		job := s.Graph.Job(lane.mark.Job)
		s.openSince(job, lane.mark.Next)
		lane.mark.Next = job.Schedule.Next(s.now)
		s.marked[lane] = true
		s.watchSlot(lane)
	}
	s.settle()
}

func (s *State) openSince(job *jobs.Job, first time.Time) {
	var newestFirst []graph.Slot
	for t := job.Schedule.Latest(s.now); !t.Before(first) && len(newestFirst) < catchUp+maxMissed; t = job.Schedule.Latest(t.Add(-time.Second)) {
		newestFirst = append(newestFirst, graph.Slot{Job: job, Time: t})
	}
	keep := catchUp
	if job.Kind.Traits().NewestOnly {
		keep = 1
	}
	missed := jobs.Event{Kind: jobs.EventMissed, Job: job.Name}
	for age, slot := range slices.Backward(newestFirst) {
		if run, exists := s.At(slot); exists {
			if age < keep && stillOwed(run) {
				l := s.hold(run)
				s.again(l)
				l.Doubtful = run.Doubtful
			}
			continue
		}
		l := s.create(slot)
		if age == 0 && job.Due != nil && l.DueAt.IsZero() {
			// It was due during the downtime: it gets a moment to pass before that is said.
			l.DueAt = s.now.Add(time.Minute)
		}
		if age >= keep {
			l.Missed, l.DueAt = true, time.Time{}
			s.end(l, jobs.Interrupted, jobs.Textf("Sluice was down at this slot, and did not run it", "Sluice 在该时刻停机，未运行"))
			missed.Slot, missed.Until, missed.Count = earliest(missed.Slot, slot.Time), slot.Time, missed.Count+1
		}
	}
	if missed.Count > 0 {
		s.Emit(missed)
	}
}

// stillOwed reports whether a slot that has a run starts all the same if its time comes again:
// a clock that was ahead only made it look missed.
func stillOwed(run jobs.Run) bool { return run.Missed && run.Unresolved() }
