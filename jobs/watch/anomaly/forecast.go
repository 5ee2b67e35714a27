package anomaly

import "math"

// Each simple forecaster assumes one pattern, and follows the table's level at one speed.
const (
	weekly = iota // the same slot of earlier weeks
	daily         // the same slot of earlier days, or the trend if loads are rarer than that
	flat          // no pattern
	patterns
)

const (
	latest    = iota // the last load sets the level
	smoothed         // the last few loads set it, and newer ones count for more
	steady           // the middle of the last several loads sets it
	unchanged        // the level is that of the earlier weeks or days
	speeds
)

const (
	forecasters = patterns * speeds
	levelLoads  = 8  // how many loads the level is taken from
	mostPeers   = 8  // how many earlier weeks or days a pattern is taken from
	fading      = .7 // for smoothed: the weight of a load, relative to the one after it
)

// forecast predicts the size of a load. It blends the simple forecasters, each weighted by how
// well it has done on this table.
type forecast struct {
	history *history
	guesses [forecasters]logSize // each forecaster's size for the last load, or none
	errors  [forecasters]float32 // its recent mean squared error
	tries   [forecasters]uint8   // how many loads went into that mean
}

// guess sets each forecaster's size for the slot at due, from the loads before it.
func (f *forecast) guess(past loads, due int64) {
	for i := range f.guesses {
		f.guesses[i] = none
	}
	recent := make([]*load, 0, levelLoads)
	for i := len(past) - 1; i >= 0 && len(recent) < levelLoads; i-- {
		if past[i].value != none {
			recent = append(recent, &past[i])
		}
	}
	if len(recent) == 0 {
		return
	}
	if !f.history.rare() {
		f.guessPattern(weekly, past, recent, due, week)
	}
	f.guessPattern(daily, past, recent, due, max(day, f.history.timetable.every))
	levels := make([]float64, len(recent))
	for i, l := range recent {
		levels[i] = l.value.float()
	}
	f.setLevels(flat, levels)
}

// guessPattern projects each recent load to due, by the step between the same two slots in
// earlier weeks or days. Using steps avoids the need to model the trend or the level.
func (f *forecast) guessPattern(pattern int, past loads, recent []*load, due, lag int64) {
	tolerance := f.history.timetable.tolerance()
	var ages [mostPeers]int64
	peers := make([]float64, 0, mostPeers)
	for then, l := range f.history.earlier(past, due, lag, mostPeers) {
		if l != nil && l.value != none {
			ages[len(peers)] = due - then
			peers = append(peers, l.value.float())
		}
	}
	if len(peers) == 0 {
		return
	}
	levels := make([]float64, 0, levelLoads)
	steps := make([]float64, 0, mostPeers)
	for _, from := range recent {
		steps = steps[:0]
		for k, peer := range peers {
			if l := past.near(int64(from.due)-ages[k], tolerance); l != nil && l.value != none {
				steps = append(steps, peer-l.value.float())
			}
		}
		if len(steps) > 0 {
			levels = append(levels, from.value.float()+midmean(steps))
		}
	}
	f.setLevels(pattern, levels)
	f.guesses[pattern*speeds+unchanged] = toLogSize(midmean(peers))
}

// setLevels makes a pattern's guess at each speed from some levels, newest first.
func (f *forecast) setLevels(pattern int, levels []float64) {
	if len(levels) == 0 {
		return
	}
	var sum, weights float64
	weight := 1.0
	for _, level := range levels {
		sum += weight * level
		weights += weight
		weight *= fading
	}
	guesses := f.guesses[pattern*speeds:]
	guesses[latest] = toLogSize(levels[0])
	guesses[smoothed] = toLogSize(sum / weights)
	guesses[steady] = toLogSize(midmean(levels))
}

// blend returns the weighted mean of the guesses, if there are any, and how much they disagree.
func (f *forecast) blend() (mean, disagreement float64, ok bool) {
	best := math.Inf(1)
	for i, tries := range f.tries {
		if tries > 0 {
			best = min(best, float64(f.errors[i]))
		}
	}
	if math.IsInf(best, 1) {
		best = 1
	}
	var sum, squares, weights float64
	for i, guess := range f.guesses {
		if guess == none {
			continue
		}
		squaredError := float64(f.errors[i])
		if f.tries[i] == 0 {
			squaredError = best / 4 // a longer pattern has just become usable, and most tables have one
		}
		weight := math.Pow((best+1e-5)/(squaredError+1e-5), 2.5)
		sum += weight * guess.float()
		squares += weight * guess.float() * guess.float()
		weights += weight
	}
	mean = sum / weights
	return mean, math.Sqrt(max(0, squares/weights-mean*mean)), weights > 0
}

