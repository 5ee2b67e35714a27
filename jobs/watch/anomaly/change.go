package anomaly

import "math"

const (
	// streamGap is the pause under which changes are parts of one load. A table that
	// never pauses for longer is a stream, and its loads are its clock hours.
	streamGap = 8 * minute
	// streamSpan is how long a table must go without such a pause to count as one.
	streamSpan = 25 * minute
	// leastGrace is how long any table may be empty in the middle of a reload.
	leastGrace = 30 * minute
	// slightLoss is the share of its rows whose loss is housekeeping.
	slightLoss = .02
)

// losses is what is known of a table's way of losing rows.
type losses struct {
	emptied     int64 // since when the table is empty, or 0
	emptyUntil  int64 // when that becomes an incident
	usualEmpty  int64 // the longest that it was empty and well
	allowedLoss fixed // the largest share that it lost and was well
}

// change tells a load from a loss, and from the empty moment of a reload.
func (m *Model) change(o Observation, now int64, hidden bool, r *Result) {
	if o.Rows == 0 && m.rows > 0 {
		m.empty(now)
		return
	}
	l := load{added: o.Rows - m.rows, total: o.Rows, at: uint32(now)}
	l.set(unseen, hidden)
	l.set(rewrote, o.Rewritten || m.emptied != 0 || l.added < 0 && m.lost(o.Rows))
	if o.Rows < 0 || m.rows < 0 {
		l.added, l.total, l.flags = 0, max(o.Rows, 0), l.flags&unseen|unsized
	}
	refilled := m.emptied != 0
	if refilled && !m.misfit.open {
		m.usualEmpty = max(m.usualEmpty-m.usualEmpty/16, min(now-m.emptied, week))
	}
	if !l.is(unsized) && m.onlyGrows() && m.lost(o.Rows) {
		m.shrink(o.Rows, now, r)
		switch {
		case refilled || o.Rewritten:
			l.added, l.flags = o.Rows, l.flags&^rewrote|special
		case m.loading(now): // the load has come, though nobody can say with how many rows
			l.added, l.flags = 0, l.flags|unsized
		default:
			m.rows = o.Rows
			return
		}
	}
	m.rows, m.emptied = max(o.Rows, UnknownRows), 0
	m.doubtDates(now, r)
	m.arrive(l, r)
}

// onlyGrows is not assumed while learning, when a fall is more likely a reload.
func (m *Model) onlyGrows() bool { return !m.byTotal && m.updates >= CompletenessUpdates }

// lost reports whether a fall to rows is more than housekeeping: a real share of the
// table, or more than its loads bring.
func (m *Model) lost(rows int64) bool {
	loss := float64(m.rows - rows)
	if loss <= 0 {
		return false
	}
	largest := 0.0
	for _, l := range tail(m.loads, CompletenessUpdates) {
		largest = max(largest, math.Abs(float64(l.added)))
	}
	return loss > slightLoss*float64(m.rows) || loss > largest && largest > 0
}

func (m *Model) shrink(rows, now int64, r *Result) {
	if float64(m.rows-rows) <= m.allowedLoss.float()*float64(m.rows) {
		return
	}
	m.owe(m.rows-rows, now)
	if reported := m.misfit.open && m.misfit.cause == Empty; !reported {
		m.raise(&m.misfit, m.loss(Shrunk, rows), now, r)
	}
}

func (m *Model) loss(cause Cause, rows int64) incident {
	low := int64(float64(m.rows) * (1 - m.allowedLoss.float()))
	return incident{cause: cause, seen: rows, expected: m.rows, low: max(low, 1), high: m.rows, total: true}
}

// empty notes that the table has no rows. Around the time of a load, or in a table
// that is reloaded, that may be the middle of a reload.
func (m *Model) empty(now int64) {
	m.emptied, m.emptyUntil = now, now+max(leastGrace, 2*m.usualEmpty)
	switch {
	case m.loading(now):
		m.emptyUntil = max(m.emptyUntil, min(m.deadline, now+2*m.table.slack))
	case m.onlyGrows() && m.usualEmpty == 0:
		m.emptyUntil = now - 1
	}
}

