package schedule

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sluicebot/sluice/jobs"
)

// Date is what --date names: a whole day, or one moment.
type Date struct {
	Time  time.Time // the start of the day, unless Exact
	Exact bool
}

var (
	relativeDays = map[string]int{
		"today": 0, "今天": 0, "今日": 0, "yesterday": -1, "昨天": -1, "昨日": -1, "前天": -2, "tomorrow": 1, "明天": 1,
	}
	dateSpelling = strings.NewReplacer("/", "-", ".", "-", "年", "-", "月", "-", "日", "", "号", "", " ", "T")
	dayLayouts   = []string{"2006-1-2", "20060102"}
	timeLayouts  = []string{"2006-1-2T15:04", "2006-1-2T15:04:05", "2006-1-2T15", "20060102T15:04", "2006010215", "200601021504", "20060102150405"}
)

// ParseDate reads a day or a time as people type it. now gives "today" and the zone.
func ParseDate(text string, now time.Time) (Date, error) {
	text = strings.TrimSpace(text)
	if days, ok := relativeDays[strings.ToLower(text)]; ok {
		return Date{Time: jobs.DayStart(now, days)}, nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00"} {
		if t, err := time.Parse(layout, strings.ToUpper(text)); err == nil && plausible(t) {
			return Date{Time: t.Truncate(time.Second).In(now.Location()), Exact: true}, nil
		}
	}
	spelled := dateSpelling.Replace(strings.ToUpper(text))
	for i, layout := range slices.Concat(dayLayouts, timeLayouts) {
		if t, err := time.Parse(layout, spelled); err == nil && plausible(t) {
			return Date{Time: instants(t, now.Location())[0], Exact: i >= len(dayLayouts)}, nil
		}
	}
	return Date{}, fmt.Errorf("%q is not a date; write 2027-01-02, 20270102, 2027-01-02T13:00, today or yesterday", text)
}

func plausible(t time.Time) bool { return t.Year() > 1970 && t.Year() < 2200 }

// ParseBizDate reads a business date, and returns the day of its slot: the day after.
func ParseBizDate(text string, now time.Time) (Date, error) {
	d, err := ParseDate(text, now)
	if err == nil && d.Exact {
		err = fmt.Errorf("%q has a time of day, but a business date has none; use --date for one slot", text)
	}
	return Date{Time: jobs.DayStart(d.Time, 1)}, err
}

// Span returns the times [from, to) that the date covers.
func (d Date) Span() (from, to time.Time) {
	if d.Exact {
		return d.Time, d.Time.Add(time.Second)
	}
	return d.Time, jobs.DayStart(d.Time, 1)
}

// Slot returns the slot that the date means for a schedule, which may be nil, and
// whether the schedule has one then. If the day has several slots, it is the latest
// one whose time has come. For a job with no schedule, today means now.
func (d Date) Slot(s jobs.Schedule, now time.Time) (time.Time, bool) {
	from, to := d.Span()
	if s == nil {
		if !d.Exact && !now.Before(from) && now.Before(to) {
			return now.Truncate(time.Second), true
		}
		return d.Time, true
	}
	first := s.Next(from.Add(-time.Second))
	if first.IsZero() || !first.Before(to) {
		return d.Time, false
	}
	if first.After(now) {
		return first, true
	}
	if now.Before(to) {
		return s.Latest(now), true
	}
	return s.Latest(to.Add(-time.Second)), true
}

// FormatSlot writes a slot so that ParseDate reads it back: as its day for a job
// that runs at most daily, and otherwise with its time.
func FormatSlot(slot time.Time, daily bool) string {
	switch {
	case daily:
		return slot.Format(time.DateOnly)
	case !instants(wall(slot), slot.Location())[0].Equal(slot):
		return slot.Format(time.RFC3339) // the second pass through a repeated hour
	case slot.Second() != 0:
		return slot.Format("2006-01-02T15:04:05")
	default:
		return slot.Format("2006-01-02T15:04")
	}
}
