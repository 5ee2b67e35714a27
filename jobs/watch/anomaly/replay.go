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

// Replay observes a log of counts, oldest first. Where looks are missing from the log,
// or have UnknownRows, it takes it that nobody was looking.
func (m *Model) Replay(looks []Observation) []Step {
	var steps []Step
	observe := func(o Observation) {
		if r := m.Observe(o); len(r.Raised)+len(r.Recovered) > 0 {
			steps = append(steps, Step{o.Time, r})
		}
	}
	var last Observation
	var pauses, sorted []float64
	failed := false
	for _, o := range looks {
		if o.Rows == UnknownRows {
			failed = true
			continue
		}
		if !last.Time.IsZero() {
			pause := o.Time.Sub(last.Time).Seconds()
			usual := pause
			if sorted = append(sorted[:0], pauses...); len(sorted) > 0 {
				usual = median(sorted)
			}
			if failed || pause > 3.5*usual {
				o.GapFrom = last.Time
			} else if m.missedByRareLook(last.Time.Unix(), o.Time.Unix(), int64(usual)) {
				observe(Observation{Time: m.time(m.deadline + 1), Rows: last.Rows})
			}
			pauses = append(slices.Delete(pauses, 0, max(0, len(pauses)-8)), pause)
		}
		observe(o)
		last, failed = o, false
	}
	return steps
}

// missedByRareLook reports whether the one look that a load gets, as in a log of daily
// snapshots, found nothing. The next look would find the next load, and hide that.
func (m *Model) missedByRareLook(look, next, usualPause int64) bool {
	return m.deadline != 0 && 4*usualPause > 3*m.table.every && abs(look-m.due) <= m.deadline-m.due && next > m.deadline
}
