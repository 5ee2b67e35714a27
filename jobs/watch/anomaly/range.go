package anomaly

import "math"

// effect is how a day differs from an ordinary one, as logarithms: usually, at least and at most.
type effect struct {
	usual, low, high float64
	exceptional      bool
}

// predict sets the forecast and the normal range of the load at index i, using only the loads before it.
func (v *volume) predict(i int) {
	h := v.history
	l := &h.loads[i]
	past := h.loads[:i]
	due := int64(l.due)
	l.value = none
	l.expected = none
	v.ordinary = none
	v.forecast.guess(past, due)
	centre, disagreement, ok := v.forecast.blend()
	if !ok {
		return
	}
	usual := v.forecast.guesses[weekly*speeds+unchanged]
	frequent := h.timetable.every < day
	l.set(seasonal, usual != none)
	l.set(uncertain, usual == none && !h.rare())
	v.ordinary = toLogSize(centre)
	if frequent && usual != none {
		v.ordinary = usual // on a holiday, the blend falls to the holiday's level within hours
	}
	sigma := v.forecast.deviation(past, due, l.flags)
	v.sigma = toLogSize(sigma)

	effect := v.calendarEffect(past, due, centre, sigma)
	if effect.exceptional {
		l.flags |= exceptional
	}
	if l.is(uncertain) && frequent {
		effect = v.widenForFirstWeek(past, due, centre, effect)
	}
	if before, ok := v.forecast.precedent(past, due, centre); ok {
		effect.low += min(0, before-centre)
		effect.high += max(0, before-centre)
		l.flags |= uncertain
	}

	sigma = math.Hypot(sigma*v.forecast.novelty(), .7*disagreement)
	// Small counts vary a lot by chance, unless the table's history shows that they do not.
	sigma = max(sigma, min(2*sigma, math.Exp(-centre/2)))
	low := centre + effect.low - v.margin(sigma)
	high := centre + effect.high + max(math.Log(doubled), 5*sigma, v.spikeLimit(past))
	if due < v.allowedUntil {
		low = min(low, centre+v.allowed.float()-v.margin(sigma))
		high = max(high, centre+v.allowed.float()+v.margin(sigma))
	}
	if due < v.oldUntil {
		high += max(v.oldLevel.float(), 0)
	}
	l.expected = toLogSize(centre + effect.usual)
	l.low = toLogSize(v.floor(past, low, centre+effect.low))
	l.high = toLogSize(high)
}

// calendarEffect returns the effect of holidays and of the day of the month on the load at due.
func (v *volume) calendarEffect(past loads, due int64, centre, sigma float64) effect {
	h := v.history
	d := h.date(due)
	var total effect
	if !h.rare() {
		total = monthEffect(h.days, d, sigma)
	}
	peak := total.high
	for _, e := range holidaysOf(h).followed(d, nearHoliday, sigma) {
		quietest, _ := v.weekRange(past, due, centre)
		holiday := e.effect(d, quietest)
		total = effect{holiday.usual, min(total.low, holiday.low), max(total.high, peak+holiday.high), true}
	}
	if isMakeUpDay(d) && !h.rare() && (d.weekend() || (d - 1).weekend()) {
		if _, busiest := v.weekRange(past, due, centre); busiest > v.margin(sigma) {
			total.high += busiest
			total.exceptional = true
		}
	}
	return total
}

// weekRange returns how far the quietest and the busiest recent day were from centre, at the same time of day.
func (v *volume) weekRange(past loads, due int64, centre float64) (low, high float64) {
	for _, l := range v.history.earlier(past, due, day, 14) {
		if l != nil && l.value != none {
			low = min(low, l.value.float()-centre)
			high = max(high, l.value.float()-centre)
		}
	}
	return low, high
}

// widenForFirstWeek allows a weekend to be a third as busy as a working day, until both have been seen.
func (v *volume) widenForFirstWeek(past loads, due int64, centre float64, e effect) effect {
	_, busiest := v.weekRange(past, due, centre)
	e.high = max(e.high, busiest)
	weekend := v.history.date(due).weekend()
	beganOnWeekend := v.history.date(int64(past[0].due)).weekend()
	switch {
	case weekend && !beganOnWeekend:
		e.low = min(e.low, -math.Log(3))
	case !weekend && beganOnWeekend:
		e.high = max(e.high, math.Log(3))
	}
	return e
}

// spikeLimit returns how far above its forecast a load may be in a table that often has spikes.
// A spike that raised an alert counts only if there was a second one. A doubled load never counts.
func (v *volume) spikeLimit(past loads) float64 {
	var passed, reported, second float64
	for i := range past {
		switch l := &past[i]; {
		case !l.testsForecast() || !l.is(seasonal|judged):
		case l.is(anomalous):
			if spike := v.history.forecastError(l); i > 0 && !past[i-1].is(anomalous) && math.Abs(spike-math.Ln2) > leastDrop {
				second = max(second, min(reported, spike))
				reported = max(reported, spike)
			}
		case l.value > l.expected:
			passed = max(passed, v.history.forecastError(l))
		}
	}
	return max(1.5*passed, 1.2*second)
}

// floor lowers the low end of the range to 0 if the table's loads are sometimes empty, and
// raises it to one row if they never are.
func (v *volume) floor(past loads, low, centre float64) float64 {
	h := v.history
	recent := tail(past, max(fitLoads, int(week/h.timetable.every)))
	zeros := 0
	fewest := int64(math.MaxInt64)
	for i := range recent {
		if recent[i].is(anomalous | unmeasured) {
			continue
		}
		size := h.size(&recent[i])
		fewest = min(fewest, size)
		if size == 0 {
			zeros++
		}
	}
	switch {
	case zeros > 1 && low < logOf(10), zeros*10 > len(recent):
		return 0
	case fewest >= 3 && centre > logOf(3):
		return max(low, logOf(1))
	default:
		return max(low, 0)
	}
}
