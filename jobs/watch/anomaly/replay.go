package anomaly

import (
	"slices"
	"time"
)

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
