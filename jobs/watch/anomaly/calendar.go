package anomaly

import (
	"math"
	"slices"
)

// holidaysCompared is how many of the latest holidays of a class count as evidence.
const holidaysCompared = 8

// effect is how a day differs from an ordinary one: usually, at least and at most.
type effect struct {
	usual, low, high float64
	special          bool
}

// reading is one way in which a table may follow a calendar.
type reading struct {
	calendar int
	lag      date // 1 if a load holds the rows of the day before
	covers   date // how many days' rows a load holds
}

// class is that of the days whose rows a load on d holds.
func (r reading) class(d date) dayClass {
	if r.covers <= 1 {
		return classOf(r.calendar, d-r.lag)
	}
	var off date
	for back := range r.covers {
		if then := d - r.lag - back; !then.weekend() && classOf(r.calendar, then) == major {
			off++
		}
	}
	switch {
	case 3*off >= r.covers:
		return major
	case off > 0:
		return minor
	default:
		return plainDay
	}
}

// evidence is how a table behaved on the latest days of each class, newest first.
type evidence struct {
	reading
	lifts        [major + 1][]float64
	skips, tries [major + 1]int
	score        float64 // above 0 if it follows the calendar
}

func (m *Model) gather(r reading, before date, noticeable float64) evidence {
	e := evidence{reading: r}
	var departed [major + 1]int
	for _, record := range slices.Backward(m.days) {
		d := date(record.date)
		if d >= before || r.covers <= 1 && (d-r.lag).weekend() || record.loads > 0 && record.lifts == 0 {
			continue
		}
		class := r.class(d)
		if class < shoulder || e.tries[class] == holidaysCompared {
			continue
		}
		if e.tries[class]++; record.loads == 0 {
			e.skips[class]++
		} else {
			e.lifts[class] = append(e.lifts[class], record.lift.float())
		}
		if record.loads == 0 || math.Abs(record.lift.float()) > noticeable {
			departed[class]++
		}
	}
	// Working through a minor holiday says little of the major ones.
	e.score = float64(departed[major]+departed[minor]) - .7*float64(e.tries[major]-departed[major]) - .2*float64(e.tries[minor]-departed[minor])
	return e
}

// followed returns the evidence of each calendar that has d for a day of at least
// this class, and that the table's history shows it to follow.
func (m *Model) followed(d date, least dayClass, sigma float64) []evidence {
	var found []evidence
	covers, noticeable := date(1), max(2*sigma, .05)
	if m.table.every >= 4*day {
		covers = date(min(m.table.every/day, 31))
	}
	for calendar := range calendars {
		same, before := reading{calendar, 0, covers}, reading{calendar, 1, covers}
		if same.class(d) < least && before.class(d) < least {
			continue
		}
		both := []evidence{m.gather(same, d, noticeable), m.gather(before, d, noticeable)}
		for i, e := range both {
			if e.score > 0 && e.score >= both[1-i].score && e.class(d) >= least {
				found = append(found, e)
			}
		}
	}
	return found
}

// skipsHoliday reports whether d is a holiday of a kind on which the table has had no loads.
func (m *Model) skipsHoliday(d date) bool {
	return slices.ContainsFunc(m.followed(d, minor, math.Inf(1)), func(e evidence) bool {
		class := e.class(d)
		return e.tries[class] == 0 || 3*e.skips[class] >= e.tries[class] || class == minor && 2*e.skips[major] > e.tries[major]
	})
}

func (m *Model) skippedForHoliday(d date) bool {
	record := m.days.on(d)
	return record != nil && record.loads == 0 && isHoliday(d)
}

// worksMakeUpDay reports whether d is a make-up day, and the last two had loads.
func (m *Model) worksMakeUpDay(d date) bool {
	if !isMakeUpDay(d) {
		return false
	}
	return slices.ContainsFunc(m.followed(d, makeUp, math.Inf(1)), func(e evidence) bool {
		worked := 0
		for then := d - 1; e.class(d) == makeUp && then > date(m.days[0].date) && worked < 2; then-- {
			if e.class(then) != makeUp {
				continue
			}
			if record := m.days.on(then); record == nil || record.loads == 0 {
				return false
			}
			worked++
		}
		return worked == 2
	})
}

// calendarEffect says what holidays and the time of the month do to the load at due.
func (m *Model) calendarEffect(past loads, due int64, centre, sigma float64) effect {
	d := m.date(due)
	total := m.monthEffect(d, sigma)
	peak := total.high
	for _, e := range m.followed(d, shoulder, sigma) {
		rest, _ := m.weekRange(past, due, centre)
		h := e.effect(d, rest)
		total = effect{h.usual, min(total.low, h.low), max(total.high, peak+h.high), total.special || h.special}
	}
	if isMakeUpDay(d) && m.table.every < 4*day && (d.weekend() || (d - 1).weekend()) {
		if _, work := m.weekRange(past, due, centre); work > m.allowance(sigma) {
			total.high, total.special = total.high+work, true
		}
	}
	return total
}

// weekRange returns how far the quietest and the busiest day of the last week were
// from centre, at the same time of day.
func (m *Model) weekRange(past loads, due int64, centre float64) (low, high float64) {
	for then := range m.earlier(due, day, 14) {
		if l := past.near(then, m.within()); l != nil && l.value != none {
			low, high = min(low, l.value.float()-centre), max(high, l.value.float()-centre)
		}
	}
	return low, high
}

// effect reaches as far as holidays of the class have gone, and a little further,
// since no two are alike. rest is how far down the table's own day of rest is.
func (e evidence) effect(d date, rest float64) effect {
	class := e.class(d)
	var usual, low, high [major + 1]float64
	for c, lifts := range e.lifts {
		if len(lifts) > 0 {
			usual[c] = median(lifts)
			low[c], high[c] = min(quantile(lifts, .1), 0), max(lifts[len(lifts)-1], 0)
		}
	}
	deepest := min(low[major], low[minor], rest)
	if len(e.lifts[major]) == 0 {
		deepest = min(deepest, 3*low[minor])
	}
	out := effect{usual[class], deepest * 1.2, high[class], true}
	if class != major {
		out.low = min(low[class], deepest*.4)
	}
	if e.covers <= 1 && (d - e.lag).weekend() { // much of the drop is in the forecast already
		out.usual, out.low = 0, out.low*.6
	}
	return out
}
