package warehouse

import (
	"regexp"
	"strings"
	"time"

	"github.com/shopspring/decimal"
)

// digitLayouts are the layouts that have only digits, by their length.
var digitLayouts = map[int]string{8: "20060102", 10: "2006010215", 12: "200601021504", 14: "20060102150405"}

// epochShifts maps the number of digits of a Unix time to the power of ten that converts it to
// nanoseconds. From 2001 to 2286 it has 10 digits in seconds, 13 in milliseconds, 16 in
// microseconds and 19 in nanoseconds.
var epochShifts = map[int]int32{9: 9, 10: 9, 13: 6, 16: 3, 19: 0}

var unsignedNumber = regexp.MustCompile(`^[1-9]\d*(\.\d+)?$`)

// Times returns every time that a text or number may stand for. That is none if it is not a time,
// and two for a value such as 2027010203, which is both yyyymmddhh and a Unix time. A time without
// a zone is read in the given zone.
func (v Value) Times(zone *time.Location) []time.Time {
	text := strings.TrimSpace(v.text)
	if !unsignedNumber.MatchString(text) {
		if t, ok := v.Time(zone); ok {
			return []time.Time{t}
		}
		return nil
	}
	var times []time.Time
	whole, fraction, _ := strings.Cut(text, ".")
	if t, ok := calendarDigits(whole, fraction, zone); ok {
		times = append(times, t)
	}
	number, _ := v.Number()
	if shift, ok := epochShifts[len(whole)]; ok {
		times = append(times, unixTime(number.Shift(shift)).In(zone))
	}
	// SQLite's julianday() gives such numbers for the years from 1858 to 2132.
	if len(whole) == 7 && strings.HasPrefix(whole, "24") && (fraction != "" || v.Class == Float) {
		const unixEpochDay, millisecondsADay = 2440587.5, 86_400_000
		days := number.Sub(decimal.NewFromFloat(unixEpochDay))
		times = append(times, time.UnixMilli(days.Mul(decimal.NewFromInt(millisecondsADay)).Round(0).IntPart()).In(zone))
	}
	return times
}

// calendarDigits reads yyyymmdd and the longer forms, up to yyyymmddhhmmssSSS.
func calendarDigits(whole, fraction string, zone *time.Location) (time.Time, bool) {
	const secondDigits, millisecondDigits = 14, 17
	fraction = strings.TrimRight(fraction, "0")
	if len(whole) == millisecondDigits && fraction == "" {
		whole, fraction = whole[:secondDigits], whole[secondDigits:]
	}
	layout, ok := digitLayouts[len(whole)]
	if !ok {
		return time.Time{}, false
	}
	if fraction != "" {
		whole += "." + fraction // which parses only after seconds
	}
	t, err := time.ParseInLocation(layout, whole, zone)
	// Read as yyyymmddhh, a recent Unix time would be in the 18th or 19th century.
	return t, err == nil && (t.Year() >= 1970 || layout == digitLayouts[8])
}

func unixTime(nanoseconds decimal.Decimal) time.Time {
	seconds, rest := nanoseconds.QuoRem(decimal.NewFromInt(int64(time.Second)), 0)
	return time.Unix(seconds.IntPart(), rest.IntPart())
}
