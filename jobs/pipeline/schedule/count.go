package schedule

import (
	"sort"
	"time"
)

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
