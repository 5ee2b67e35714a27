package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // zones must work in an image that has none

	"github.com/robfig/cron/v3"
)

var (
	sixFields = cron.NewParser(cron.Second | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow)

	descriptors = map[string]string{
		"@HOURLY": "0 * * * *", "@DAILY": "0 0 * * *", "@MIDNIGHT": "0 0 * * *", "@WEEKLY": "0 0 * * 0",
		"@MONTHLY": "0 0 1 * *", "@YEARLY": "0 0 1 1 *", "@ANNUALLY": "0 0 1 1 *",
	}
	weekdayNames = []string{"SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"}

	plainRange = regexp.MustCompile(`^(\d+)-(\d+)$`)
	monthEnd   = regexp.MustCompile(`^(?:L(?:-(\d{1,2}))?|(\d{1,2}))(W?)$`)
	nthWeekday = regexp.MustCompile(`^(\d)(?:L|#([1-5]))$`)
)

// starBit is the cron library's mark for a field written as * or ?.
const starBit = 1 << 63

// ParseCron reads five-field cron, or a Quartz expression of six or seven fields.
// The calendar may be nil.
func ParseCron(text string, zone *time.Location, calendar *Calendar) (*Cron, error) {
	upper := strings.ToUpper(strings.TrimSpace(text))
	fields, quartz, err := splitFields(cmp.Or(descriptors[upper], upper))
	if err != nil {
		return nil, err
	}
	c := &Cron{text: strings.Join(strings.Fields(text), " "), zone: zone, calendar: calendar}
	c.profile = sync.OnceValues(c.measure)

	monthDay, err := specialMonthDay(fields[3])
	if err != nil {
		return nil, err
	}
	anyMonthDay, anyWeekday := fields[3] == "*" || fields[3] == "?", fields[5] == "*" || fields[5] == "?"
	if monthDay != nil {
		fields[3] = "*"
	}
	spec, err := parseFields(fields[0], unwrap(fields[1], 0, 59), unwrap(fields[2], 0, 23), fields[3], fields[4])
	if err != nil {
		return nil, err
	}
	if monthDay == nil {
		monthDay = func(day time.Time) bool { return spec.Dom&(1<<day.Day()) != 0 }
	}
	weekday, err := parseWeekday(fields[5], quartz, calendar != nil)
	if err != nil {
		return nil, err
	}
	c.onDay = func(day time.Time) bool {
		if spec.Month&(1<<day.Month()) == 0 {
			return false
		}
		if anyMonthDay || anyWeekday {
			return monthDay(day) && weekday(day)
		}
		return monthDay(day) || weekday(day)
	}

	hours := members(spec.Hour, 24)
	for _, hour := range hours {
		for _, minute := range members(spec.Minute, 60) {
			for _, second := range members(spec.Second, 60) {
				c.times = append(c.times, hour*3600+minute*60+second)
			}
		}
	}
	c.anyHour = spec.Hour&starBit != 0 || len(hours) == 24
	if len(c.times) == 0 || c.Next(time.Date(2024, 1, 1, 0, 0, 0, 0, zone)).IsZero() {
		return nil, errors.New("it never fires; check the day and the month")
	}
	return c, nil
}

// splitFields returns second, minute, hour, day, month and weekday.
func splitFields(text string) (fields []string, quartz bool, err error) {
	fields = strings.Fields(text)
	switch {
	case strings.Contains(text, "TZ="):
		return nil, false, errors.New("a schedule takes no zone of its own; set `timezone` at the top of the config")
	case strings.HasPrefix(text, "@EVERY"):
		return nil, false, errors.New(`@every has no fixed slots; write it as cron, such as "*/15 * * * *"`)
	case len(fields) == 5:
		return append([]string{"0"}, fields...), false, nil
	case len(fields) != 6 && len(fields) != 7:
		return nil, false, fmt.Errorf(`it has %d fields; write minute, hour, day, month and weekday, such as "0 1 * * *"`, len(fields))
	case len(fields) == 7 && fields[6] != "*" && fields[6] != "?":
		return nil, false, fmt.Errorf("a schedule cannot be limited to some years; write %q", strings.Join(fields[:6], " "))
	case fields[3] != "?" && strings.ContainsAny(fields[5], "01234567"):
		return nil, false, errors.New("with six fields and no ?, weekday 1 is Sunday to Quartz and Monday to others; write the weekday as MON, TUE and so on")
	}
	return fields[:6], true, nil
}

