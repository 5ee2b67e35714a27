package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/sluicebot/sluice/jobs"
)

var (
	call         = regexp.MustCompile(`^(\w+)\((.*?)(?:, *([-+]?\d{1,4}(?: *\* *\d{1,3})?))?\)$`)
	withOffset   = regexp.MustCompile(`^(.*?) *([-+]) *(\d{1,6}(?: *[*/] *\d{1,6}){0,4})$`)
	factor       = regexp.MustCompile(`([*/]?) *(\d+)`)
	formatToken  = regexp.MustCompile(`yyyy|YYYY|yy|YY|MM|mm|dd|DD|(?i:hh24|mi|ss)|HH|'[^']*'|T|[^A-Za-z']`)
	errNotADate  = errors.New("it is neither a variable nor a date such as ${yyyymmdd} or $[yyyy-MM-dd HH:mm-1/24]")
	errLoneMonth = errors.New("mm on its own could be months or minutes: write MM for the month or mi for minutes")
)

// dateFunctions are DolphinScheduler's and DataWorks's. Their number counts months or weeks.
var dateFunctions = map[string]func(t time.Time, n int) time.Time{
	"add_months":      addMonths,
	"this_day":        func(t time.Time, _ int) time.Time { return t },
	"last_day":        func(t time.Time, _ int) time.Time { return t.AddDate(0, 0, -1) },
	"month_first_day": func(t time.Time, n int) time.Time { return t.AddDate(0, n, 1-t.Day()) },
	"month_last_day":  func(t time.Time, n int) time.Time { return t.AddDate(0, n+1, -t.Day()) },
	"week_first_day":  func(t time.Time, n int) time.Time { return t.AddDate(0, 0, 7*n-sinceMonday(t)) },
	"week_last_day":   func(t time.Time, n int) time.Time { return t.AddDate(0, 0, 7*n-sinceMonday(t)+6) },
}

func sinceMonday(t time.Time) int { return (int(t.Weekday()) + 6) % 7 }

// addMonths is like AddDate, except that 31 January plus one month is the last day of February.
func addMonths(t time.Time, n int) time.Time {
	last := lastOfMonth(wall(t).AddDate(0, n, 1-t.Day()))
	return t.AddDate(0, n, min(t.Day(), last)-t.Day())
}

// wall returns t's date and time of day in UTC, where every day has 24 hours.
func wall(t time.Time) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, time.UTC)
}

// Shift moves a time by an offset, keeping its time of day across months and days.
func Shift(t time.Time, o jobs.Offset) time.Time {
	if o.Months != 0 || o.Days != 0 {
		t = instants(addMonths(wall(t), o.Months).AddDate(0, 0, o.Days), t.Location())[0]
	}
	return t.Add(o.Time)
}

// parseParameter reads one ${…} or $[…], or an escape that starts with $$.
func parseParameter(text string) (func(slot time.Time) string, error) {
	if strings.HasPrefix(text, "$$") {
		return literal(text[1:]), nil
	}
	text = cmp.Or(namedParameters[text], text)
	business := text[1] == '{'
	body, closed := strings.CutSuffix(text[2:], map[bool]string{true: "}", false: "]"}[business])
	if !closed {
		return nil, errors.New("it is not closed")
	}
	body = strings.TrimSpace(body)

	move := func(t time.Time) time.Time { return t }
	var offset *big.Rat
	if m := call.FindStringSubmatch(body); m != nil {
		function, ok := dateFunctions[m[1]]
		if !ok {
			return nil, fmt.Errorf("there is no date function %s", m[1])
		}
		n := int(product(m[3]).Num().Int64())
		body = m[2]
		move = func(t time.Time) time.Time { return function(wall(t), n) }
	} else if m := withOffset.FindStringSubmatch(body); m != nil {
		body = m[1]
		offset = product(m[2] + m[3])
		if offset == nil {
			return nil, errors.New("its offset divides by zero")
		}
	}
	format, unit, err := parseFormat(body)
	if err != nil {
		return nil, err
	}
	if business && (unit == 't' || offset != nil && !offset.IsInt()) {
		return nil, errors.New("the business date has no time of day: use $[…] for hours and minutes")
	}
	if offset != nil {
		if move, err = offsetBy(offset, business, unit); err != nil {
			return nil, err
		}
	}
	return func(slot time.Time) string {
		if business {
			slot = wall(slot).AddDate(0, 0, -1)
		}
		return format.Render(move(slot))
	}, nil
}

