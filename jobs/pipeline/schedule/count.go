package schedule

import (
	"sort"
	"time"
)

// Count returns how many slots lie in [from, to). It takes one step a day, not one a slot.
func (c *Cron) Count(from, to time.Time) int {
	total := 0
	first := from.In(c.zone)
	end := wall(to.In(c.zone))
	for day := time.Date(first.Year(), first.Month(), first.Day(), 0, 0, 0, 0, time.UTC); !day.After(end); day = day.Add(24 * time.Hour) {
		if !c.runsOn(day) {
			continue
		}
		count, slot := c.slotsOn(day)
		before := func(t time.Time) int { return sort.Search(count, func(i int) bool { return !slot(i).Before(t) }) }
		total += max(before(to)-before(from), 0)
	}
	return total
}
