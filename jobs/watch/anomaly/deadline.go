package anomaly

import (
	"iter"
	"slices"
)

const (
	weeksCompared = 6
	// silentLoads is how many loads an irregular table must have missed, going by earlier
	// weeks, to be late. By chance that happens once in 20,000 times.
	silentLoads = 10
)

// rhythm is what is known of when a table is loaded.
type rhythm struct {
	table         timetable
	due, deadline int64 // of the awaited load; 0 while learning
	pace          int64 // the longest usual pause within a load
	blind         spans // when nobody looked, or the table was broken for days
	excused       spans // silences that a person said were expected
	excusing      bool  // the present silence is one
}

// streams reports whether the table is written all the time, so that its loads are hours.
func (m *Model) streams() bool {
	recent, long := tail(m.loads, FreshnessUpdates), 0
	for _, l := range recent {
		if l.span >= streamSpan {
			long++
		}
	}
	return m.pace > 0 && m.table.every < 90*minute && long > 0 && 2*long >= len(recent)-1
}

func (m *Model) notePace(now int64) {
	if pause := now - m.last().end(); pause < streamGap {
		m.pace = max(pause, m.pace-m.pace/32)
	}
}

// overdue leaves an empty table to completeness, so that one fault makes one alert.
func (m *Model) overdue(now int64) bool {
	return m.deadline != 0 && now > m.deadline && !m.lateness.open && (m.emptied == 0 || m.updates < CompletenessUpdates)
}

func (m *Model) endLateness(now int64, r *Result) {
	if m.excusing {
		m.excused, m.excusing = m.excused.with(m.lateness.due-m.table.early, now), false
	} else if m.lateness.open && now-m.lateness.due > max(4*day, 4*m.table.every) {
		m.blind = m.blind.with(m.lateness.due-m.table.early, now) // an outage is no new timetable
	}
	m.recover(&m.lateness, false, r)
}

// await sets when the next load is due and when it is late, passing over the slots
// whose time ran out before after.
func (m *Model) await(after int64) {
	if m.updates < FreshnessUpdates {
		m.due, m.deadline = 0, 0
		return
	}
	if m.table.cycle == 0 || m.unreliable() || !m.awaitSlot(after) {
		m.awaitSilence(after)
	}
	if soon := after + max(3*m.pace, leastSlack(hour)); m.streams() && soon < m.deadline && m.busyAt(after) && m.busyAt(soon) {
		m.due, m.deadline = after+m.pace, soon
	}
}

func (m *Model) awaitSlot(after int64) bool {
	slot := int64(m.last().due)
	if after-slot > 2*m.table.cycle {
		slot = m.slotAt(after - 2*m.table.cycle)
	}
	for end := after + max(3*week, 3*m.table.cycle); slot < end; {
		if slot = m.slotAfter(slot); !m.required(slot) {
			continue
		}
		if deadline := slot + m.slackAt(slot); deadline > after {
			m.due, m.deadline = slot, deadline
			return true
		}
	}
	return false
}

// required reports whether a load must come at a slot.
func (m *Model) required(slot int64) bool {
	if m.table.cycle > day {
		return !m.skipsHoliday(m.date(slot))
	}
	if m.habitual(slot) {
		return !m.skipsHoliday(m.date(slot))
	}
	return m.table.cycle == day && len(m.table.phases) == 1 && m.worksMakeUpDay(m.date(slot))
}

// habitual reports whether a slot was filled in earlier weeks or, in the first week,
// on earlier days.
func (m *Model) habitual(slot int64) bool {
	if m.table.cycle > day {
		return true
	}
	for _, lag := range []int64{week, day} {
		var filled, known, lapsed int
		for then := range m.earlier(slot, lag, weeksCompared) {
			if m.loads.near(then, m.within()) != nil {
				if lag == day || !isMakeUpDay(m.date(then)) {
					filled, known = filled+1, known+1
				}
				continue
			}
			if m.blind.hold(then) || m.skippedForHoliday(m.date(then)) {
				continue
			}
			if known++; filled == 0 {
				if lapsed++; lapsed == 2 || m.excused.hold(then) {
					return false
				}
			}
		}
		if known > 0 {
			return 3*filled >= 2*known
		}
	}
	return true
}

// earlier yields the same time of up to n earlier days or weeks, as far as loads go back.
func (m *Model) earlier(t, lag, n int64) iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for k := int64(1); k <= n; k++ {
			if then := m.move(t, -k*lag); then <= int64(m.loads[0].due)-m.within() || !yield(then) {
				return
			}
		}
	}
}

// unreliable reports whether the table passes over its slots so often that it only
// seems to have a timetable, as an irregular one does when the looks are regular.
func (m *Model) unreliable() bool {
	recent, lapses := tail(m.loads, fitLoads), 0
	for i := 1; i < len(recent); i++ {
		from, to := int64(recent[i-1].due), int64(recent[i].due)
		if to-from < 6*m.table.early || recent[i].is(unseen) {
			continue
		}
		if next := m.slotAfter(from); to-next > m.within() && !m.blind.hold(next) && m.required(next) {
			lapses++
		}
	}
	return lapses > max(3, len(recent)/8)
}