// offsetBy counts in days, or for the business date in its format's smallest unit.
func offsetBy(offset *big.Rat, business bool, unit rune) (func(time.Time) time.Time, error) {
	count, _ := offset.Float64()
	switch {
	case count > 40000 || count < -40000:
		return nil, errors.New("its offset is over a century")
	case business && unit == 'y':
		return func(t time.Time) time.Time { return addMonths(t, 12*int(count)) }, nil
	case business && unit == 'm':
		return func(t time.Time) time.Time { return addMonths(t, int(count)) }, nil
	case offset.IsInt():
		return func(t time.Time) time.Time { return wall(t).AddDate(0, 0, int(count)) }, nil
	}
	elapsed := time.Duration(count * 24 * float64(time.Hour)).Round(time.Second)
	return func(t time.Time) time.Time { return t.Add(elapsed) }, nil
}

// product evaluates "-15/24/60". It is nil after a division by zero, and 0 for no text.
func product(text string) *big.Rat {
	result := big.NewRat(1, 1)
	if text == "" {
		return new(big.Rat)
	} else if text[0] == '-' {
		result.Neg(result)
	}
	for _, m := range factor.FindAllStringSubmatch(text, -1) {
		n, _ := strconv.ParseInt(m[2], 10, 64)
		switch {
		case m[1] != "/":
			result.Mul(result, big.NewRat(n, 1))
		case n == 0:
			return nil
		default:
			result.Mul(result, big.NewRat(1, n))
		}
	}
	return result
}

// dateFields maps each field of a format, in lower case, to its Go layout and its unit. The units
// are y, m, d, and t for any part of the time of day.
var dateFields = map[string]struct{ layout, unit string }{
	"yyyy": {"2006", "y"}, "yy": {"06", "y"}, "mm": {"01", "m"}, "dd": {"02", "d"},
	"hh": {"15", "t"}, "hh24": {"15", "t"}, "mi": {"04", "t"}, "ss": {"05", "t"},
}

// parseFormat reads a format such as yyyy-MM-dd, and also returns its smallest unit. It cannot be
// turned into one Go layout, because a layout has no way to quote digits.
func parseFormat(text string) (format Template, smallest rune, err error) {
	tokens := formatToken.FindAllString(text, -1)
	if strings.Join(tokens, "") != text {
		if strings.Contains(strings.ReplaceAll(text, "hh24", ""), "hh") {
			return format, 0, errors.New("hh is a 12-hour clock: write HH or hh24")
		}
		return format, 0, errNotADate
	}
	var units string
	afterHour := false
	for _, token := range tokens {
		if token == "mm" && afterHour {
			token = "mi"
		}
		part := literal(strings.Trim(token, "'"))
		if field, ok := dateFields[strings.ToLower(token)]; ok {
			part = func(t time.Time) string { return t.Format(field.layout) }
			units += field.unit
			afterHour = field.layout == "15"
		}
		format.parts = append(format.parts, part)
	}
	if strings.Contains(text, "mm") && strings.Contains(units, "m") && !strings.ContainsAny(units, "yd") {
		return format, 0, errLoneMonth
	}
	for _, unit := range "tdmy" {
		if strings.ContainsRune(units, unit) {
			return format, unit, nil
		}
	}
	return format, 0, errNotADate
}
