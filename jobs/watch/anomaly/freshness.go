package anomaly

import "slices"

// freshness knows when the next load is due, and whether it is late.
type freshness struct {
	history *history
	// anomaly is the latest lateness. It is kept after it ends, so that a person can still mark it as expected.
	anomaly trackedAnomaly

	due, deadline int64   // of the next load; 0 while the table is learning
	ignored       periods // when the table was not polled, or had no loads for days
	excused       periods // times without loads that a person marked as expected
	excusing      bool    // the current time without loads is one of those
}

func (f *freshness) overdue(now int64) bool {
	return f.deadline != 0 && now > f.deadline && !f.anomaly.open
}

func (f *freshness) raise(now int64, r *Result) {
	h := f.history
	f.anomaly.raise(Anomaly{
		Kind: Freshness, Cause: Late, At: h.time(now),
		Due: h.time(f.due), Deadline: h.time(f.deadline), LastLoad: h.time(h.lastLoadTime()), DateOnly: h.timetable.byDate,
	}, r)
}

// loadExpected reports whether it is about time for the next load.
func (f *freshness) loadExpected(now int64) bool {
	t := &f.history.timetable
	return f.deadline != 0 && now >= f.due-min(t.early, leastGrace+t.slack)
}

// loadArrived ends any lateness, and sets the next deadline.
func (f *freshness) loadArrived(now int64, r *Result) {
	t := &f.history.timetable
	due := f.anomaly.Due.Unix()
	if f.excusing {
		f.excused = f.excused.with(due-t.early, now)
		f.excusing = false
	} else if f.anomaly.open && now-due > max(4*day, 4*t.every) {
		f.ignored = f.ignored.with(due-t.early, now) // a long outage must not be learned as a new timetable
	}
	f.anomaly.DateOnly = t.byDate // this load may have changed the timetable
	f.anomaly.resolve(r)
	f.setDeadline(now)
}

// skipGap keeps a time in which the table was not polled from counting as lateness.
func (f *freshness) skipGap(from, now int64, long bool) {
	if long {
		f.ignored = f.ignored.with(from, now)
		if f.overdue(now) {
			f.setDeadline(now)
		}
	}
	if f.deadline != 0 && now > f.due {
		f.deadline += now - max(from, f.due)
	}
}

// markExpected makes the latest lateness part of the baseline.
func (f *freshness) markExpected(now int64) {
	h := f.history
	due := f.anomaly.Due.Unix()
	if f.anomaly.open {
		f.anomaly.open = false
		f.excusing = true
		// A person who expects no loads now does not want another alert at the next slot.
		f.setDeadline(now + max(now-due, day/2))
		return
	}
	raised := f.anomaly.At.Unix()
	next := slices.IndexFunc(h.loads, func(l load) bool { return int64(l.at) > raised })
	if next < 0 {
		return
	}
	h.loads[next].flags |= expectedLate
	f.excused = f.excused.with(due-h.timetable.early, int64(h.loads[next].at))
	if !f.excusing {
		f.setDeadline(max(now, h.last().end()))
	}
}

// recordMissed records the days on which a load was due before l and none came. It returns
// how many loads were missed.
func (f *freshness) recordMissed(l *load) (missed int64) {
	h := f.history
	if h.timetable.cycle == 0 || h.updates < FreshnessUpdates {
		if l.is(reportedLate | expectedLate) {
			return (int64(l.at) - h.last().end()) / h.timetable.every
		}
		return 0
	}
	first := h.slotAfter(max(int64(h.last().due), int64(l.due)-longestGap))
	for slot := first; slot < int64(l.due)-h.timetable.tolerance(); slot = h.slotAfter(slot) {
		if !f.usuallyFilled(slot) {
			continue
		}
		missed++
		if !f.ignored.contain(slot) {
			h.days.extendTo(h.date(slot))
		}
	}
	return missed
}

const periodsKept = 16

type period struct{ from, to int64 }

// periods is sorted by time.
type periods []period

func (ps periods) contain(t int64) bool {
	return slices.ContainsFunc(ps, func(p period) bool { return p.from <= t && t <= p.to })
}

func (ps periods) with(from, to int64) periods {
	if n := len(ps) - 1; n >= 0 && from <= ps[n].to {
		ps[n] = period{min(from, ps[n].from), max(to, ps[n].to)}
		return ps
	}
	return append(tail(ps, periodsKept-1), period{from, to})
}
