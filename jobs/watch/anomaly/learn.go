package anomaly

import "math"

// closeLast learns from the last load, now that the next one has begun.
func (v *volume) closeLast() {
	h := v.history
	l := h.last()
	record := h.rollUp(&h.days, l)
	if l.is(unmeasured) {
		return
	}
	size := h.size(l)
	now := l.end()
	if v.ordinary != none && l.is(seasonal|judged) && (now > v.backlogUntil || logOf(size) < v.ordinary.float()) {
		record.addLift(logOf(size) - v.ordinary.float())
	}
	if l.expected != none && !h.byTotal {
		switch expected := l.expected.rows(); {
		case l.is(anomalous) && size < expected:
			v.addBacklog(expected-size, now)
		case now <= v.backlogUntil && v.backlog > 0 && h.forecastError(l) > v.margin(v.sigma.float()):
			v.backlog = max(0, v.backlog-2*(size-expected))
			l.flags |= exceptional
		}
	}
	v.learn(l)
	v.followLevel(now)
}

// learn adds a load to the baseline. An anomalous load is left out, and an outlier is limited
// to the size of a large or small normal load.
func (v *volume) learn(l *load) {
	if l.is(anomalous | exceptional | unmeasured) {
		return
	}
	value := logOf(v.history.size(l))
	if l.is(judged) && !l.is(uncertain) {
		limit := max(2.5*v.sigma.float(), .1)
		value = clamp(value, l.expected.float()-limit, l.expected.float()+limit)
	}
	v.forecast.score(value)
	l.value = toLogSize(value)
}

// followLevel moves to a new level that needs no alert: the old level when it comes back, a
// level that a person marked as expected, or a slightly higher one.
func (v *volume) followLevel(now int64) {
	l := v.history.last()
	if !l.testsForecast() || !l.is(judged) || l.is(anomalous) {
		return
	}
	switch off := v.history.forecastError(l); {
	case math.Abs(off) < v.margin(v.sigma.float()):
	case now < v.oldUntil && v.oldLevel > 0 && math.Abs(off-v.oldLevel.float()) < math.Abs(off):
		v.shiftLevel(1, v.oldLevel.float())
		v.oldUntil = 0
	case now < v.allowedUntil && off*v.allowed.float() > 0:
		v.allowedUntil = now + feedbackLife
		if count, by := v.loadsAtOtherLevel(); count >= 2 {
			v.shiftLevel(count, by)
			v.allowedUntil = 0
		} else {
			l.value = none
		}
	default:
		v.adoptLastingLevel()
	}
}

// loadsAtOtherLevel returns how many of the last loads were far from their forecasts in the
// same direction, and by how much.
func (v *volume) loadsAtOtherLevel() (count int, by float64) {
	h := v.history
	direction := math.Copysign(1, h.forecastError(h.last()))
	margin := v.margin(v.sigma.float())
	var errors []float64
	for i := len(h.loads) - 1; i >= 0; i-- {
		l := &h.loads[i]
		if l.expected == none || l.is(unmeasured) || h.size(l) == 0 {
			break
		}
		off := h.forecastError(l)
		if direction*off < 0 || direction*off < margin && !l.is(anomalous) {
			break
		}
		errors = append(errors, off)
	}
	if len(errors) == 0 {
		return 0, 0
	}
	return len(errors), median(errors[:min(len(errors), 5)])
}

// isNewNormal reports whether something has lasted for long enough to become the baseline.
func isNewNormal(loads int, seconds int64) bool {
	return loads >= 5 && seconds >= day || loads >= 3 && seconds >= 2*week-day
}

// adoptLastingLevel makes the level of the last loads the baseline if they have kept it for long
// enough, and reports whether it did. Loads with no rows never become normal in this way.
func (v *volume) adoptLastingLevel() bool {
	h := v.history
	count, by := v.loadsAtOtherLevel()
	if count == 0 || !isNewNormal(count, h.last().end()-int64(h.loads[len(h.loads)-count].at)) {
		return false
	}
	v.shiftLevel(count, by)
	v.oldLevel = toLogSize(-by)
	v.oldUntil = h.last().end() + feedbackLife
	v.backlogUntil = 0
	return true
}

// shiftLevel scales all but the last count loads to the new level, so that their patterns stay useful.
func (v *volume) shiftLevel(count int, by float64) {
	h := v.history
	for i := range h.loads {
		switch l := &h.loads[i]; {
		case i >= len(h.loads)-count:
			l.value = toLogSize(logOf(h.size(l)))
			l.flags |= exceptional // its forecast error says nothing about the usual variation
		case l.value != none:
			l.value = toLogSize(l.value.float() + by)
		}
	}
}

// relearn builds the baseline again from all loads but the last.
func (v *volume) relearn() {
	h := v.history
	v.forecast = forecast{history: h}
	outliers := v.earlyOutliers()
	for i := range len(h.loads) - 1 {
		v.predict(i)
		if !outliers[i] {
			v.learn(&h.loads[i])
		}
	}
}

// earlyOutliers marks the loads that were never judged, and are far smaller than both their
// neighbours and the same slot one week away.
func (v *volume) earlyOutliers() []bool {
	h := v.history
	closed := h.loads[:len(h.loads)-1]
	shortfalls := make([]float64, len(closed))
	var steps []float64
	for i := range closed {
		l := &closed[i]
		var neighbours []float64
		for j := max(0, i-3); j < min(len(closed), i+4); j++ {
			neighbours = append(neighbours, logOf(h.size(&closed[j])))
		}
		size := logOf(h.size(l))
		shortfalls[i] = median(neighbours) - size
		peer := closed.near(int64(l.due)-week, h.timetable.tolerance())
		if peer == nil {
			peer = closed.near(int64(l.due)+week, h.timetable.tolerance())
		}
		step := shortfalls[i]
		switch d := h.date(int64(l.due)); {
		case h.rare():
		case isHoliday(d) && !d.weekend() && h.timetable.every >= day: // its peer may be a holiday too
		case peer != nil:
			step = logOf(h.size(peer)) - size
		case d.weekend():
			step = 0 // this is the only weekend so far
		}
		shortfalls[i] = min(shortfalls[i], step)
		steps = append(steps, math.Abs(step))
	}
	outliers := make([]bool, len(closed))
	if len(steps) < FreshnessUpdates {
		return outliers
	}
	margin := v.margin(1.5 * median(steps))
	for i, l := range closed {
		outliers[i] = !l.is(judged) && shortfalls[i] > margin
	}
	return outliers
}
