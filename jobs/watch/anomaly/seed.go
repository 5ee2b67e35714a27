package anomaly

import (
	"slices"
	"time"
)

// Seed replaces what the model knows with a history of loads, in any order. It raises
// nothing; the first observation after it gives the count, and may find a load late.
func (m *Model) Seed(history []Load) {
	*m = *New(m.zone)
	history = slices.SortedStableFunc(slices.Values(history), func(a, b Load) int { return a.Time.Compare(b.Time) })
	var total int64
	for _, h := range history {
		if h.DateOnly {
			year, month, d := h.Time.In(m.zone).Date()
			h.Time = time.Date(year, month, d, 12, 0, 0, 0, m.zone)
		}
		now := m.clock(h.Time)
		l := load{added: max(h.Rows, 0), at: uint32(now)}
		if h.Rewritten {
			l.added -= total
		}
		total += l.added
		l.total, m.rows = total, total
		l.set(rewrote, h.Rewritten)
		l.set(unsized, h.Rows < 0)
		l.set(dateOnly, h.DateOnly)
		m.lateness.open, m.lateness.due = m.overdue(now), m.due
		m.arrive(l, &Result{})
	}
	// The last load may still have been under way when the history was read.
	m.lateness, m.misfit, m.rows, m.judgeAt = incident{}, incident{}, UnknownRows, 0
}

// streak is a run of changes with no night's rest between them, in a table that is
// known by its dates. It is not stored: after a restart it is counted anew.
type streak struct {
	from, counted, latest int64
	loads                 int // changes that came well apart
}

// doubtDates notes a change. A date's rows were taken for one load; if they turn out to
// come all through the day, that history would make each load thin, and is forgotten.
func (m *Model) doubtDates(now int64, r *Result) {
	const rest, apart, many = 13 * hour, 2 * hour, 4
	s := &m.streak
	switch {
	case !m.table.byDate || m.byTotal:
		return
	case now-s.latest > rest:
		*s = streak{from: now, counted: now, loads: 1}
	case now-s.counted >= apart:
		s.counted, s.loads = now, s.loads+1
	}
	if s.latest = now; s.loads >= many {
		rows := m.rows
		m.forget(r)
		m.started, m.rows = true, rows
	}
}
