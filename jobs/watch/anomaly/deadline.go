package anomaly

import "slices"

const (
	weeksCompared = 6
	// silentLoads is how many loads a table without a timetable must have missed to be late,
	// compared with earlier weeks. By chance, that happens once in 20,000 times.
	silentLoads = 10
)

// setDeadline sets when the next load is due and when it is late. It skips the slots whose
// deadline is not later than after.
func (f *freshness) setDeadline(after int64) {
	h := f.history
	if h.updates < FreshnessUpdates {
		f.due, f.deadline = 0, 0
		return
	}
	if h.timetable.cycle == 0 || f.oftenSkipsSlots() || !f.setSlotDeadline(after) {
		f.setSilenceDeadline(after)
	}
	soon := after + max(3*h.pace, leastSlack(hour))
	if h.isStream() && soon < f.deadline && f.streamedAt(after) && f.streamedAt(soon) {
		f.due, f.deadline = after+h.pace, soon
	}
}

// setSlotDeadline waits for the next slot that requires a load, and reports whether there is one.
func (f *freshness) setSlotDeadline(after int64) bool {
	h := f.history
	cycle := h.timetable.cycle
	slot := int64(h.last().due)
	if after-slot > 2*cycle {
		slot = h.slotAt(after - 2*cycle)
	}
	for end := after + max(3*week, 3*cycle); slot < end; {
		slot = h.slotAfter(slot)
		if !f.required(slot) {
			continue
		}
		if deadline := slot + f.slackAt(slot); deadline > after {
			f.due, f.deadline = slot, deadline
			return true
		}
	}
	return false
}

// required reports whether a load must come at a slot.
func (f *freshness) required(slot int64) bool {
	h := f.history
	if f.usuallyFilled(slot) {
		return !holidaysOf(h).skips(h.date(slot))
	}
	return h.timetable.cycle == day && len(h.timetable.phases) == 1 && holidaysOf(h).worksMakeUpDay(h.date(slot))
}

// usuallyFilled reports whether a slot had a load in earlier weeks. In the first week, it
// compares with earlier days.
func (f *freshness) usuallyFilled(slot int64) bool {
	h := f.history
	if h.timetable.cycle > day {
		return true
	}
	for _, lag := range []int64{week, day} {
		var filled, known int
		for then, l := range h.earlier(h.loads, slot, lag, weeksCompared) {
			if l != nil {
				if lag == day || !isMakeUpDay(h.date(then)) {
					filled++
					known++
				}
				continue
			}
			if f.ignored.contain(then) || holidaysOf(h).skipped(h.date(then)) {
				continue
			}
			known++
			if filled == 0 && (known == 2 || f.excused.contain(then)) {
				return false // the slot is no longer in use
			}
		}
		if known > 0 {
			return 3*filled >= 2*known
		}
	}
	return true
}

// oftenSkipsSlots reports whether the table only seems to have a timetable. That happens
// when its loads are irregular and the polls are regular.
func (f *freshness) oftenSkipsSlots() bool {
	h := f.history
	recent := tail(h.loads, fitLoads)
	skips := 0
	for i := 1; i < len(recent); i++ {
		from, to := int64(recent[i-1].due), int64(recent[i].due)
		if to-from < 6*h.timetable.early || recent[i].is(inGap) {
			continue
		}
		if next := h.slotAfter(from); to-next > h.timetable.tolerance() && !f.ignored.contain(next) && f.required(next) {
			skips++
		}
	}
	return skips > max(3, len(recent)/8)
}

