package anomaly

import (
	"slices"
	"time"
)

// Expect closes the open anomaly of a kind, teaches the baseline that such a thing is
// normal, and reports whether there was one. Since a button may be pressed after the
// recovery, an anomaly that is over counts for a week, if no other has come since.
func (m *Model) Expect(kind Kind, now time.Time) bool {
	i, other, teach := &m.misfit, &m.lateness, m.expectSize
	if kind == Freshness {
		i, other, teach = other, i, m.expectLateness
	}
	if !i.open && (other.open || other.at > i.at || m.clock(now)-i.at > week) {
		return false
	}
	teach(m.clock(now))
	return true
}

func (m *Model) expectSize(now int64) {
	i := &m.misfit
	switch i.cause {
	case Thin, Surplus:
		m.lesson, m.lessonUntil = fix(logOf(i.seen)-logOf(i.expected)), now+max(lessonLife, 5*m.table.every)
		m.owedUntil = 0
		if l := m.last(); i.open && l.is(flagged) {
			l.flags &^= flagged
			l.low, l.high = min(l.low, fix(logOf(m.size(l))-.01)), max(l.high, fix(logOf(m.size(l))+.01))
		}
	case Shrunk, Empty:
		m.allowedLoss = max(m.allowedLoss, fix(min(1, 1.25*float64(i.expected-i.seen)/float64(i.expected))))
		if i.cause == Empty {
			m.usualEmpty = max(m.usualEmpty, m.table.every)
		}
	}
	i.open = false
}

func (m *Model) expectLateness(now int64) {
	i := &m.lateness
	if i.open {
		// Someone who expects this silence does not want to hear of it at the next slot.
		i.open, m.excusing = false, true
		m.await(now + max(now-i.due, day/2))
	} else if next := slices.IndexFunc(m.loads, func(l load) bool { return int64(l.at) > i.at }); next >= 0 {
		m.loads[next].flags |= taught
		m.excused = m.excused.with(i.due-m.table.early, int64(m.loads[next].at))
		if !m.excusing {
			m.await(max(now, m.last().end()))
		}
	}
}
