package anomaly

import "math"

const (
	// doubled is the least that counts as a doubled load, of one that should be 1.
	doubled = 1.7
	// erratic is the deviation beyond which no load of a table is too large.
	erratic = .2
	// material is the least drop that matters, as a logarithm: some 17%.
	material = .19
	// deviations is how far chance may take a daily load below its forecast.
	deviations = 2.2
	// lessonLife is how long a lesson holds unless it is needed again: past the same
	// day of the next month.
	lessonLife = 5 * week
)

// volume is what is known of the size of a table's loads.
type volume struct {
	skill skill

	// Of the last load, which is open until the next one begins.
	guesses  guesses
	ordinary fixed // its size on an ordinary day, to measure holidays and month ends by
	sigma    fixed
	judgeAt  int64 // when it will be complete, or 0 once it is judged for good

	owed, owedUntil int64 // rows that did not come or were lost, and may still be made up for
	former          fixed // how far the level was from here before its last shift
	formerUntil     int64
	lesson          fixed // how far from the forecast a load was that a person called expected
	lessonUntil     int64
}

func (m *Model) owe(rows, now int64) {
	if now > m.owedUntil {
		m.owed = 0
	}
	m.owed, m.owedUntil = min(m.owed+rows, math.MaxInt64/4), now+max(day, 7*m.table.every/2)
}

// predict gives the load at i its band, from the loads before it alone.
func (m *Model) predict(i int) {
	l, past := &m.loads[i], m.loads[:i]
	due := int64(l.due)
	m.guesses = m.guess(past, due)
	l.value, l.expected, m.ordinary = none, none, none
	centre, discord, ok := m.skill.blend(m.guesses)
	if !ok {
		return
	}
	usual := m.guesses[weekly*speeds+unchanged]
	l.set(seasonal, usual != none)
	l.set(novel, usual == none && m.table.every < 4*day)
	if m.ordinary = fix(centre); m.table.every < day && usual != none {
		m.ordinary = usual // the blend follows a holiday down within hours
	}
	sigma := m.spread(past, due, l.flags)
	m.sigma = fix(sigma)
	effect := m.calendarEffect(past, due, centre, sigma)
	if effect.special {
		l.flags |= special
	}
	if l.is(novel) && m.table.every < day {
		effect = m.firstWeek(past, due, centre, effect)
	}
	if before, ok := m.precedent(past, due, centre); ok {
		effect.low, effect.high = effect.low+min(0, before-centre), effect.high+max(0, before-centre)
		l.flags |= novel
	}
	sigma = math.Hypot(sigma*m.novelty(), .7*discord)
	// Few rows vary by chance alone, unless the table shows that they do not.
	sigma = max(sigma, min(2*sigma, math.Exp(-centre/2)))
	low := centre + effect.low - m.allowance(sigma)
	high := centre + effect.high + max(math.Log(doubled), 5*sigma, m.spikes(past))
	if m.lessonHolds(due) {
		low, high = min(low, centre+m.lesson.float()-m.allowance(sigma)), max(high, centre+m.lesson.float()+m.allowance(sigma))
	}
	if due < m.formerUntil {
		high += max(m.former.float(), 0)
	}
	l.expected, l.low, l.high = fix(centre+effect.usual), fix(m.floor(past, low, centre+effect.low)), fix(high)
}

// allowance is how far under its forecast a load may be: a drop must be both too large
// for chance and large enough to matter. The more loads a day, the more chances.
func (m *Model) allowance(sigma float64) float64 {
	z := deviations + .15*math.Log(max(1, day/float64(m.table.every)))
	return math.Hypot(material, z*sigma)
}

// novelty widens the band of a slot whose like has not been seen: the first night or
// weekend of an hourly table, or a load after a long break.
func (m *Model) novelty() float64 {
	switch {
	case m.table.every >= 4*day:
		return 1
	case m.guesses[weekly*speeds+unchanged] != none:
		return 1
	case m.guesses[daily*speeds+unchanged] != none:
		return 2
	default:
		return 3
	}
}

// firstWeek allows for a weekend a third as busy as a working day, until both are known.
func (m *Model) firstWeek(past loads, due int64, centre float64, e effect) effect {
	weekend := m.date(due).weekend()
	_, busiest := m.weekRange(past, due, centre)
	e.high = max(e.high, busiest)
	switch first := m.date(int64(past[0].due)); {
	case weekend && !first.weekend():
		e.low = min(e.low, -math.Log(3))
	case !weekend && first.weekend():
		e.high = max(e.high, math.Log(3))
	}
	return e
}

// precedent returns a size that earlier weeks speak for and the blend does not: a step
// too rare to sway it, as from Friday's last hour to Saturday's first, or a size that
// was an incident every time, and so is a pattern.
func (m *Model) precedent(past loads, due int64, centre float64) (float64, bool) {
	if g := m.guesses[weekly*speeds+smoothed]; g != none && m.table.every < day && math.Abs(g.float()-centre) > material {
		return g.float(), true
	}
	var sizes []float64
	for then := range m.earlier(due, week, 3) {
		switch l := past.near(then, m.within()); {
		case l == nil || l.is(special|unsized|unseen):
		case l.value != none || m.size(l) == 0 || m.table.every >= 4*day:
			return 0, false
		default:
			sizes = append(sizes, logOf(m.size(l)))
		}
	}
	if len(sizes) == 0 {
		return 0, false
	}
	return sizes[0], true
}

// spikes is how far above its forecast a load must be in a table that has spikes of its
// own. One that was reported counts only if there is a second, and a doubled load never.
func (m *Model) spikes(past loads) float64 {
	var passed, reported, second float64
	for i := range past {
		switch l := &past[i]; {
		case !l.counts() || !l.is(seasonal|judged):
		case l.is(flagged):
			if miss := m.miss(l); i > 0 && !past[i-1].is(flagged) && math.Abs(miss-math.Ln2) > material {
				reported, second = max(reported, miss), max(second, min(reported, miss))
			}
		case l.value > l.expected:
			passed = max(passed, m.miss(l))
		}
	}
	return max(1.5*passed, 1.2*second)
}

// floor moves the low bound to 0 in a table whose loads are sometimes empty, and to
// at least a row in one where there were always some.
func (m *Model) floor(past loads, low, centre float64) float64 {
	recent := tail(past, max(fitLoads, int(week/m.table.every)))
	zeros, fewest := 0, int64(math.MaxInt64)
	for i := range recent {
		if l := &recent[i]; !l.is(flagged | unsized | unseen | extra) {
			if fewest = min(fewest, m.size(l)); m.size(l) == 0 {
				zeros++
			}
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