// slackAt returns how long after a slot its load may come. That is longer than usual if the slot
// is always slow, if a person marked lateness as expected, or if the clocks have changed.
func (f *freshness) slackAt(slot int64) int64 {
	h := f.history
	t := &h.timetable
	slack := t.slack
	if t.byDate {
		return slack
	}
	lag := int64(week)
	if slot-int64(h.loads[0].due) < 2*week {
		lag = day
	}
	var delays []float64
	for then, l := range h.earlier(h.loads, slot, max(lag, t.cycle), 3) {
		if l != nil && !l.is(inGap|dateOnly) {
			delays = append(delays, float64(int64(l.at)-then))
		}
	}
	margin := leastSlack(t.every)
	if len(delays) >= 2 {
		if usual := int64(quantile(delays, float64(len(delays)-2)/2)); usual > margin {
			slack = max(slack, usual+margin)
		}
	}
	for i := h.loads.from(slot - max(feedbackLife, 5*t.every)); i < len(h.loads) && len(f.excused) > 0; i++ {
		if l := &h.loads[i]; l.is(expectedLate) {
			slack = max(slack, int64(l.at)-int64(l.due)+margin)
		}
	}
	// After the clocks change, a scheduler that runs on UTC is an hour off until the timetable is refitted.
	if t.cycle > hour {
		then := int64(tail(h.loads, 2*FreshnessUpdates)[0].at)
		slack += max(0, (h.wall(slot)-slot)-(h.wall(then)-then))
	}
	return slack
}

// setSilenceDeadline is for a table without a timetable. It is late when it has had no load
// for far longer than ever before, or during hours that were busy in earlier weeks.
func (f *freshness) setSilenceDeadline(after int64) {
	h := f.history
	recent := tail(h.loads, mostLoads/2)
	var gaps []float64
	var accepted int64
	for i := 1; i < len(recent); i++ {
		from, to := recent[i-1].end(), int64(recent[i].at)
		if recent[i].is(expectedLate) {
			accepted = max(accepted, to-from+(to-from)/4)
		}
		if !recent[i].is(inGap) && !f.ignored.contain((from+to)/2) {
			gaps = append(gaps, float64(to-from))
		}
	}
	if len(gaps) == 0 {
		gaps = []float64{float64(h.timetable.every)}
	}
	usual := median(gaps) // this sorts gaps
	long := gaps[len(gaps)-1]
	if len(gaps) >= 2*FreshnessUpdates {
		long = gaps[len(gaps)-2] // the longest may have been an outage
	}
	silence := int64(long+(1+10/float64(len(gaps)+3))*(long-usual)) + max(leastSlack(int64(usual)), int64(usual)/10)
	if h.timetable.byDate {
		silence += day / 2
	}
	if busy, ok := f.timeForSilentLoads(after); ok && !holidaysOf(h).skips(h.date(after+busy)) {
		silence = min(silence, max(busy, int64(3*quantile(gaps, .8))))
	}
	f.due = after + int64(usual)
	f.deadline = after + max(silence, accepted, leastSlack(hour))
}

// timeForSilentLoads returns how long it took for silentLoads loads to come after this time
// of the week, in the slowest of the last weeks.
func (f *freshness) timeForSilentLoads(t int64) (int64, bool) {
	h := f.history
	var waits []int64
	for then := range h.earlier(nil, t, week, 3) {
		if i := h.loads.from(then) + silentLoads - 1; i < len(h.loads) {
			waits = append(waits, int64(h.loads[i].at)-then)
		}
	}
	if len(waits) < 2 {
		return 0, false
	}
	return slices.Max(waits), true
}

// streamedAt reports whether a stream was being written at this time in the last weeks or days.
func (f *freshness) streamedAt(t int64) bool {
	h := f.history
	lag := int64(week)
	if t-int64(h.loads[0].due) < week {
		lag = day
	}
	for then := range h.earlier(nil, t, lag, 2) {
		nearby := h.loads[h.loads.from(then-2*hour):h.loads.from(then+hour)]
		covers := func(l load) bool { return int64(l.at)-h.pace <= then && then <= l.end()+h.pace }
		if !slices.ContainsFunc(nearby, covers) && !f.ignored.contain(then) {
			return false
		}
	}
	return !holidaysOf(h).skips(h.date(t))
}
