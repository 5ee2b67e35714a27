package anomaly

import (
	"math"
	"slices"
)

// holidaysCompared is how many of the latest holidays of a class are used as evidence.
const holidaysCompared = 8

// holidays works out which calendars a table follows, from how it behaved on past holidays.
type holidays struct {
	days   days
	covers date // how many days' rows one load holds
}

func holidaysOf(h *history) holidays {
	if h.rare() {
		return holidays{h.days, date(min(h.timetable.every/day, 31))}
	}
	return holidays{h.days, 1}
}

// hypothesis is one way in which a table may follow a calendar.
type hypothesis struct {
	calendar int
	lag      date // 1 if a load holds the rows of the day before
	covers   date // how many days' rows one load holds
}

// class returns the class of the days whose rows a load on d holds.
func (p hypothesis) class(d date) dayClass {
	if p.covers <= 1 {
		return classOf(p.calendar, d-p.lag)
	}
	var daysOff date
	for back := range p.covers {
		if then := d - p.lag - back; !then.weekend() && classOf(p.calendar, then) == major {
			daysOff++
		}
	}
	switch {
	case 3*daysOff >= p.covers:
		return major
	case daysOff > 0:
		return minor
	default:
		return plainDay
	}
}

// evidence is how a table behaved on the latest days of each class, newest first.
type evidence struct {
	hypothesis
	lifts [major + 1][]float64
	seen  [major + 1]int // how many such days there were
	skips [major + 1]int // how many of them had no load
	score float64        // positive if the table follows the calendar
}

func (h holidays) evidenceFor(p hypothesis, before date, noticeable float64) evidence {
	e := evidence{hypothesis: p}
	var unusual [major + 1]int
	for _, record := range slices.Backward(h.days) {
		d := date(record.date)
		if d >= before || p.covers <= 1 && (d-p.lag).weekend() || record.loads > 0 && record.lifts == 0 {
			continue
		}
		class := p.class(d)
		if class < nearHoliday || e.seen[class] == holidaysCompared {
			continue
		}
		e.seen[class]++
		if record.loads == 0 {
			e.skips[class]++
		} else {
			e.lifts[class] = append(e.lifts[class], record.lift.float())
		}
		if record.loads == 0 || math.Abs(record.lift.float()) > noticeable {
			unusual[class]++
		}
	}
	// A normal load on a minor holiday says little about the major ones.
	e.score = float64(unusual[major]+unusual[minor]) - .7*float64(e.seen[major]-unusual[major]) - .2*float64(e.seen[minor]-unusual[minor])
	return e
}

// followed returns the evidence for each calendar that the table follows, and in which d has at least this class.
func (h holidays) followed(d date, least dayClass, sigma float64) []evidence {
	var found []evidence
	noticeable := max(2*sigma, .05)
	for calendar := range calendars {
		sameDay := hypothesis{calendar, 0, h.covers}
		dayBefore := hypothesis{calendar, 1, h.covers}
		if sameDay.class(d) < least && dayBefore.class(d) < least {
			continue
		}
		both := []evidence{h.evidenceFor(sameDay, d, noticeable), h.evidenceFor(dayBefore, d, noticeable)}
		for i, e := range both {
			if e.score > 0 && e.score >= both[1-i].score && e.class(d) >= least {
				found = append(found, e)
			}
		}
	}
	return found
}

// skips reports whether d is a holiday of a class on which the table usually has no load.
func (h holidays) skips(d date) bool {
	return slices.ContainsFunc(h.followed(d, minor, math.Inf(1)), func(e evidence) bool {
		class := e.class(d)
		return 3*e.skips[class] >= e.seen[class] || class == minor && 2*e.skips[major] > e.seen[major]
	})
}

// skipped reports whether d was a holiday on which a load was due and none came.
func (h holidays) skipped(d date) bool {
	record := h.days.on(d)
	return record != nil && record.loads == 0 && isHoliday(d)
}

// worksMakeUpDay reports whether d is a make-up day, and the last two make-up days had loads.
func (h holidays) worksMakeUpDay(d date) bool {
	if !isMakeUpDay(d) {
		return false
	}
	return slices.ContainsFunc(h.followed(d, makeUp, math.Inf(1)), func(e evidence) bool {
		worked := 0
		for then := d - 1; e.class(d) == makeUp && then > date(h.days[0].date) && worked < 2; then-- {
			if e.class(then) != makeUp {
				continue
			}
			if record := h.days.on(then); record == nil || record.loads == 0 {
				return false
			}
			worked++
		}
		return worked == 2
	})
}

// effect returns the range of the past holidays of d's class, made a little wider because no two
// are alike. quietest is how far below normal the table's quietest day of the week is.
func (e evidence) effect(d date, quietest float64) effect {
	class := e.class(d)
	var usual, low, high [major + 1]float64
	for c, lifts := range e.lifts {
		if len(lifts) > 0 {
			usual[c] = median(lifts) // this sorts lifts
			low[c] = min(quantile(lifts, .1), 0)
			high[c] = max(lifts[len(lifts)-1], 0)
		}
	}
	deepest := min(low[major], low[minor], quietest)
	if len(e.lifts[major]) == 0 {
		deepest = min(deepest, 3*low[minor])
	}
	out := effect{usual[class], deepest * 1.2, high[class], true}
	if class != major {
		out.low = min(low[class], deepest*.4)
	}
	if e.covers <= 1 && (d - e.lag).weekend() { // the forecast for a weekend already has much of the drop
		out.usual = 0
		out.low *= .6
	}
	return out
}