// loading reports whether it is about time for the awaited load.
func (m *Model) loading(now int64) bool {
	return m.deadline != 0 && now >= m.due-min(m.table.early, leastGrace+m.table.slack)
}

func (m *Model) emptyTooLong(now int64) bool {
	reported := m.misfit.cause == Empty && m.misfit.at >= m.emptied
	return m.emptied != 0 && now > m.emptyUntil && m.updates >= CompletenessUpdates && !reported
}

// arrive records a change as a part of the last load or as a new one, and judges it.
func (m *Model) arrive(l load, r *Result) {
	now := int64(l.at)
	l.set(late, m.lateness.open)
	l.set(taught, m.excusing)
	if m.joins(l) {
		m.notePace(now)
		m.last().absorb(l)
		m.last().flags |= l.flags & late
		if m.streams() {
			m.updates++
		}
	} else {
		if m.judgeAt != 0 {
			m.judgeAt = now
			m.judge(now, r)
		}
		m.begin(l)
	}
	m.endLateness(now, r)
	m.await(now)
	m.judgeAt = m.settledAt()
	m.judge(now, r)
}

// begin closes the last load, and opens l with a forecast that owes nothing to it.
func (m *Model) begin(l load) {
	m.place(&l)
	if len(m.loads) > 0 {
		m.commit()
		m.noteSkipped(&l)
	}
	if !l.is(unseen) {
		m.updates++
	}
	m.keep(l)
	regrouped := m.refit()
	if remoded := m.chooseMode(); regrouped || remoded || m.youthEnds() {
		m.relearn()
	}
	m.predict(len(m.loads) - 1)
}

// chooseMode judges by the total once rewriting is a habit, and reports a switch.
func (m *Model) chooseMode() bool {
	recent, rewrites, inPlace := tail(m.loads, 2*CompletenessUpdates), 0, 0
	for _, l := range recent {
		if l.is(rewrote) {
			rewrites++
		} else if l.added == 0 && !l.is(unsized|flagged) {
			inPlace++
		}
	}
	if 4*inPlace >= 3*len(recent) {
		rewrites += inPlace
	}
	was := m.byTotal
	m.byTotal = rewrites >= 2 && rewrites*8 >= len(recent) || was && rewrites > 0
	return m.byTotal != was
}

// joins reports whether a change belongs to the last load.
func (m *Model) joins(l load) bool {
	if len(m.loads) == 0 || l.is(unseen) || m.last().is(unseen|dateOnly) {
		return false
	}
	last, now := m.last(), int64(l.at)
	start, hurried := int64(last.at), now-last.end() < streamGap
	sameHour := m.wall(now)/hour == m.wall(start)/hour
	switch {
	case m.table.cycle == 0:
		return hurried && (sameHour || !m.streams() && now-start < streamSpan)
	case m.streams():
		return sameHour
	case m.slotAt(now+m.table.early) > int64(last.due) && !last.is(extra):
		return false
	default:
		mends := m.misfit.open && m.misfit.cause == Thin && !last.is(extra)
		return mends || now-max(start, int64(last.due)) <= m.table.early && m.slotAt(now+m.table.early) <= int64(last.due)
	}
}

// settledAt is when the last load can be taken for complete. Until then it may be
// too large, but not too small.
func (m *Model) settledAt() int64 {
	last := m.last()
	start := int64(last.at)
	if m.streams() {
		return start + hour - m.wall(start)%hour + m.pace
	}
	var lengths []float64
	for _, l := range tail(m.loads[:len(m.loads)-1], 2*CompletenessUpdates) {
		if l.span > 0 && !l.is(flagged) {
			lengths = append(lengths, float64(l.span))
		}
	}
	settled := start
	if len(lengths) >= 2 {
		settled += int64(1.5 * quantile(lengths, .9))
	}
	// Perhaps a small fix, with the load still to come, or the first of a date's many loads.
	if due := int64(last.due); start < due-m.table.slack || m.table.byDate && m.streak.loads > 0 && m.streak.from < start {
		settled = max(settled, due+m.table.slack)
	}
	return settled
}
