package schedule

import (
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/sluicebot/sluice/jobs"
)

// Cron is a parsed schedule. It searches for slots itself, because the cron library cannot search
// backwards. The library also drops a time that daylight saving skips, and fires twice in a repeated hour.
type Cron struct {
	text     string
	zone     *time.Location
	times    []int32 // seconds after midnight, ascending
	anyHour  bool
	onDay    func(day time.Time) bool // the day is midnight UTC
	calendar *Calendar
	profile  func() (slots int, firstDayEnds time.Time)
}

// searchDays is long enough to find the next 29 February that falls on a given weekday.
const searchDays = 29 * 366

// Next implements jobs.Schedule.
func (c *Cron) Next(t time.Time) time.Time { return c.search(t, 1) }

// Latest implements jobs.Schedule.
func (c *Cron) Latest(t time.Time) time.Time { return c.search(t, -1) }

// Daily implements jobs.Schedule.
func (c *Cron) Daily() bool { return len(c.times) == 1 }

func (c *Cron) String() string {
	return strings.TrimSpace(c.text + " " + c.zone.String() + " " + c.Calendar())
}

// Text returns the expression.
func (c *Cron) Text() string { return c.text }

// Calendar returns the name of its calendar, if it has one.
func (c *Cron) Calendar() string {
	if c.calendar == nil {
		return ""
	}
	return c.calendar.name
}

func (c *Cron) search(t time.Time, direction int) time.Time {
	t = t.In(c.zone)
	day := wall(t).Truncate(24 * time.Hour)
	for range searchDays {
		if c.runsOn(day) {
			count, slot := c.slotsOn(day)
			i := sort.Search(count, func(i int) bool { return slot(i).After(t) })
			if direction < 0 {
				i--
			}
			if i >= 0 && i < count {
				return slot(i)
			}
		}
		day = day.Add(time.Duration(direction) * 24 * time.Hour)
	}
	return time.Time{}
}

func (c *Cron) runsOn(day time.Time) bool {
	return c.onDay(day) && (c.calendar == nil || c.calendar.works(day))
}

// slotsOn returns how many slots a day has, and a function that returns a slot by its index.
func (c *Cron) slotsOn(day time.Time) (int, func(int) time.Time) {
	start := instants(day, c.zone)[0]
	if jobs.DayStart(start, 1).Sub(start) == 24*time.Hour && start.Hour() == 0 {
		return len(c.times), func(i int) time.Time { return start.Add(time.Duration(c.times[i]) * time.Second) }
	}
	var slots []time.Time
	for _, seconds := range c.times {
		want := day.Add(time.Duration(seconds) * time.Second)
		found := instants(want, c.zone)
		switch {
		case !c.anyHour:
			slots = append(slots, found[0])
		case wall(found[0]).Equal(want):
			slots = append(slots, found...)
		}
	}
	slices.SortFunc(slots, time.Time.Compare)
	slots = slices.CompactFunc(slots, time.Time.Equal)
	return len(slots), func(i int) time.Time { return slots[i] }
}

// instants returns the moments at which a zone's clocks show a wall time: usually
// one, two in a repeated hour, and for a skipped hour the moment it ends.
func instants(want time.Time, zone *time.Location) []time.Time {
	var found []time.Time
	var guess time.Time
	for _, near := range []time.Duration{24 * time.Hour, -24 * time.Hour} {
		_, offset := want.Add(near).In(zone).Zone()
		guess = want.Add(-time.Duration(offset) * time.Second).In(zone)
		if wall(guess).Equal(want) && !slices.ContainsFunc(found, guess.Equal) {
			found = slices.Insert(found, 0, guess)
		}
	}
	if len(found) == 0 {
		afterGap, _ := guess.ZoneBounds()
		return []time.Time{afterGap}
	}
	return found
}

// Rarer is positive if c fires less often than the other schedule, or equally often but later. A job
// that waits for both then takes its slots from c.
func (c *Cron) Rarer(other *Cron) int {
	if c == other {
		return 0
	}
	slots, last := c.profile()
	otherSlots, otherLast := other.profile()
	// Two schedules of the same frequency can differ by a slot or two over the measured days.
	if gap := otherSlots - slots; 20*max(gap, -gap) > slots {
		return gap
	}
	return last.Compare(otherLast)
}

// measure counts the slots in two fixed years, which start on a Monday. It also returns the last
// slot of the first day that has slots.
func (c *Cron) measure() (slots int, firstDayEnds time.Time) {
	day := time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
	for range 731 {
		if c.runsOn(day) {
			if slots == 0 {
				firstDayEnds = day.Add(time.Duration(c.times[len(c.times)-1]) * time.Second)
			}
			slots += len(c.times)
		}
		day = day.Add(24 * time.Hour)
	}
	return slots, firstDayEnds
}

func members(mask uint64, limit int32) []int32 {
	var set []int32
	for i := range limit {
		if mask&(1<<i) != 0 {
			set = append(set, i)
		}
	}
	return set
}

// Count returns how many slots lie in [from, to). Its cost depends on the number of days, not of slots.
func (c *Cron) Count(from, to time.Time) int {
	total := 0
	end := wall(to.In(c.zone))
	for day := wall(from.In(c.zone)).Truncate(24 * time.Hour); !day.After(end); day = day.Add(24 * time.Hour) {
		if !c.runsOn(day) {
			continue
		}
		count, slot := c.slotsOn(day)
		before := func(t time.Time) int { return sort.Search(count, func(i int) bool { return !slot(i).Before(t) }) }
		total += max(before(to)-before(from), 0)
	}
	return total
}

// ParseIdentity reads back what Cron.String wrote: an expression, a zone's name and
// perhaps a calendar's. The schedule that it returns is in the given zone and has no calendar.
func ParseIdentity(identity string, zone *time.Location) (cron *Cron, zoneName string, ok bool) {
	fields := strings.Fields(identity)
	// The zone is the last field, or the last but one before a calendar.
	for end := len(fields) - 1; end > 0 && end >= len(fields)-2; end-- {
		if parsed, err := ParseCron(strings.Join(fields[:end], " "), zone, nil); err == nil {
			return parsed, fields[end], true
		}
	}
	return nil, "", false
}

// CadenceOf returns the cadence of a schedule, given the text that Cron.String wrote for it.
func CadenceOf(identity string) jobs.Cadence {
	var job jobs.Job
	if cron, _, ok := ParseIdentity(identity, time.UTC); ok {
		job.Schedule = cron
	}
	return job.Cadence()
}