func parseFields(second, minute, hour, day, month string) (*cron.SpecSchedule, error) {
	parsed, err := sixFields.Parse(strings.Join([]string{second, minute, hour, day, month, "*"}, " "))
	if err != nil {
		return nil, err
	}
	return parsed.(*cron.SpecSchedule), nil
}

// unwrap splits ranges that run over the end, such as the hours 22-2, as Quartz allows.
func unwrap(field string, first, last int) string {
	items := strings.Split(field, ",")
	for i, item := range items {
		if m := plainRange.FindStringSubmatch(item); m != nil && number(m[1]) > number(m[2]) {
			items[i] = fmt.Sprintf("%s-%d,%d-%s", m[1], last, first, m[2])
		}
	}
	return strings.Join(items, ",")
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

func lastOfMonth(day time.Time) int { return day.AddDate(0, 1, -day.Day()).Day() }

// specialMonthDay reads L, L-3, LW and 15W. It is nil for an ordinary field.
func specialMonthDay(field string) (func(time.Time) bool, error) {
	if !strings.ContainsAny(field, "LW") {
		return nil, nil
	}
	m := monthEnd.FindStringSubmatch(field)
	if m == nil {
		return nil, fmt.Errorf("the day %q is not understood; L, L-3, LW and 15W each stand alone", field)
	}
	return func(day time.Time) bool {
		last := lastOfMonth(day)
		want := cmp.Or(number(m[2]), last-number(m[1]))
		if want < 1 || want > last {
			return false
		}
		if m[3] == "W" {
			want = nearestWeekday(day.AddDate(0, 0, want-day.Day()), last)
		}
		return day.Day() == want
	}, nil
}

// nearestWeekday returns the Monday to Friday that is nearest to a day, within the same month.
func nearestWeekday(day time.Time, last int) int {
	switch d := day.Day(); {
	case day.Weekday() == time.Saturday && d == 1:
		return 3
	case day.Weekday() == time.Saturday:
		return d - 1
	case day.Weekday() == time.Sunday && d == last:
		return d - 2
	case day.Weekday() == time.Sunday:
		return d + 1
	default:
		return d
	}
}

// parseWeekday reads the last field, where Sunday is 1 to Quartz, and 0 or 7 to cron.
func parseWeekday(field string, quartz, hasCalendar bool) (func(time.Time) bool, error) {
	sunday := 0
	if quartz {
		sunday = 1
	}
	for i, name := range weekdayNames {
		field = strings.ReplaceAll(field, name, strconv.Itoa(sunday+i))
	}
	if field == "L" {
		field = strconv.Itoa(sunday + 6)
	}
	outOfRange := fmt.Errorf("the weekday %q is not understood; use %d (Sunday) to %d, or SUN to SAT", field, sunday, sunday+6)
	nth := nthWeekday.FindStringSubmatch(field)
	if nth != nil {
		field = nth[1]
	}
	week := fmt.Sprintf("%d-%d", sunday, sunday+6)
	items := strings.Split(unwrap(strings.NewReplacer("*", week, "?", week).Replace(field), sunday, sunday+6), ",")
	for i, item := range items {
		if from, step, ok := strings.Cut(item, "/"); ok && !strings.Contains(from, "-") {
			items[i] = fmt.Sprintf("%s-%d/%s", from, sunday+6, step)
		}
	}
	// Read as minutes, because the library's own weekday field refuses 7.
	spec, err := parseFields("0", strings.Join(items, ","), "0", "*", "*")
	if err != nil || spec.Minute >= 1<<8 || quartz && spec.Minute&1 != 0 {
		return nil, outOfRange
	}
	days := spec.Minute >> sunday
	days = (days | days>>7) & 0x7f
	if hasCalendar && days == 0b0111110 {
		return nil, errors.New("Monday to Friday would skip the calendar's make-up working days; write * as the weekday") //nolint:staticcheck // a weekday's name
	}
	return func(day time.Time) bool {
		switch {
		case days&(1<<day.Weekday()) == 0:
			return false
		case nth == nil:
			return true
		case nth[2] == "":
			return day.Day()+7 > lastOfMonth(day)
		default:
			return (day.Day()-1)/7+1 == number(nth[2])
		}
	}, nil
}
