package anomaly

import "math"

// commit learns from the last load, now that no more of it can come.
func (m *Model) commit() {
	l := m.last()
	record := m.rollUp(&m.days, l)
	if l.is(unsized | unseen | extra) {
		return
	}
	size, now := m.size(l), l.end()
	if m.ordinary != none && l.is(seasonal|judged) && (now > m.owedUntil || logOf(size) < m.ordinary.float()) {
		record.addLift(logOf(size) - m.ordinary.float())
	}
	if l.expected != none && !m.byTotal {
		switch expected := l.expected.rows(); {
		case l.is(flagged) && size < expected:
			m.owe(expected-size, now)
		case now <= m.owedUntil && m.owed > 0 && m.miss(l) > m.allowance(m.sigma.float()):
			m.owed, l.flags = max(0, m.owed-2*(size-expected)), l.flags|special
		}
	}
	m.learn(l)
	m.followShift(now)
}

// learn lets a load into the baseline. An incident stays out, and a spike counts for
// no more than a large load.
func (m *Model) learn(l *load) {
	if l.is(flagged | special | unsized | unseen | extra) {
		return
	}
	value := logOf(m.size(l))
	if l.is(judged) && !l.is(novel) {
		reach := max(2.5*m.sigma.float(), .1)
		value = clamp(value, l.expected.float()-reach, l.expected.float()+reach)
	}
	m.skill.score(m.guesses, value, uint8(clamp(float64(week/m.table.every), 40, 250)))
	l.value = fix(value)
}

// followShift takes a new level that needs no alert: the old one come back, one that
// a person called expected, or one a little higher.
func (m *Model) followShift(now int64) {
	l := m.last()
	if !l.counts() || !l.is(judged) || l.is(flagged) {
		return
	}
	miss, reach := m.miss(l), m.allowance(m.sigma.float())
	switch {
	case math.Abs(miss) < reach:
	case now < m.formerUntil && m.former > 0 && math.Abs(miss-m.former.float()) < math.Abs(miss):
		m.shift(1, m.former.float())
		m.formerUntil = 0
	case m.lessonHolds(now) && miss*m.lesson.float() > 0:
		m.lessonUntil = now + lessonLife
		if run, by := m.run(); run >= 2 {
			m.shift(run, by)
			m.lessonUntil = 0
		} else {
			l.value = none
		}
	default:
		m.shifted()
	}
}

func (m *Model) lessonHolds(now int64) bool { return now < m.lessonUntil }

// run returns how many of the last loads were far off on the same side, and by how much.
func (m *Model) run() (int, float64) {
	var misses []float64
	side, reach := math.Copysign(1, m.miss(m.last())), m.allowance(m.sigma.float())
	for i := len(m.loads) - 1; i >= 0; i-- {
		l := &m.loads[i]
		if l.expected == none || l.is(unsized|unseen|extra) || m.size(l) == 0 || side*m.miss(l) < reach && !l.is(flagged) || side*m.miss(l) < 0 {
			break
		}
		misses = append(misses, m.miss(l))
	}
	if len(misses) == 0 {
		return 0, 0
	}
	return len(misses), median(misses[:min(len(misses), 5)])
}

// shifted takes the level of the last loads for the new one if they have kept it for
// long enough, and reports so. Loads of no rows never become normal by themselves.
func (m *Model) shifted() bool {
	run, by := m.run()
	if run == 0 || !m.lasted(run, m.last().end()-int64(m.loads[len(m.loads)-run].at)) {
		return false
	}
	m.shift(run, by)
	m.former, m.formerUntil, m.owedUntil = fix(-by), m.last().end()+lessonLife, 0
	return true
}

// shift restates the loads before the last few at the new level, so that their
// patterns stay of use.
func (m *Model) shift(run int, by float64) {
	for i := range m.loads {
		switch l := &m.loads[i]; {
		case i >= len(m.loads)-run:
			l.value = fix(logOf(m.size(l)))
			l.flags |= special // its miss says nothing of the spread
		case l.value != none:
			l.value = fix(l.value.float() + by)
		}
	}
}

// youthEnds reports whether the history has just become long enough to tell which of
// the loads that were never judged had gone wrong.
func (m *Model) youthEnds() bool {
	return m.updates == CompletenessUpdates || m.updates == CompletenessUpdates+4
}

// relearn goes through the closed loads again, after they were regrouped or when they
// are to be measured otherwise.
func (m *Model) relearn() {
	m.skill = skill{}
	odd := m.oddOnes()
	for i := range len(m.loads) - 1 {
		l := &m.loads[i]
		m.predict(i)
		if !odd[i] {
			m.learn(l)
		}
	}
}

// oddOnes finds the loads that were not judged and are far smaller than both their
// neighbours and the same slot of the weeks around them.
func (m *Model) oddOnes() []bool {
	closed := m.loads[:len(m.loads)-1]
	odd, shortfalls, steps := make([]bool, len(closed)), make([]float64, len(closed)), []float64(nil)
	for i := range closed {
		l := &closed[i]
		var near []float64
		for j := max(0, i-3); j < min(len(closed), i+4); j++ {
			near = append(near, logOf(m.size(&closed[j])))
		}
		size := logOf(m.size(l))
		shortfalls[i] = median(near) - size
		peer := closed.near(int64(l.due)-week, m.within())
		if peer == nil {
			peer = closed.near(int64(l.due)+week, m.within())
		}
		step := shortfalls[i]
		switch d := m.date(int64(l.due)); {
		case m.table.every >= 4*day:
		case isHoliday(d) && !d.weekend() && m.table.every >= day: // its peer may be a holiday too
		case peer != nil:
			step = logOf(m.size(peer)) - size
		case d.weekend():
			step = 0 // the only weekend so far
		}
		shortfalls[i], steps = min(shortfalls[i], step), append(steps, math.Abs(step))
	}
	if len(steps) < FreshnessUpdates {
		return odd
	}
	reach := m.allowance(1.5 * median(steps))
	for i, l := range closed {
		odd[i] = !l.is(judged) && shortfalls[i] > reach
	}
	return odd
}
