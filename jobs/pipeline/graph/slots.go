package graph

import (
	"math"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

// Span returns the times [from, to) in which this slot's run is found. A job that
// runs at most daily has one run a day, at whatever time its schedule had then.
func (s Slot) Span() (from, to time.Time) {
	return schedule.Date{Time: s.position(), Exact: !s.Job.Daily()}.Span()
}

// position returns the time that dependencies use for the slot. For a daily job, that is the start of its day.
func (s Slot) position() time.Time {
	if s.Job.Daily() {
		return jobs.DayStart(s.Time, 0)
	}
	return s.Time
}

// Next returns the job's slot after this one. Its time is zero if there is none.
func (s Slot) Next() Slot {
	if s.Job.Schedule == nil {
		return Slot{Job: s.Job}
	}
	_, to := s.Span()
	return Slot{s.Job, s.Job.Schedule.Next(to.Add(-time.Second))}
}

// window returns the positions (after, upTo] of the upstream slots that s waits for.
func (s Slot) window(offset jobs.Offset) (after, upTo time.Time) {
	after = s.position()
	if s.Job.Schedule != nil {
		if previous := s.Job.Schedule.Latest(after.Add(-time.Second)); !previous.IsZero() {
			after = Slot{s.Job, previous}.position()
		}
	}
	return schedule.Shift(after, offset), schedule.Shift(s.position(), offset)
}

// Needs returns every upstream slot that a slot waits for. They come from schedules,
// never from which runs exist. An upstream job with no schedule is needed at the
// slot's own time.
func (g *Graph) Needs(s Slot) []Slot {
	var needs []Slot
	for _, hold := range g.Holds(s) {
		up := g.byName[hold.Job]
		if up.Schedule != nil {
			needs = append(needs, SlotsIn(up, hold.From, hold.Required, math.MaxInt)...)
		}
		needs = append(needs, Slot{up, hold.Required})
	}
	return needs
}

// Dependents returns the slots before a time that wait for an upstream slot through
// one edge. Both jobs must have a schedule. It is the inverse of Needs.
func Dependents(up Slot, edge Edge, before time.Time) []Slot {
	at, next := up.position(), up.Next()
	back := edge.Offset.Reversed()
	// Shifting there and back is not exact: months differ in length, and so do days with daylight saving.
	start := schedule.Shift(at, back).Add(-time.Second)
	if back.Months != 0 {
		start = start.AddDate(0, 0, -4)
	} else if back.Days != 0 {
		start = start.Add(-2 * time.Hour)
	}
	var slots []Slot
	for s := (Slot{edge.Job, edge.Job.Schedule.Next(start)}); !s.Time.IsZero() && s.Time.Before(before); s = s.Next() {
		after, upTo := s.window(edge.Offset)
		switch superseded := !next.Time.IsZero() && !next.position().After(upTo); {
		case at.After(upTo):
		case at.After(after) || !superseded:
			slots = append(slots, s)
		default:
			return slots
		}
	}
	return slots
}

// SlotsIn returns a job's slots in [from, to), at most limit of them. A job with no
// schedule is given the start of each day.
func SlotsIn(job *jobs.Job, from, to time.Time, limit int) []Slot {
	next := func(t time.Time) time.Time { return jobs.DayStart(t, 1) }
	if job.Schedule != nil {
		next = job.Schedule.Next
	}
	var slots []Slot
	for t := next(from.Add(-time.Second)); !t.IsZero() && t.Before(to) && len(slots) < limit; t = next(t) {
		slots = append(slots, Slot{job, t})
	}
	return slots
}

// ScheduleIdentity returns a text that is equal for equal schedules. It is empty for a job without one.
func ScheduleIdentity(job *jobs.Job) string {
	if job.Schedule == nil {
		return ""
	}
	return job.Schedule.String()
}

// Holds returns the range of upstream slots that a slot waits for, for each entry of `after`. The
// last slot of each range is required. The caller must fill in Since.
func (g *Graph) Holds(s Slot) []jobs.Hold {
	holds := make([]jobs.Hold, 0, len(s.Job.After))
	for _, dep := range s.Job.After {
		up := g.byName[dep.Job]
		hold := s.Covers(dep, up.Cadence())
		if up.Schedule == nil {
			hold.Required = schedule.Shift(s.Time, dep.Offset)
		} else {
			hold.Required = up.Schedule.Latest(hold.To.Add(-time.Second))
		}
		if latest := (Slot{up, hold.Required}).position(); latest.Before(hold.From) {
			hold.From = latest // the window has no slot, so the latest earlier one is needed
		}
		if !hold.Required.IsZero() {
			holds = append(holds, hold)
		}
	}
	return holds
}

// Covers returns the range of upstream slots that lies in a slot's window, for an
// upstream job of this cadence. That job need not be in the config.
func (s Slot) Covers(dep jobs.Dependency, cadence jobs.Cadence) jobs.Hold {
	hold := jobs.Hold{Job: dep.Job, Cadence: cadence}
	after, upTo := s.window(dep.Offset)
	switch cadence {
	case jobs.OnRequest:
		at := schedule.Shift(s.Time, dep.Offset)
		hold.From, hold.To = jobs.DayStart(at, 0), jobs.DayStart(at, 1)
	case jobs.Daily:
		hold.From, hold.To = jobs.DayStart(after, 1), jobs.DayStart(upTo, 1)
	default:
		hold.From, hold.To = after.Add(time.Second), upTo.Add(time.Second)
	}
	return hold
}

// Count returns how many slots a job has in [from, to).
func Count(job *jobs.Job, from, to time.Time) int {
	cron, scheduled := job.Schedule.(*schedule.Cron)
	if !scheduled {
		return 0
	}
	return cron.Count(from, to)
}