// slackAt widens the slack for what is known of one slot: that it is always slow,
// that lateness was called expected, or that the clocks have changed.
func (m *Model) slackAt(slot int64) int64 {
	slack, margin := m.table.slack, leastSlack(m.table.every)
	if m.table.byDate {
		return slack
	}
	lag := int64(week)
	if slot-int64(m.loads[0].due) < 2*week {
		lag = day
	}
	var delays []float64
	for then := range m.earlier(slot, max(lag, m.table.cycle), 3) {
		if l := m.loads.near(then, m.within()); l != nil && !l.is(unseen|dateOnly) {
			delays = append(delays, float64(int64(l.at)-then))
		}
	}
	if len(delays) >= 2 {
		if usual := int64(quantile(delays, float64(len(delays)-2)/2)); usual > margin {
			slack = max(slack, usual+margin)
		}
	}
	for i := m.loads.from(slot - max(lessonLife, 5*m.table.every)); i < len(m.loads) && len(m.excused) > 0; i++ {
		if l := &m.loads[i]; l.is(taught) {
			slack = max(slack, int64(l.at)-int64(l.due)+margin)
		}
	}
	// A scheduler that runs on UTC is an hour off by the wall clock until the grid follows.
	if then := int64(tail(m.loads, 2*FreshnessUpdates)[0].at); m.table.cycle > hour {
		slack += max(0, (m.wall(slot)-slot)-(m.wall(then)-then))
	}
	return slack
}

// awaitSilence is for a table without a timetable: it is late once it has been silent
// for far longer than ever, or through what in earlier weeks were busy hours.
func (m *Model) awaitSilence(after int64) {
	recent := tail(m.loads, mostLoads/2)
	var gaps []float64
	var accepted int64
	for i := 1; i < len(recent); i++ {
		from, to := recent[i-1].end(), int64(recent[i].at)
		if recent[i].is(taught) {
			accepted = max(accepted, to-from+(to-from)/4)
		}
		if !recent[i].is(unseen) && !m.blind.hold((from+to)/2) {
			gaps = append(gaps, float64(to-from))
		}
	}
	if len(gaps) == 0 {
		gaps = []float64{float64(m.table.every)}
	}
	usual, long := median(gaps), gaps[len(gaps)-1]
	if len(gaps) >= 2*FreshnessUpdates {
		long = gaps[len(gaps)-2] // one outage is no habit
	}
	silence := int64(long+(1+10/float64(len(gaps)+3))*(long-usual)) + max(leastSlack(int64(usual)), int64(usual)/10)
	if m.table.byDate {
		silence += day / 2
	}
	if busy, ok := m.busyWithin(after); ok && !m.skipsHoliday(m.date(after+busy)) {
		silence = min(silence, max(busy, int64(3*quantile(gaps, .8))))
	}
	m.due, m.deadline = after+int64(usual), after+max(silence, accepted, leastSlack(hour))
}

// busyWithin returns how long after this time of the week silentLoads loads had come,
// in the slowest of the last weeks.
func (m *Model) busyWithin(t int64) (int64, bool) {
	var waits []int64
	for then := range m.earlier(t, week, 3) {
		if i := m.loads.from(then) + silentLoads - 1; i < len(m.loads) {
			waits = append(waits, int64(m.loads[i].at)-then)
		}
	}
	if len(waits) < 2 {
		return 0, false
	}
	return slices.Max(waits), true
}

// busyAt reports whether a stream was flowing at this time of the last weeks or days.
func (m *Model) busyAt(t int64) bool {
	lag := int64(week)
	if t-int64(m.loads[0].due) < week {
		lag = day
	}
	for then := range m.earlier(t, lag, 2) {
		around := m.loads[m.loads.from(then-2*hour):m.loads.from(then+hour)]
		covers := func(l load) bool { return int64(l.at)-m.pace <= then && then <= l.end()+m.pace }
		if !slices.ContainsFunc(around, covers) && !m.blind.hold(then) {
			return false
		}
	}
	return !m.skipsHoliday(m.date(t))
}

// noteSkipped records the days on which loads were due before l and none came, and
// lets the next loads make up for them.
func (m *Model) noteSkipped(l *load) {
	var missed int64
	if m.table.cycle != 0 && m.updates >= FreshnessUpdates {
		slot := m.slotAfter(max(int64(m.last().due), int64(l.due)-longestGap))
		for ; slot < int64(l.due)-m.within(); slot = m.slotAfter(slot) {
			if !m.habitual(slot) {
				continue
			}
			if missed++; !m.blind.hold(slot) {
				m.days.touch(m.date(slot))
			}
		}
	} else if l.is(late | taught) {
		missed = (int64(l.at) - m.last().end()) / m.table.every
	}
	if missed > 0 && !m.byTotal && !l.is(unseen) {
		var largest int64
		for _, l := range tail(m.loads, max(FreshnessUpdates, int(day/m.table.every))) {
			largest = max(largest, l.expected.rows())
		}
		m.owe(missed*largest, int64(l.at))
		l.flags |= special
	}
}
