package anomaly

import (
	"math"
	"slices"
)

const (
	// doubled is the smallest multiple of its forecast at which a load may have been loaded twice.
	doubled = 1.7
	// erratic is the standard deviation from which a table varies too much for any load to be too large.
	erratic = .2
	// leastDrop is the smallest drop that matters, as a logarithm. It is about 17%.
	leastDrop = .19
	// deviations is how many standard deviations a daily load may be below its forecast by chance.
	deviations = 2.2
	// feedbackLife is how long "This is expected" applies unless the same thing happens again.
	// It reaches past the same day of the next month.
	feedbackLife = 5 * week
)

// volume is the baseline for the size of a table's loads. It gives each load its normal range.
type volume struct {
	history  *history
	forecast forecast

	// These are about the last load.
	ordinary logSize // its expected size on an ordinary day, against which holidays and month ends are measured
	sigma    logSize // the standard deviation of its forecast

	backlog      int64 // rows that did not come or were lost, which a later load may bring
	backlogUntil int64
	oldLevel     logSize // the level before the last shift, relative to the current level
	oldUntil     int64
	allowed      logSize // the forecast error of a load that a person marked as expected
	allowedUntil int64
}

func (v *volume) addBacklog(rows, now int64) {
	if now > v.backlogUntil {
		v.backlog = 0
	}
	v.backlog = min(v.backlog+rows, math.MaxInt64/4)
	v.backlogUntil = now + max(day, 7*v.history.timetable.every/2)
}

// addMissedLoads allows l and the loads after it to bring the rows of the loads that were missed.
func (v *volume) addMissedLoads(missed int64, l *load) {
	h := v.history
	if missed <= 0 || h.byTotal || l.is(inGap) {
		return
	}
	var largest int64
	for _, earlier := range tail(h.loads, max(FreshnessUpdates, int(day/h.timetable.every))) {
		largest = max(largest, earlier.expected.rows())
	}
	v.addBacklog(missed*largest, int64(l.at))
	l.flags |= exceptional
}

// allow makes loads with this forecast error normal for a while.
func (v *volume) allow(forecastError float64, now int64) {
	v.allowed = toLogSize(forecastError)
	v.allowedUntil = now + max(feedbackLife, 5*v.history.timetable.every)
	v.backlogUntil = 0
}

// margin returns how far below its forecast a load may be. A drop must be both too large for chance
// and large enough to matter. More loads a day give chance more tries, so their margin is wider.
func (v *volume) margin(sigma float64) float64 {
	z := deviations + .15*math.Log(max(1, day/float64(v.history.timetable.every)))
	return math.Hypot(leastDrop, z*sigma)
}

// compare returns the anomaly of a load. Its Cause is empty if the load is normal.
func (v *volume) compare(l *load, now int64) Anomaly {
	h := v.history
	a := Anomaly{Kind: Completeness, Seen: h.size(l), Expected: l.expected.rows(), Low: l.low.rows(), High: l.high.rows(), Total: h.byTotal}
	if l.is(offSchedule) {
		// A load outside the timetable may have any size, unless it repeats the last load.
		a.Low = 0
		before := h.loads[:len(h.loads)-1]
		happenedBefore := slices.ContainsFunc(tail(before, CompletenessUpdates), func(l load) bool { return l.is(offSchedule) })
		if happenedBefore || h.byTotal {
			return a
		}
		a.Seen += h.size(&before[len(before)-1])
	}
	if now <= v.backlogUntil && !h.byTotal {
		a.High += v.backlog + v.backlog/8
	}
	switch {
	case a.Seen < a.Low:
		a.Cause = Thin
	case a.Seen <= a.High || a.Seen-a.Expected < 10 || v.sigma.float() >= erratic:
	case !v.asLargeBefore(l) && !v.mayBeMonthEndPeak(l, a):
		a.Cause = Surplus
	}
	return a
}

// asLargeBefore reports whether a load's slot had a normal load of about its size in a recent week.
func (v *volume) asLargeBefore(l *load) bool {
	h := v.history
	for _, peer := range h.earlier(h.loads, int64(l.due), week, loadsAge/week) {
		if peer != nil && peer.value != none && !l.is(offSchedule) && peer.value.float() > logOf(h.size(l))-leastDrop {
			return true
		}
	}
	return false
}

// mayBeMonthEndPeak accepts a large load at the first month end that is observed, unless it
// has the size that loading the same data twice would give.
func (v *volume) mayBeMonthEndPeak(l *load, a Anomaly) bool {
	d := v.history.date(int64(l.due))
	if place := calendarDays.of(d); place < -3 || place > 2 || len(calendarDays.lifts(v.history.days, d)) > 0 {
		return false
	}
	return math.Abs(logOf(a.Seen)-logOf(2*a.Expected)) > max(2*v.sigma.float(), .05)
}
