package anomaly

import "math"

// A forecast blends simple forecasters, each weighted by how well it has done on this
// table. They differ in the pattern that they assume, and in how fast they follow the level.
const (
	weekly    = iota // the same slot of earlier weeks
	daily            // the same slot of earlier days or, for rarer loads, the trend
	flat             // no pattern
	patterns         // how many there are
	latest    = 0    // the last load sets the level
	smoothed  = 1    // the last few do, the newer the more
	steady    = 2    // the middle of the last several does
	unchanged = 3    // the level is that of the earlier weeks or days
	speeds    = 4

	forecasters = patterns * speeds
	levelLoads  = 8
	mostPeers   = 8
	fading      = .7 // the weight of a load against the one after it, when smoothed
)

// guesses holds a number for each forecaster, or none.
type guesses [forecasters]fixed

// guess returns each forecaster's size for the slot at due, from the loads before it.
func (m *Model) guess(past loads, due int64) guesses {
	var g guesses
	for i := range g {
		g[i] = none
	}
	recent := make([]*load, 0, levelLoads)
	for i := len(past) - 1; i >= 0 && len(recent) < levelLoads; i-- {
		if past[i].value != none {
			recent = append(recent, &past[i])
		}
	}
	if len(recent) == 0 {
		return g
	}
	if m.table.every < 4*day {
		m.guessBy(g[weekly*speeds:], past, recent, due, week)
	}
	m.guessBy(g[daily*speeds:], past, recent, due, max(day, m.table.every))
	levels := make([]float64, len(recent))
	for i, l := range recent {
		levels[i] = l.value.float()
	}
	follow(g[flat*speeds:], levels)
	return g
}

// guessBy carries each recent load forward to due, by the step that there was between
// the same two slots in earlier weeks or days. Steps need no model of trend or level.
func (m *Model) guessBy(g []fixed, past loads, recent []*load, due, lag int64) {
	within := m.within()
	var backs [mostPeers]int64
	peers := make([]float64, 0, mostPeers)
	for then := range m.earlier(due, lag, mostPeers) {
		if l := past.near(then, within); l != nil && l.value != none {
			backs[len(peers)] = due - then
			peers = append(peers, l.value.float())
		}
	}
	if len(peers) == 0 {
		return
	}
	levels, steps := make([]float64, 0, levelLoads), make([]float64, 0, mostPeers)
	for _, from := range recent {
		steps = steps[:0]
		for k, peer := range peers {
			if l := past.near(int64(from.due)-backs[k], within); l != nil && l.value != none {
				steps = append(steps, peer-l.value.float())
			}
		}
		if len(steps) > 0 {
			levels = append(levels, from.value.float()+midmean(steps))
		}
	}
	follow(g, levels)
	g[unchanged] = fix(midmean(peers))
}

// follow sums up levels, newest first, at each speed.
func follow(g []fixed, levels []float64) {
	if len(levels) == 0 {
		return
	}
	sum, weights, weight := 0.0, 0.0, 1.0
	for _, level := range levels {
		sum, weights, weight = sum+weight*level, weights+weight, weight*fading
	}
	g[latest], g[smoothed], g[steady] = fix(levels[0]), fix(sum/weights), fix(midmean(levels))
}

// skill is each forecaster's recent mean squared error, and how many loads that is of.
type skill struct {
	errors [forecasters]float32
	tries  [forecasters]uint8
}

// blend returns the weighted mean of the guesses, if there are any, and how much they disagree.
func (s *skill) blend(g guesses) (mean, discord float64, ok bool) {
	best := math.Inf(1)
	for i, tries := range s.tries {
		if tries > 0 {
			best = min(best, float64(s.errors[i]))
		}
	}
	if math.IsInf(best, 1) {
		best = 1
	}
	var sum, squares, weights float64
	for i, guess := range g {
		if guess == none {
			continue
		}
		miss := float64(s.errors[i])
		if s.tries[i] == 0 {
			miss = best / 4 // a longer pattern can be used for the first time, and most tables have one
		}
		weight := math.Pow((best+1e-5)/(miss+1e-5), 2.5)
		sum, squares, weights = sum+weight*guess.float(), squares+weight*guess.float()*guess.float(), weights+weight
	}
	mean = sum / weights
	return mean, math.Sqrt(max(0, squares/weights-mean*mean)), weights > 0
}

// score counts a load for or against each forecaster, with a memory of so many loads.
func (s *skill) score(g guesses, value float64, memory uint8) {
	for i, guess := range g {
		if guess != none {
			miss := float32(value - guess.float())
			s.tries[i] = min(s.tries[i]+1, memory)
			s.errors[i] += (miss*miss - s.errors[i]) / float32(s.tries[i])
		}
	}
}

// spread estimates the standard deviation of the forecast for the slot at due, from
// how far the earlier forecasts were off. It is never taken from a fit to the past.
func (m *Model) spread(past loads, due int64, like flags) float64 {
	window := tail(past, max(fitLoads, int(week/m.table.every)))
	misses := m.misses(window, like&seasonal)
	if len(misses) < 4 {
		misses = m.misses(window, 0)
	}
	if len(misses) < 2 {
		return 1
	}
	n := float64(len(misses))
	newest := m.misses(tail(past, levelLoads), 0)
	for i, miss := range misses {
		misses[i] = math.Abs(miss)
	}
	overall := quantile(misses, .8) / 1.28 // as in a normal distribution, but blind to the worst fifth

	// Nights and weekends may be noisier than the rest, and so may these days.
	same, lag := make([]float64, 0, 2*mostPeers), int64(week)
	if m.table.every < day {
		lag = day
	}
	for then := range m.earlier(due, max(lag, m.table.every), 12) {
		if l := past.near(then, m.within()); l != nil && l.counts() && !l.is(flagged) {
			same = append(same, m.miss(l))
		}
	}
	return overall * relative(same, overall) * relative(newest, overall) * (1 + 2/n)
}

// relative says how much larger than overall some misses are, drawn towards 1 as if
// by ten ordinary ones. No single miss counts for much, and a spike for least.
func relative(misses []float64, overall float64) float64 {
	const prior = 10.0
	if overall == 0 {
		return 1
	}
	sum := prior
	for _, miss := range misses {
		z := clamp(miss/overall, -3, 2)
		sum += z * z
	}
	return math.Sqrt(sum / (prior + float64(len(misses))))
}

func (l *load) counts() bool { return l.expected != none && !l.is(special|unsized|unseen|extra) }

func (m *Model) miss(l *load) float64 { return logOf(m.size(l)) - l.expected.float() }

// misses counts an incident's first load only: tails are real, but a long incident
// must not widen the band until it fits.
func (m *Model) misses(window loads, only flags) []float64 {
	misses := make([]float64, 0, len(window))
	for i := range window {
		l := &window[i]
		first := l.is(flagged) && i > 0 && !window[i-1].is(flagged)
		if l.counts() && (l.value != none || first) && l.flags&only == only {
			misses = append(misses, m.miss(l))
		}
	}
	return misses
}
