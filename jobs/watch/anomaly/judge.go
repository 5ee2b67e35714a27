package anomaly

import "slices"

// judge compares the last load with its band.
func (m *Model) judge(now int64, r *Result) {
	l := m.last()
	complete := now >= m.judgeAt
	if complete {
		m.judgeAt = 0
	}
	m.mendLoss(now, r)
	if m.updates < CompletenessUpdates || l.expected == none || l.is(unsized|unseen) || m.streams() && len(m.loads) < FreshnessUpdates {
		m.judgeAt = 0
		return
	}
	found := m.compare(l, now)
	if found.cause == Thin && !complete {
		return
	}
	if l.is(extra) && found.cause == "" {
		return
	}
	was := l.is(flagged)
	l.set(judged, true)
	l.set(flagged, found.cause != "")
	switch sized := m.misfit.cause == Thin || m.misfit.cause == Surplus; {
	case found.cause == "":
		if sized || m.byTotal {
			m.recover(&m.misfit, false, r)
		}
	case m.misfit.open && m.misfit.cause == found.cause:
		if m.shifted() {
			m.recover(&m.misfit, true, r)
		}
	case !was || m.misfit.cause != found.cause:
		m.raise(&m.misfit, found, now, r)
	}
}

// compare returns the incident that a load is, with no cause if it is none.
func (m *Model) compare(l *load, now int64) incident {
	i := incident{seen: m.size(l), expected: l.expected.rows(), low: l.low.rows(), high: l.high.rows(), total: m.byTotal}
	if l.is(extra) {
		// A load outside the timetable may be of any size, short of repeating the last one.
		before := m.loads[:len(m.loads)-1]
		again := slices.ContainsFunc(tail(before, CompletenessUpdates), func(l load) bool { return l.is(extra) })
		if i.low = 0; again || m.byTotal {
			return i
		}
		i.seen += m.size(&before[len(before)-1])
	}
	if now <= m.owedUntil && !m.byTotal {
		i.high += m.owed + m.owed/8
	}
	switch {
	case i.seen < i.low:
		i.cause = Thin
	case i.seen > i.high && i.seen-i.expected >= 10 && m.sigma.float() < erratic && !m.seenBefore(l) && !m.firstMonthEnd(l, i):
		i.cause = Surplus
	}
	return i
}

// seenBefore reports whether a load's slot was about as large, and well, in a recent week.
func (m *Model) seenBefore(l *load) bool {
	for then := range m.earlier(int64(l.due), week, loadsAge/week) {
		if peer := m.loads.near(then, m.within()); peer != nil && peer.value != none && !l.is(extra) && peer.value.float() > logOf(m.size(l))-material {
			return true
		}
	}
	return false
}

// mendLoss ends an incident of lost rows when they are back, or when the table has
// gone on without them for a while.
func (m *Model) mendLoss(now int64, r *Result) {
	i := &m.misfit
	switch {
	case !i.open || i.cause != Shrunk && i.cause != Empty || m.emptied != 0:
	case m.rows >= i.low || m.byTotal && m.last().is(unsized|unseen):
		m.recover(i, false, r)
	case m.lasted(len(m.loads)-m.loads.from(i.at), now-i.at):
		m.recover(i, true, r)
	}
}

// lasted reports whether something has gone on for long enough to be the new normal.
func (m *Model) lasted(loads int, seconds int64) bool {
	return loads >= 5 && seconds >= day || loads >= 3 && seconds >= 2*week-day
}
