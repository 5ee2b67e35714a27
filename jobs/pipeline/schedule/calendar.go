package schedule

import (
	"sync"
	"time"

	"github.com/6tail/lunar-go/HolidayUtil"

	"github.com/sluicebot/sluice/configs"
)

// ChineseWorkdays names the built-in calendar.
const ChineseWorkdays = "cn_workdays"

// Calendar says which days are working days: Monday to Friday, with some exceptions.
type Calendar struct {
	name     string
	official bool               // China's holidays and make-up working days apply
	own      map[time.Time]bool // from the config, by midnight UTC; true for a working day
}

// LoadCalendars reads `calendars`. An entry named cn_workdays extends the built-in
// one; any other starts from Monday to Friday.
func LoadCalendars(n configs.Node) map[string]*Calendar {
	calendars := map[string]*Calendar{ChineseWorkdays: {name: ChineseWorkdays, official: true}}
	for _, pair := range n.Pairs() {
		var spec struct {
			Holidays []configs.Node `yaml:"holidays"`
			Workdays []configs.Node `yaml:"workdays"`
		}
		pair.Value.Decode(&spec)
		c := &Calendar{name: pair.Name, official: pair.Name == ChineseWorkdays, own: map[time.Time]bool{}}
		c.add(spec.Holidays, false)
		c.add(spec.Workdays, true)
		calendars[pair.Name] = c
	}
	return calendars
}

func (c *Calendar) add(days []configs.Node, works bool) {
	for _, n := range days {
		day, err := time.Parse(time.DateOnly, n.Text())
		if err != nil {
			n.Errorf("%q is not a date; write it as 2027-02-06", n.Text())
		} else if other, set := c.own[day]; set && other != works {
			n.Errorf("%s is both a holiday and a working day; keep one", n.Text())
		}
		c.own[day] = works
	}
}

// Knows reports whether the calendar has the year's holidays. The State Council
// announces them near the end of the previous year.
func (c *Calendar) Knows(year int) bool {
	// A New Year break that spills over from the year before does not count.
	if !c.official || len(officialDays(year)) > 7 {
		return true
	}
	for day := range c.own {
		if day.Year() == year {
			return true
		}
	}
	return false
}

func (c *Calendar) works(day time.Time) bool {
	if works, ok := c.own[day]; ok {
		return works
	}
	if c.official {
		if works, ok := officialDays(day.Year())[day]; ok {
			return works
		}
	}
	return day.Weekday() != time.Saturday && day.Weekday() != time.Sunday
}

// OfficialDay reports whether a date is one of China's holidays or make-up working
// days, and which.
func OfficialDay(year int, month time.Month, day int) (works, listed bool) {
	works, listed = officialDays(year)[time.Date(year, month, day, 0, 0, 0, 0, time.UTC)]
	return works, listed
}

var officialYears sync.Map // year → map[time.Time]bool

// officialDays caches the library's answer, which it finds by searching one long string.
func officialDays(year int) map[time.Time]bool {
	if days, ok := officialYears.Load(year); ok {
		return days.(map[time.Time]bool)
	}
	days := map[time.Time]bool{}
	for e := HolidayUtil.GetHolidaysByYear(year).Front(); e != nil; e = e.Next() {
		holiday := e.Value.(*HolidayUtil.Holiday)
		if day, err := time.Parse(time.DateOnly, holiday.GetDay()); err == nil {
			days[day] = holiday.IsWork()
		}
	}
	officialYears.Store(year, days)
	return days
}