// score updates each forecaster's error with the real size of the load that it guessed.
func (f *forecast) score(value float64) {
	memory := uint8(clamp(float64(week/f.history.timetable.every), 40, 250))
	for i, guess := range f.guesses {
		if guess != none {
			off := float32(value - guess.float())
			f.tries[i] = min(f.tries[i]+1, memory)
			f.errors[i] += (off*off - f.errors[i]) / float32(f.tries[i])
		}
	}
}

// novelty returns a factor that widens the range of a slot unlike any seen so far, such as the
// first night or weekend of an hourly table, or a load after a long break.
func (f *forecast) novelty() float64 {
	switch {
	case f.history.rare() || f.guesses[weekly*speeds+unchanged] != none:
		return 1
	case f.guesses[daily*speeds+unchanged] != none:
		return 2
	default:
		return 3
	}
}

// precedent returns a size that earlier weeks suggest and the blend does not. It may come from a
// step that is too rare to affect the blend, such as from Friday's last hour to Saturday's first.
// It may also be a size that was an anomaly every week, and is therefore a pattern.
func (f *forecast) precedent(past loads, due int64, centre float64) (float64, bool) {
	h := f.history
	if g := f.guesses[weekly*speeds+smoothed]; g != none && h.timetable.every < day && math.Abs(g.float()-centre) > leastDrop {
		return g.float(), true
	}
	var newest *load
	for _, l := range h.earlier(past, due, week, 3) {
		switch {
		case l == nil || l.is(exceptional|unknownSize|inGap):
		case l.value != none || h.size(l) == 0 || h.rare():
			return 0, false
		case newest == nil:
			newest = l
		}
	}
	if newest == nil {
		return 0, false
	}
	return logOf(h.size(newest)), true
}

// deviation estimates the standard deviation of the forecast for the slot at due. It uses the
// errors of earlier forecasts, because a fit to the past would look better than it is.
func (f *forecast) deviation(past loads, due int64, like flags) float64 {
	h := f.history
	window := tail(past, max(fitLoads, int(week/h.timetable.every)))
	errors := f.pastErrors(window, like&seasonal)
	if len(errors) < 4 {
		errors = f.pastErrors(window, 0)
	}
	if len(errors) < 2 {
		return 1
	}
	for i, off := range errors {
		errors[i] = math.Abs(off)
	}
	overall := quantile(errors, .8) / 1.28 // as for a normal distribution, but ignoring the worst fifth

	// Nights and weekends may vary more than other times, and so may the last few days.
	lag := int64(week)
	if h.timetable.every < day {
		lag = day
	}
	sameSlot := make([]float64, 0, 2*mostPeers)
	for _, l := range h.earlier(past, due, max(lag, h.timetable.every), 12) {
		if l != nil && l.testsForecast() && !l.is(anomalous) {
			sameSlot = append(sameSlot, h.forecastError(l))
		}
	}
	newest := f.pastErrors(tail(past, levelLoads), 0)
	return overall * relativeError(sameSlot, overall) * relativeError(newest, overall) * (1 + 2/float64(len(errors)))
}

// pastErrors returns the forecast errors of the loads that have all the required flags. Of a long
// anomaly it uses only the first load, or the range would widen until the anomaly fitted into it.
func (f *forecast) pastErrors(window loads, required flags) []float64 {
	errors := make([]float64, 0, len(window))
	for i := range window {
		l := &window[i]
		first := l.is(anomalous) && i > 0 && !window[i-1].is(anomalous)
		if l.testsForecast() && (l.value != none || first) && l.flags&required == required {
			errors = append(errors, f.history.forecastError(l))
		}
	}
	return errors
}

// relativeError returns the ratio of some errors to the overall error. It adds ten average errors,
// which pull the ratio towards 1, and limits the effect of a single drop or spike.
func relativeError(errors []float64, overall float64) float64 {
	const prior = 10.0
	if overall == 0 {
		return 1
	}
	sum := prior
	for _, off := range errors {
		z := clamp(off/overall, -3, 2)
		sum += z * z
	}
	return math.Sqrt(sum / (prior + float64(len(errors))))
}
