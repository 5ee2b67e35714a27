package anomaly

import (
	"sync"
	"time"

	"github.com/rickar/cal/v2"
	"github.com/rickar/cal/v2/aa"
	"github.com/rickar/cal/v2/ecb"
	"github.com/rickar/cal/v2/us"

	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

// dayClass is the sort of a day in a calendar.
type dayClass uint8

const (
	plainDay    dayClass = iota
	makeUp               // a weekend day that is a working day, in exchange for a holiday
	nearHoliday          // a day next to a holiday, when many people take leave
	minor                // a holiday on which many people work
	major
)

// The calendars that a table may follow.
const (
	china = iota
	america
	europe
	calendars
)

// The years that the calendars cover.
const firstYear, lastYear = 1970, 2106

// years holds each year's classes by calendar and day, computed on first use.
var years = func() (all [lastYear - firstYear + 1]func() *[calendars][366]dayClass) {
	for i := range all {
		all[i] = sync.OnceValue(func() *[calendars][366]dayClass { return classify(firstYear + i) })
	}
	return all
}()

func classOf(calendar int, d date) dayClass {
	t := d.utc()
	if year := t.Year(); year >= firstYear && year <= lastYear {
		return years[year-firstYear]()[calendar][t.YearDay()-1]
	}
	return plainDay
}

func classify(year int) *[calendars][366]dayClass {
	var classes [calendars][366]dayClass
	first := dateOf(year, time.January, 1)
	mark := func(calendar int, d date, class dayClass) {
		if i := d - first; i >= 0 && i < 366 {
			classes[calendar][i] = max(classes[calendar][i], class)
		}
	}
	holiday := func(calendar int, d date, class dayClass) {
		mark(calendar, d, class)
		if class == major {
			mark(calendar, d-1, nearHoliday)
			mark(calendar, d+1, nearHoliday)
		}
	}
	western := func(calendar int, class dayClass, list ...*cal.Holiday) {
		for _, h := range list {
			for y := year; y <= year+1; y++ {
				if actual, observed := h.Calc(y); !actual.IsZero() {
					holiday(calendar, dateOf(actual.Date()), class)
					holiday(calendar, dateOf(observed.Date()), class)
				}
			}
		}
		for d := dateOf(year, time.December, 23); d <= dateOf(year, time.December, 31); d++ {
			mark(calendar, d, nearHoliday)
		}
	}
	western(america, major, us.NewYear, us.MemorialDay, us.IndependenceDay, us.LaborDay, us.ThanksgivingDay, us.ChristmasDay)
	western(america, minor, append([]*cal.Holiday{aa.GoodFriday, us.DayAfterThanksgivingDay}, us.Holidays...)...)
	western(europe, major, ecb.Holidays...)
	var worked []date
	for d := first - 1; d <= first+366; d++ {
		if works, listed := schedule.OfficialDay(d.utc().Date()); listed && !works {
			holiday(china, d, major)
		} else if listed && d >= first && d < first+366 {
			worked = append(worked, d)
		}
	}
	for _, d := range worked {
		classes[china][d-first] = makeUp
	}
	return &classes
}

// isMakeUpDay reports whether a load on this date may hold a make-up day's rows.
func isMakeUpDay(d date) bool {
	return classOf(china, d) == makeUp || classOf(china, d-1) == makeUp
}

// isHoliday reports whether a load on this date may hold the rows of a holiday in any calendar.
func isHoliday(d date) bool {
	for calendar := range calendars {
		if max(classOf(calendar, d), classOf(calendar, d-1)) >= minor {
			return true
		}
	}
	return false
}
