package anomaly

import (
	"iter"
	"slices"
)

// Single loads are kept for twelve weeks, within these limits on their number.
const (
	fewestLoads = 60
	mostLoads   = 700 // a little over four weeks of hourly loads
	loadsAge    = 12 * week
)

const (
	// streamPause is the longest pause between two parts of one load. A table that never
	// pauses for longer is a stream, and each clock hour counts as one load.
	streamPause = 8 * minute
	// streamSpan is how long a table must be written without such a pause to count as a stream.
	streamSpan = 25 * minute
)

// history is the past loads of a table, and the timetable that they follow. Both freshness
// and completeness are judged from it.
type history struct {
	localTime
	loads     loads
	days      days
	timetable timetable
	updates   int64 // how many loads have been learned from
	pace      int64 // the longest usual pause within a load
	byTotal   bool  // the table is reloaded or trimmed, so its total is judged and not its growth
}

// last returns the newest load, to which more parts may still be added.
func (h *history) last() *load { return &h.loads[len(h.loads)-1] }

// lastLoadTime returns when the last load came, or 0 if that is not known.
func (h *history) lastLoadTime() int64 {
	if len(h.loads) == 0 || h.last().is(dateOnly) {
		return 0
	}
	return h.last().end()
}

// size returns the number of rows by which a load's completeness is judged.
func (h *history) size(l *load) int64 {
	if h.byTotal {
		return l.total
	}
	return max(l.added, 0)
}

// forecastError returns how far a load was above its forecast, as a logarithm.
func (h *history) forecastError(l *load) float64 { return logOf(h.size(l)) - l.expected.float() }

// rare reports whether the loads are too far apart to have a pattern within the week.
func (h *history) rare() bool { return h.timetable.every >= 4*day }

// onlyGrows is false while the table is learning, when a fall is more likely a reload.
func (h *history) onlyGrows() bool { return !h.byTotal && h.updates >= CompletenessUpdates }

// isStream reports whether the table is written all the time.
func (h *history) isStream() bool {
	recent := tail(h.loads, FreshnessUpdates)
	long := 0
	for _, l := range recent {
		if l.span >= streamSpan {
			long++
		}
	}
	return h.pace > 0 && h.timetable.every < 90*minute && long > 0 && 2*long >= len(recent)-1
}

// earlier yields the same time of up to n earlier days or weeks, as far as the loads go back. With
// each time, it yields the load of past that fills that slot, or nil.
func (h *history) earlier(past loads, t, lag, n int64) iter.Seq2[int64, *load] {
	tolerance := h.timetable.tolerance()
	return func(yield func(int64, *load) bool) {
		for k := int64(1); k <= n; k++ {
			then := h.add(t, -k*lag)
			if then <= int64(h.loads[0].due)-tolerance || !yield(then, past.near(then, tolerance)) {
				return
			}
		}
	}
}

// append adds a new load, and drops those that are too old.
func (h *history) append(l load) {
	if !l.is(inGap) {
		h.updates++
	}
	old := h.loads.from(int64(l.due) - loadsAge)
	most := max(mostLoads, int(8*day/max(h.timetable.every, cycles[0]))) // always a whole week
	old = max(0, min(old, len(h.loads)+1-fewestLoads), len(h.loads)+1-most)
	h.loads = push(h.loads, l, old)
}

// extendLast adds a part to the last load.
func (h *history) extendLast(part load) {
	last := h.last()
	if pause := int64(part.at) - last.end(); pause < streamPause {
		h.pace = max(pause, h.pace-h.pace/32)
	}
	last.absorb(part)
	last.flags |= part.flags & reportedLate
	if h.isStream() {
		h.updates++
	}
}

// rollUp counts a load into its day.
func (h *history) rollUp(ds *days, l *load) *dayRecord {
	r := ds.extendTo(h.date(int64(l.due)))
	if h.byTotal {
		r.rows = 0
	}
	r.rows += h.size(l)
	r.loads = max(r.loads, r.loads+1) // max prevents an overflow
	if l.is(anomalous | reportedLate) {
		r.anomalies = max(r.anomalies, r.anomalies+1)
	}
	return r
}

// chooseMeasure sets byTotal if the table is often rewritten, and reports whether it changed.
func (h *history) chooseMeasure() bool {
	recent := tail(h.loads, 2*CompletenessUpdates)
	var rewrites, inPlace int
	for _, l := range recent {
		if l.is(rewritten) {
			rewrites++
		} else if l.added == 0 && !l.is(unknownSize|anomalous) {
			inPlace++
		}
	}
	if 4*inPlace >= 3*len(recent) {
		rewrites += inPlace
	}
	was := h.byTotal
	h.byTotal = rewrites >= 2 && rewrites*8 >= len(recent) || was && rewrites > 0
	return h.byTotal != was
}

// refit fits the timetable to the recent loads, and reports whether it now has other slots.
func (h *history) refit() bool {
	old := h.timetable
	t := h.fit()
	h.timetable = t
	if t.cycle == 0 && old.cycle == 0 {
		return false
	}
	return t.cycle != old.cycle || len(t.phases) != len(old.phases) || t.byDate != old.byDate
}

func (h *history) fit() timetable {
	var exact, dates []int64
	for _, l := range tail(h.loads, fitLoads) {
		if l.is(inGap) {
			continue
		}
		wall := h.wall(int64(l.at))
		dates = append(dates, wall-wall%day+day/2)
		if !l.is(dateOnly) {
			exact = append(exact, wall)
		}
	}
	if len(exact) < len(dates) && len(exact) < FreshnessUpdates {
		t := fitTimes(slices.Compact(dates))
		t.slack = day / 2
		t.early = day / 2
		t.byDate = true
		return t
	}
	t := fitTimes(exact)
	if t.cycle == 0 && len(exact) > CompletenessUpdates { // the schedule may have changed
		if recent := fitTimes(tail(exact, CompletenessUpdates)); recent.cycle != 0 && len(recent.phases) == 1 {
			return recent
		}
	}
	return t
}
