package configs

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Day is what "1d" means in a duration.
const Day = 24 * time.Hour

var leadingDays = regexp.MustCompile(`^(\d{1,5})([dw])`)

// ParseDuration reads 90s, 15m, 1h30m, 7d, 2w or 1d12h. It refuses a negative one.
func ParseDuration(text string) (time.Duration, error) {
	rest := strings.ToLower(strings.ReplaceAll(text, " ", ""))
	var days time.Duration
	if m := leadingDays.FindStringSubmatch(rest); m != nil {
		count, _ := strconv.Atoi(m[1])
		if m[2] == "w" {
			count *= 7
		}
		days = time.Duration(min(count, 100*366)) * Day
		rest = "0s" + rest[len(m[0]):]
	}
	d, err := time.ParseDuration(rest)
	if err != nil || d < 0 || days+d < 0 {
		return 0, badValue{text, "a duration; write it with a unit, such as 30s, 15m, 2h or 7d"}
	}
	return days + d, nil
}

// TimeOfDay is a wall-clock time, in seconds after midnight.
type TimeOfDay int

// UnmarshalText reads 06:00 or 06:00:30.
func (t *TimeOfDay) UnmarshalText(text []byte) error {
	s := strings.ReplaceAll(strings.TrimSpace(string(text)), "：", ":")
	for _, layout := range []string{"15:04", "15:04:05"} {
		if parsed, err := time.Parse(layout, s); err == nil {
			*t = TimeOfDay(parsed.Hour()*3600 + parsed.Minute()*60 + parsed.Second())
			return nil
		}
	}
	return badValue{string(text), `a time of day; write it as "06:00" or "06:00:00"`}
}

func (t TimeOfDay) String() string {
	return strings.TrimSuffix(fmt.Sprintf("%02d:%02d:%02d", t/3600, t/60%60, t%60), ":00")
}

// Next returns the first such time at or after from, in from's zone.
func (t TimeOfDay) Next(from time.Time) time.Time {
	year, month, day := from.Date()
	next := time.Date(year, month, day, 0, 0, int(t), 0, from.Location())
	if next.Before(from) {
		next = time.Date(year, month, day+1, 0, 0, int(t), 0, from.Location())
	}
	return next
}

// Size is a number of bytes.
type Size int64

var (
	sizeText  = regexp.MustCompile(`^(\d+(?:\.\d+)?) *(?:([kmgt])i?)?b?$`)
	sizeUnits = []string{"", "k", "m", "g", "t"}
)

// UnmarshalText reads 512, 10KB or 1.5GB, in powers of 1024.
func (s *Size) UnmarshalText(text []byte) error {
	if m := sizeText.FindStringSubmatch(strings.ToLower(strings.TrimSpace(string(text)))); m != nil {
		bytes, _ := strconv.ParseFloat(m[1], 64)
		for i := 0; sizeUnits[i] != m[2]; i++ {
			bytes *= 1024
		}
		if bytes < math.MaxInt64 {
			*s = Size(bytes)
			return nil
		}
	}
	return badValue{string(text), "a size; write it as 512, 10KB or 1.5GB"}
}

func (s Size) String() string {
	value, unit := float64(s), 0
	for ; value >= 1024 && unit < len(sizeUnits)-1; unit++ {
		value /= 1024
	}
	return strconv.FormatFloat(math.Round(value*10)/10, 'f', -1, 64) + " " + strings.ToUpper(sizeUnits[unit]) + "B"
}

// OneOf reads a word that must be one of the choices, in any letter case.
func OneOf[T ~string](target *T, text []byte, choices ...T) error {
	names := make([]string, len(choices))
	for i, choice := range choices {
		if strings.EqualFold(string(choice), strings.TrimSpace(string(text))) {
			*target = choice
			return nil
		}
		names[i] = string(choice)
	}
	return notOneOf{badValue{string(text), "one of: " + strings.Join(names, ", ")}, names}
}

type notOneOf struct {
	badValue
	choices []string
}
