package schedule

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestDateParameters(t *testing.T) {
	slot := time.Date(2025, 3, 31, 0, 5, 0, 0, zone(t, "Asia/Shanghai"))
	for want, texts := range map[string][]string{
		"20250330":            {"${yyyymmdd}", "$bizdate", "${bizdate}", "${system.biz.date}", "$[week_last_day(yyyyMMdd,-1)]", "${yyyyMMdd}"},
		"20250331":            {"$[yyyymmdd]", "$[yyyyMMdd]", "${system.biz.curdate}", "${yyyymmdd+1}", "$[this_day(yyyyMMdd)]"},
		"20250331000500":      {"$cyctime", "$[yyyymmddhh24miss]", "${system.datetime}", "$[yyyyMMddHHmmss]"},
		"2025-03-30":          {"$[yyyy-mm-dd-1]", "$[yyyy-MM-dd-1]", "$[last_day(yyyy-MM-dd)]", "${yyyy-mm-dd}"},
		"20250316":            {"${yyyymmdd-7*2}", "$[yyyyMMdd-15]"},
		"202502":              {"${yyyymm-1}"},
		"202503":              {"$[yyyymm-1]", "$[yyyyMM-1]"},
		"2024":                {"${yyyy-1}"},
		"20250228":            {"$[add_months(yyyymmdd,-1)]", "$[add_months(yyyyMMdd, -1)]", "$[month_last_day(yyyyMMdd,-1)]"},
		"20240331":            {"$[add_months(yyyymmdd,-12*1)]"},
		"2025033023":          {"$[yyyymmddhh24-1/24]", "$[yyyyMMddHH-1/24]"},
		"2350":                {"$[hh24mi-15/24/60]", "$[HHmm-15/24/60]"},
		"20250201":            {"$[month_first_day(yyyyMMdd,-1)]"},
		"20250324":            {"$[week_first_day(yyyyMMdd,-1)]"},
		"2025-03-31T00:05:00": {"$[yyyy-MM-dd'T'HH:mm:ss]", "$[yyyy-mm-ddThh24:mi:ss]"},
		"2025年03月30日":         {"${yyyy年mm月dd日}"},
		"/in/2025/03/30.ok":   {"/in/${yyyy}/${MM}/${dd}.ok"},
		"${a} $[0] $1 $$ $x$": {"$${a} $$[0] $1 $$ $x$"},
	} {
		for _, text := range texts {
			if parsed, err := ParseTemplate(text); err != nil || parsed.Render(slot) != want {
				t.Errorf("%s: got %q, %v; want %s", text, parsed.Render(slot), err, want)
			}
		}
	}
}

func TestUnknownParametersAreRefusedWithTheWayOut(t *testing.T) {
	for text, want := range map[string]string{
		"$[mm]": "MM for the month", "$[mm:ss]": "MM for the month", "${HOME}": "$${HOME}", "'$[0].a'": "$$[0]", "${yyyymmddhh24}": "$[…]",
		"${yyyymmdd": "not closed", "$[yyyymmdd-1/0]": "zero", "$[hhmi]": "hh24", "$[soon(yyyy)]": "no date function", "${}": "$${}",
	} {
		if _, err := ParseTemplate(text); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want it to mention %s", text, err, want)
		}
	}
}

func TestDatesAsPeopleTypeThem(t *testing.T) {
	now := time.Date(2027, 1, 3, 0, 30, 0, 0, zone(t, "Asia/Shanghai"))
	for want, texts := range map[string][]string{
		"2027-01-02":       {"2027-01-02", "20270102", "2027/1/2", "2027.01.02", "2027年1月2日", "Yesterday", "昨天"},
		"2027-01-02T13:00": {"2027-01-02T13:00", "2027-01-02 13:00:00", "2027010213", "2027-01-02T05:00:00Z"},
		"":                 {"01/02/2027", "2027-02-30", "1-2", "270102", ""},
	} {
		for _, text := range texts {
			got := ""
			if d, err := ParseDate(text, now); err == nil {
				got = FormatSlot(d.Time, !d.Exact)
			}
			if got != want {
				t.Errorf("%q: got %q, want %q", text, got, want)
			}
		}
	}
}

func TestBothPassesOfARepeatedHourCanBeNamed(t *testing.T) {
	first := time.Date(2026, 11, 1, 5, 30, 0, 0, time.UTC).In(zone(t, "America/New_York"))
	for _, slot := range []time.Time{first, first.Add(time.Hour)} {
		if d, err := ParseDate(FormatSlot(slot, false), first); err != nil || !d.Time.Equal(slot) {
			t.Errorf("%s came back as %s, %v", slot, d.Time, err)
		}
	}
}
