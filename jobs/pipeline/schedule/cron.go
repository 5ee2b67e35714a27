package schedule

import (
	"math/bits"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/sluicebot/sluice/jobs"
)

// Cron is a parsed schedule. It walks days itself, because the cron library cannot
// look backwards, skips a time that daylight saving skips and doubles one it repeats.
type Cron struct {
	text     string
	zone     *time.Location
	times    []int32 // seconds after midnight, ascending
	anyHour  bool
	onDay    func(day time.Time) bool // the day is midnight UTC
	calendar *Calendar
	profile  func() (slots int, firstDayEnds time.Time)
}

// searchDays reaches the next 29 February that is a given weekday.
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
	day := time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC)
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

// slotsOn returns how many slots a day has, and each by its index.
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

// Rarer orders schedules by how seldom they fire, and equals by how late. It is
// positive when c is the one that a job after both should take its slots from.
func (c *Cron) Rarer(other *Cron) int {
	if c == other {
		return 0
	}
	slots, last := c.profile()
	otherSlots, otherLast := other.profile()
	// Schedules of one period differ by a slot or two over a fixed stretch.
	if gap := otherSlots - slots; 20*max(gap, -gap) > slots {
		return gap
	}
	return last.Compare(otherLast)
}

// measure counts the slots of a fixed stretch that starts on a Monday the 1st, and
// finds the last of its first day with any.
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

func members(mask uint64, limit int) []int32 {
	var set []int32
	for mask &= 1<<limit - 1; mask != 0; mask &= mask - 1 {
		set = append(set, int32(bits.TrailingZeros64(mask)))
	}
	return set
}
