package anomaly

import (
	"slices"
	"time"
)

// Load is a past load, to seed a model with.
type Load struct {
	Time      time.Time
	Rows      int64 // the rows that it added, or the table's total if Rewritten, or UnknownRows
	Rewritten bool
	// DateOnly says that only the day of the load is known, as with a date partition.
	// Lateness is then judged by the day, until real arrival times have been seen.
	DateOnly bool
}

// Seed replaces the model's history with past loads, which may be in any order. It raises no
// anomaly. The next observation gives the row count, and may find that a load is late.
func (m *Model) Seed(past []Load) {
	m.reset(m.history.zone)
	f, c := &m.freshness, &m.completeness
	var total int64
	for _, p := range slices.SortedStableFunc(slices.Values(past), func(a, b Load) int { return a.Time.Compare(b.Time) }) {
		if p.DateOnly {
			p.Time = m.history.noon(m.history.date(p.Time.Unix()))
		}
		now := m.clock(p.Time)
		l := load{added: max(p.Rows, 0), at: uint32(now)}
		if p.Rewritten {
			l.added -= total
		}
		total += l.added
		l.total = total
		l.set(rewritten, p.Rewritten)
		l.set(unknownSize, p.Rows < 0)
		l.set(dateOnly, p.DateOnly)
		c.rows = total
		if m.isLate(now) {
			f.raise(now, &Result{})
		}
		m.recordLoad(l, &Result{})
	}
	f.anomaly = trackedAnomaly{}
	c.anomaly = trackedAnomaly{}
	c.rows = UnknownRows
	c.judgeAt = 0 // the last load may have been incomplete when the history was read
}

// streak counts the changes that came without a night's pause between them, in a table that was
// seeded from dates. It is not stored, so it starts again after a restart.
type streak struct {
	from, counted, latest int64 // the first change, the last one that was counted, and the last one
	loads                 int   // how many changes came hours apart
}

// checkSeededDates notes a change. Seeding takes the rows of one date for one load. If they turn
// out to come all through the day, every real load would look too small, so that history is discarded.
func (m *Model) checkSeededDates(now int64, r *Result) {
	const night, apart, many = 13 * hour, 2 * hour, 4
	s := &m.streak
	switch {
	case !m.history.timetable.byDate || m.history.byTotal:
		return
	case now-s.latest > night:
		*s = streak{from: now, counted: now, loads: 1}
	case now-s.counted >= apart:
		s.counted = now
		s.loads++
	}
	s.latest = now
	if s.loads >= many {
		rows := m.completeness.rows
		m.restart(r)
		m.started = true
		m.completeness.rows = rows
	}
}

// Step is a moment of a replay at which something was raised or recovered.
type Step struct {
	Time time.Time
	Result
}

// Replay observes a log of counts, oldest first. Where observations are missing from the log or
// have UnknownRows, it assumes that the table was not polled.
func (m *Model) Replay(observations []Observation) []Step {
	var steps []Step
	observe := func(o Observation) {
		if r := m.Observe(o); len(r.Raised)+len(r.Recovered) > 0 {
			steps = append(steps, Step{o.Time, r})
		}
	}
	var last Observation
	var pauses, sorted []float64
	failed := false
	for _, o := range observations {
		if o.Rows == UnknownRows {
			failed = true
			continue
		}
		if !last.Time.IsZero() {
			pause := o.Time.Sub(last.Time).Seconds()
			usual := pause
			if len(pauses) > 0 {
				sorted = append(sorted[:0], pauses...)
				usual = median(sorted)
			}
			if failed || pause > 3.5*usual {
				o.GapFrom = last.Time
			} else if m.missedBetween(last.Time.Unix(), o.Time.Unix(), int64(usual)) {
				observe(Observation{Time: m.history.time(m.freshness.deadline + 1), Rows: last.Rows})
			}
			pauses = append(slices.Delete(pauses, 0, max(0, len(pauses)-8)), pause)
		}
		observe(o)
		last = o
		failed = false
	}
	return steps
}

// missedBetween is for a log with one observation for each load, such as daily snapshots. It reports
// whether the observation at last found no load. The next one finds the next load, which would hide that.
func (m *Model) missedBetween(last, next, usualPause int64) bool {
	f := &m.freshness
	return f.deadline != 0 && 4*usualPause > 3*m.history.timetable.every && abs(last-f.due) <= f.deadline-f.due && next > f.deadline
}
