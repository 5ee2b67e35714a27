package anomaly

import (
	"math"
	"slices"
)

const (
	monthsCompared = 4
	monthEdge      = 5 // how many days on either side of a month's end are counted from it
)

// position is one way to say where in its month a day lies.
type position struct {
	working bool // only Monday to Friday are counted
	lag     date // 1 if a load holds the rows of the day before
}

var positions = [...]position{{}, {true, 0}, {true, 1}}

// of returns -1 for the last day of a month, 1 for the first, and the day of the month
// away from its edges. It returns 0 for a day that is not counted.
func (p position) of(d date) int {
	d -= p.lag
	year, month, number := d.utc().Date()
	first, next := d-date(number-1), dateOf(year, month+1, 1)
	if !p.working {
		if next-d <= monthEdge {
			return int(d - next)
		}
		return number
	}
	switch {
	case d.weekend():
		return 0
	case next-d <= monthEdge+2:
		return -workingDays(d, next)
	case number <= monthEdge+2:
		return workingDays(first, d+1)
	default:
		return 0
	}
}

func workingDays(from, to date) (n int) {
	for d := from; d < to; d++ {
		if !d.weekend() {
			n++
		}
	}
	return n
}

// monthLifts returns how the days at d's position went in the last months, newest first.
func (m *Model) monthLifts(p position, d date) []float64 {
	place := p.of(d)
	if place == 0 {
		return nil
	}
	var lifts []float64
	for back := date(1); back <= monthsCompared; back++ {
		about := d - back*61/2
		for i, _ := m.days.search(about - 5); i < len(m.days) && date(m.days[i].date) <= about+5; i++ {
			if record := m.days[i]; record.lifts > 0 && p.of(date(record.date)) == place {
				lifts = append(lifts, record.lift.float())
			}
		}
	}
	return lifts
}

// monthEffect says what the time of the month does to a load on d. Where the history
// cannot yet tell the last day from the last working day, the band covers both.
func (m *Model) monthEffect(d date, sigma float64) effect {
	if m.table.every >= 4*day {
		return effect{}
	}
	var effects [len(positions)]effect
	noticeable, found := max(2.5*sigma, .1), false
	for i, p := range positions {
		effects[i] = recurring(m.monthLifts(p, d), noticeable, abs(int64(p.of(d))) <= monthEdge)
		found = found || effects[i] != effect{}
	}
	if !found {
		return effect{}
	}
	var misfits [len(positions)]float64
	for i, p := range positions {
		misfits[i] = m.monthMisfit(p)
	}
	best := slices.Index(misfits[:], slices.Min(misfits[:]))
	total := effects[best]
	for i, e := range effects {
		if misfits[i] <= 1.25*misfits[best] {
			total.low, total.special = min(total.low, e.low), total.special || e.special
		}
		total.high = max(total.high, e.high)
	}
	return total
}

// recurring is the effect that earlier months agree on. One month alone is believed
// only of a peak at the month's edge, and only so far as to allow another.
func recurring(lifts []float64, noticeable float64, atEdge bool) effect {
	switch {
	case len(lifts) == 0:
		return effect{}
	case len(lifts) == 1:
		if atEdge && lifts[0] > noticeable {
			return effect{high: lifts[0], special: true}
		}
		return effect{}
	}
	usual := median(lifts)
	least, most := lifts[0], lifts[len(lifts)-1]
	switch spare := len(lifts) / 3; { // of three or four months, one may have gone wrong
	case lifts[spare] > noticeable:
		return effect{usual, lifts[spare] * .8, most, true}
	case lifts[len(lifts)-1-spare] < -noticeable:
		return effect{usual, least, 0, true}
	case atEdge && most > 2*noticeable: // perhaps a quarter's end
		return effect{high: most}
	default:
		return effect{}
	}
}

// monthMisfit is how much of the last months' lifts a way of counting days leaves unexplained.
func (m *Model) monthMisfit(p position) float64 {
	var groups [2*monthEdge + 1][]float64
	for _, record := range tail(m.days, 7*31) {
		if record.lifts == 0 {
			continue
		}
		place := p.of(date(record.date))
		if abs(int64(place)) > monthEdge {
			place = 0
		}
		groups[place+monthEdge] = append(groups[place+monthEdge], max(record.lift.float(), 0))
	}
	sum := 0.0
	for _, lifts := range groups {
		if len(lifts) == 0 {
			continue
		}
		usual := median(lifts)
		for _, lift := range lifts {
			sum += (lift - usual) * (lift - usual)
		}
	}
	return sum
}

// firstMonthEnd gives a peak the benefit of the doubt at the first month's end that a
// table is seen through, unless it is just what loading twice would bring.
func (m *Model) firstMonthEnd(l *load, i incident) bool {
	d := m.date(int64(l.due))
	if place := positions[0].of(d); place < -3 || place > 2 || len(m.monthLifts(positions[0], d)) > 0 {
		return false
	}
	return math.Abs(logOf(i.seen)-logOf(2*i.expected)) > max(2*m.sigma.float(), .05)
}
