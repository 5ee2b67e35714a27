package schedule

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/robfig/cron/v3"
	"pgregory.net/rapid"

	"github.com/sluicebot/sluice/configs"
)

func zone(t testing.TB, name string) *time.Location {
	t.Helper()
	z, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	return z
}

func slotsAfter(t *testing.T, c *Cron, from string, count int) string {
	t.Helper()
	at, err := time.ParseInLocation("2006-01-02 15:04", from, c.zone)
	if err != nil {
		t.Fatal(err)
	}
	var slots []string
	for range count {
		next := c.Next(at)
		if !c.Latest(next).Equal(next) || c.Latest(next.Add(-time.Second)).After(at) {
			t.Errorf("Latest disagrees with Next at %s", next)
		}
		at, slots = next, append(slots, next.Format("01-02 15:04 -07"))
	}
	return strings.Join(slots, ", ")
}

func TestSlots(t *testing.T) {
	for _, c := range []struct{ name, cron, zone, from, want string }{
		{"cron's 1 is Monday", "0 2 * * 1", "UTC", "2027-01-01 00:00", "01-04 02:00 +00, 01-11 02:00 +00"},
		{"cron's 7 is Sunday", "0 2 * * 6-7", "UTC", "2027-01-01 00:00", "01-02 02:00 +00, 01-03 02:00 +00, 01-09 02:00 +00"},
		{"Quartz's 2 is Monday", "0 0 2 ? * 2 *", "UTC", "2027-01-01 00:00", "01-04 02:00 +00, 01-11 02:00 +00"},
		{"Quartz's steps start on Sunday", "0 0 2 ? * */3", "UTC", "2027-01-01 00:00", "01-02 02:00 +00, 01-03 02:00 +00, 01-06 02:00 +00"},
		{"a range over the weekend", "0 0 2 ? * sat-mon", "UTC", "2027-01-01 00:00", "01-02 02:00 +00, 01-03 02:00 +00, 01-04 02:00 +00, 01-09 02:00 +00"},
		{"hours over midnight", "0 0 23-1 * * ?", "UTC", "2027-01-01 02:00", "01-01 23:00 +00, 01-02 00:00 +00, 01-02 01:00 +00"},
		{"the last day", "0 0 2 L * ?", "UTC", "2028-01-31 03:00", "02-29 02:00 +00, 03-31 02:00 +00"},
		{"before the last day", "0 0 2 L-2 * ?", "UTC", "2027-02-01 00:00", "02-26 02:00 +00"},
		{"the last weekday", "0 0 2 LW * ?", "UTC", "2027-01-01 00:00", "01-29 02:00 +00, 02-26 02:00 +00"},
		{"the nearest weekday stays in its month", "0 0 2 1W * ?", "UTC", "2027-04-15 00:00", "05-03 02:00 +00"},
		{"the last Friday", "0 0 2 ? * 6L", "UTC", "2027-01-01 00:00", "01-29 02:00 +00"},
		{"the third Friday", "0 0 2 ? * FRI#3", "UTC", "2027-01-01 00:00", "01-15 02:00 +00"},
		{"day or weekday", "0 2 5 * 1", "UTC", "2027-01-01 00:00", "01-04 02:00 +00, 01-05 02:00 +00"},
		{"a skipped time runs once just after", "30 2 * * *", "America/New_York", "2026-03-07 12:00", "03-08 03:00 -04, 03-09 02:30 -04"},
		{"a repeated time runs once", "30 1 * * *", "America/New_York", "2026-10-31 12:00", "11-01 01:30 -04, 11-02 01:30 -05"},
		{"a wildcard hour repeats", "30 * * * *", "America/New_York", "2026-11-01 00:45", "11-01 01:30 -04, 11-01 01:30 -05, 11-01 02:30 -05"},
		{"a wildcard hour skips", "30 * * * *", "America/New_York", "2026-03-08 01:00", "03-08 01:30 -05, 03-08 03:30 -04"},
		{"a skipped midnight", "0 0 * * *", "America/Santiago", "2026-09-05 12:00", "09-06 01:00 -03, 09-07 00:00 -03"},
		{"east of Greenwich too", "30 2 * * *", "Europe/Berlin", "2026-10-24 12:00", "10-25 02:30 +02, 10-26 02:30 +01"},
	} {
		t.Run(c.name, func(t *testing.T) {
			parsed, err := ParseCron(c.cron, zone(t, c.zone), nil)
			if err != nil {
				t.Fatal(err)
			}
			if got := slotsAfter(t, parsed, c.from, strings.Count(c.want, ",")+1); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestRefusedSchedulesSayWhy(t *testing.T) {
	for text, want := range map[string]string{
		"0 0 30 2 *": "never fires", ", * * * *": "never fires", "CRON_TZ=UTC": "timezone", "@every 1h": "*/15", "1 2 3": "3 fields",
		"0 0 2 * * 2": "MON", "0 0 2 ? * 0": "1 (Sunday)", "0 2 * * 8": "0 (Sunday)", "0 0 2 * * ? 2027": `"0 0 2 * * ?"`, "61 * * * *": "59", "0 0 1,L * *": "alone",
	} {
		if _, err := ParseCron(text, time.UTC, nil); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v, want it to mention %s", text, err, want)
		}
	}
}

func TestChineseWorkdays(t *testing.T) {
	l := configs.NewLoader(&configs.Secrets{})
	calendar := LoadCalendars(l.Parse("a.yaml", []byte("cn_workdays: {holidays: [2090-01-02], workdays: [2090-01-01]}")))[ChineseWorkdays]
	c, err := ParseCron("0 1 * * *", zone(t, "Asia/Shanghai"), calendar)
	if err != nil || l.Err() != nil {
		t.Fatal(err, l.Err())
	}
	// Sunday 28 September 2025 made up for part of the National Day week.
	if got, want := slotsAfter(t, c, "2025-09-26 12:00", 4), "09-28 01:00 +08, 09-29 01:00 +08, 09-30 01:00 +08, 10-09 01:00 +08"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got, want := slotsAfter(t, c, "2089-12-31 12:00", 2), "01-01 01:00 +08, 01-03 01:00 +08"; got != want {
		t.Errorf("with the config's days: got %s, want %s", got, want)
	}
	if got := []bool{calendar.Knows(2025), calendar.Knows(2090), calendar.Knows(2091)}; !slices.Equal(got, []bool{true, true, false}) {
		t.Errorf("knows 2025, 2090, 2091: %v", got)
	}
	if _, err := ParseCron("0 1 * * 1-5", time.UTC, calendar); err == nil {
		t.Error("Monday to Friday was accepted, and would skip make-up days")
	}
}

func TestAgreesWithTheCronLibraryWithoutDaylightSaving(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		field := func(low, high int) string {
			a := rapid.IntRange(low, high).Draw(t, "a")
			b := rapid.IntRange(a, high).Draw(t, "b")
			return rapid.SampledFrom([]string{"*", fmt.Sprint(a), fmt.Sprintf("%d-%d", a, b), fmt.Sprintf("%d,%d", a, b), fmt.Sprintf("%d/2", a), "*/3"}).Draw(t, "field")
		}
		text := strings.Join([]string{field(0, 59), field(0, 23), field(1, 28), field(1, 12), field(0, 6)}, " ")
		ours, err := ParseCron(text, time.UTC, nil)
		theirs, theirErr := cron.ParseStandard(text)
		if err != nil || theirErr != nil {
			t.Fatal(text, err, theirErr)
		}
		at := time.Unix(rapid.Int64Range(1.7e9, 1.9e9).Draw(t, "time"), 0).UTC()
		if got, want := ours.Next(at), theirs.Next(at); !got.Equal(want) {
			t.Fatalf("%q after %s: got %s, want %s", text, at, got, want)
		}
	})
}
