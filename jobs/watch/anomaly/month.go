package anomaly

import "slices"

const (
	monthsCompared = 4
	monthEdge      = 5 // how many days on either side of a month's end are counted from it
)

// position is one way to say where in its month a day lies.
type position struct {
	working bool // only Monday to Friday are counted
	lag     date // 1 if a load holds the rows of the day before
}

var (
	calendarDays = position{}
	positions    = [...]position{calendarDays, {working: true}, {working: true, lag: 1}}
)

// of returns -1 for the last day of a month and 1 for the first. In the middle of the month, it
// returns the day of the month. It returns 0 for a day that is not counted.
func (p position) of(d date) int {
	d -= p.lag
	year, month, number := d.utc().Date()
	first := d - date(number-1)
	next := dateOf(year, month+1, 1)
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

// lifts returns the lifts of the days at d's position in the last months, newest first.
func (p position) lifts(past days, d date) []float64 {
	place := p.of(d)
	if place == 0 {
		return nil
	}
	var lifts []float64
	for back := date(1); back <= monthsCompared; back++ {
		about := d - back*61/2
		for i, _ := past.search(about - 5); i < len(past) && date(past[i].date) <= about+5; i++ {
			if record := past[i]; record.lifts > 0 && p.of(date(record.date)) == place {
				lifts = append(lifts, record.lift.float())
			}
		}
	}
	return lifts
}

// monthEffect returns the effect of the day of the month on a load on d. If the history does not yet
// show whether the last day or the last working day matters, the range covers both.
func monthEffect(past days, d date, sigma float64) effect {
	var effects [len(positions)]effect
	noticeable := max(2.5*sigma, .1)
	found := false
	for i, p := range positions {
		effects[i] = recurring(p.lifts(past, d), noticeable, abs(int64(p.of(d))) <= monthEdge)
		found = found || effects[i] != effect{}
	}
	if !found {
		return effect{}
	}
	var unexplained [len(positions)]float64
	for i, p := range positions {
		unexplained[i] = p.unexplained(past)
	}
	best := slices.Index(unexplained[:], slices.Min(unexplained[:]))
	total := effects[best]
	for i, e := range effects {
		if unexplained[i] <= 1.25*unexplained[best] {
			total.low = min(total.low, e.low)
			total.exceptional = total.exceptional || e.exceptional
		}
		total.high = max(total.high, e.high)
	}
	return total
}

// recurring returns the effect that earlier months agree on. A single month counts only if it had
// a peak at its start or end. Another peak is then allowed, but not required.
func recurring(lifts []float64, noticeable float64, atEdge bool) effect {
	if len(lifts) == 1 && atEdge && lifts[0] > noticeable {
		return effect{high: lifts[0], exceptional: true}
	}
	if len(lifts) < 2 {
		return effect{}
	}
	usual := median(lifts)
	least, most := lifts[0], lifts[len(lifts)-1]
	switch spare := len(lifts) / 3; { // of three or four months, one may be an outlier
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

// unexplained returns the variance in the last months' lifts that this way of counting days does not explain.
func (p position) unexplained(past days) float64 {
	var groups [2*monthEdge + 1][]float64
	for _, record := range tail(past, 7*31) {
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
