package anomaly

import (
	"math"
	"slices"
)

const (
	fitLoads   = 60 // how many recent arrivals a timetable is fitted to
	mostPhases = 6
)

// cycles are the periods of up to a day that people usually set in a scheduler.
var cycles = []int64{
	10 * minute, 15 * minute, 20 * minute, 30 * minute, hour, 90 * minute,
	2 * hour, 3 * hour, 4 * hour, 6 * hour, 8 * hour, 12 * hour, day,
}

// timetable is a grid of slots at which loads may come. A table may not use them all, for
// example on Sundays. Earlier weeks show which slots it uses.
type timetable struct {
	every  int64   // the usual time between loads
	cycle  int64   // the period of the grid, or 0 for a table that follows no grid
	phases []int64 // the slots within a cycle, by the wall clock, in order
	slack  int64   // how long after its slot a load may come
	early  int64   // how long before its slot a load counts as filling it
	byDate bool    // only the days of the loads are known
}

// leastSlack is the delay that even a punctual table is allowed: 15 minutes if it is loaded
// hourly, 73 minutes if daily, and about three hours if weekly.
func leastSlack(every int64) int64 {
	return int64(15 * minute * math.Sqrt(float64(every)/hour))
}

// tolerance is how far apart two slots may be and still count as the same slot.
func (t *timetable) tolerance() int64 {
	if t.cycle == 0 {
		return max(t.every/2, 1)
	}
	return min(2*t.early, max(t.early, day/2))
}

// fitTimes finds the simplest grid that most arrivals follow.
func fitTimes(times []int64) timetable {
	if len(times) < 2 {
		return timetable{every: hour}
	}
	var gaps []float64
	for i := 1; i < len(times); i++ {
		gaps = append(gaps, float64(times[i]-times[i-1]))
	}
	gaps = tail(gaps, 3*FreshnessUpdates)
	t := timetable{every: max(int64(median(gaps)), minute)}
	if len(times) < FreshnessUpdates-2 {
		return t
	}
	cycle := nearestCycle(t.every)
	days := (times[len(times)-1] - times[0] + day/2) / day
	regular := 0
	for _, gap := range gaps {
		if abs(int64(gap)-cycle) <= cycle/3 {
			regular++
		}
	}
	switch {
	case cycle < day && days >= 3 && t.tryCycle(times, day, 4*hour, 1): // one long load a day
		t.every = day
	case 2*regular >= len(gaps) && t.tryCycle(times, cycle, min(cycle/3, 8*hour), 1):
		t.every = cycle
	case cycle < hour && times[len(times)-1]-times[0] >= 3*hour && t.tryCycle(times, hour, 20*minute, 1): // one long load an hour
		t.every = hour
	case cycle >= day && t.every < 2*week && t.tryCycle(times, day, 8*hour, 1): // some days of the week
	case days >= 3 && t.every < day && t.tryCycle(times, day, hour, mostPhases):
		t.every = day / int64(len(t.phases))
	default:
		return t
	}
	t.followRecent(times)
	return t
}

func nearestCycle(every int64) int64 {
	if every > day {
		return (every + day/2) / day * day
	}
	distance := func(cycle int64) float64 { return math.Abs(math.Log(float64(cycle) / float64(every))) }
	best := int64(day)
	for _, cycle := range cycles {
		if distance(cycle) < distance(best) {
			best = cycle
		}
	}
	return best
}

// tryCycle adopts a cycle if nearly all arrivals fall into a few windows of this width, and reports whether it did.
func (t *timetable) tryCycle(times []int64, cycle, width int64, most int) bool {
	rest := make([]int64, len(times))
	for i, at := range times {
		rest[i] = mod(at, cycle)
	}
	slices.Sort(rest)
	var phases []int64
	for len(phases) < most && len(rest) > 0 {
		phase, count := densest(rest, cycle, width)
		if count < max(3, len(times)/(2*most)) {
			break
		}
		phases = append(phases, phase)
		rest = slices.DeleteFunc(rest, func(p int64) bool { return abs(around(p-phase, cycle)) <= width*2/3 })
	}
	if len(phases) == 0 || len(rest) > len(times)/5 {
		return false
	}
	slices.Sort(phases)
	spacing := cycle
	for i := 1; i < len(phases); i++ {
		spacing = min(spacing, phases[i]-phases[i-1], phases[0]+cycle-phases[i])
	}
	t.cycle = cycle
	t.phases = phases
	t.early = spacing / 4
	return true
}

// densest returns the middle point of the window that holds most of some sorted
// points on a circle, and how many it holds.
func densest(points []int64, circle, width int64) (middle int64, count int) {
	n := len(points)
	for first, end := 0, 0; first < n; first++ {
		for end < first+n && points[end%n]+int64(end/n)*circle-points[first] <= width {
			end++
		}
		if end-first > count {
			middle = points[(first+end)/2%n]
			count = end - first
		}
	}
	return middle, count
}

// delay is how long after its slot a load came at this wall time.
func (t *timetable) delay(at int64) int64 {
	delay := t.cycle
	for _, phase := range t.phases {
		delay = min(delay, mod(at+t.early-phase, t.cycle))
	}
	return delay - t.early
}

// followRecent sets the slack, and moves the slot if the last three loads agree on another time.
func (t *timetable) followRecent(times []int64) {
	t.setSlack(times)
	if len(t.phases) > 1 {
		return
	}
	newest := times[len(times)-1]
	moved := 0
	for _, at := range slices.Backward(times) {
		if abs(t.delay(at)) <= t.slack || abs(around(at-newest, t.cycle)) > 2*leastSlack(t.every) {
			break
		}
		moved++
	}
	if moved >= 3 && t.tryCycle(tail(times, moved), t.cycle, t.cycle/3, 1) {
		t.setSlack(tail(times, moved))
	}
}

// setSlack allows 1.5 times the delay of the slowest ordinary loads. Outliers are left out,
// unless there are so many that they are normal for this table.
func (t *timetable) setSlack(times []int64) {
	delays := make([]float64, len(times))
	for i, at := range times {
		delays[i] = float64(t.delay(at))
	}
	least := float64(leastSlack(t.every))
	upper, lower := quantile(delays, .75), quantile(delays, .25)
	fence := max(1.5*least, upper+3*(upper-lower))
	ordinary, _ := slices.BinarySearch(delays, fence+1)
	if outliers := len(delays) - ordinary; outliers <= max(3, len(delays)/8) {
		delays = delays[:ordinary]
	}
	uncertainty := 1 + 2/float64(len(delays))
	t.slack = int64(max(least, 1.5*uncertainty*quantile(delays, .93)))
}
