package anomaly_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/sluicebot/sluice/jobs/watch/anomaly"
)

type scenario struct {
	name     string
	from, to string
	plan     plan
	want     []string
}

func runScenarios(t *testing.T, scenarios []scenario) {
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			tb := newTable(t, at(s.from))
			tb.run(s.plan, s.to)
			tb.want(s.want...)
		})
	}
}

var (
	nightly = daily("02:00", 10_000)
	hourly  = every(time.Hour, 1000)
)

func TestFreshness(t *testing.T) {
	office := hourly.when(0, func(t time.Time) bool { return t.Hour() < 9 || t.Hour() > 18 || weekend(t) })
	weekly := nightly.when(0, func(t time.Time) bool { return t.Weekday() != time.Monday })
	slowMondays := nightly.when(0, func(t time.Time) bool { return t.Weekday() == time.Monday }).
		and(daily("06:00", 10_000).when(0, func(t time.Time) bool { return t.Weekday() != time.Monday }))
	runScenarios(t, []scenario{
		{"a late load is one alert and one recovery", "2024-07-01", "2024-07-25", nightly.on(0, "2024-07-20").and(once("2024-07-20 09:00", 10_000)),
			[]string{"07-20 03:20 late", "07-20 09:00 ok"}},
		{"three missed loads are one incident", "2024-07-01", "2024-07-30", nightly.between(0, "2024-07-20", "2024-07-23"),
			[]string{"07-20 03:20 late", "07-23 02:00 ok"}},
		{"six updates are too few", "2024-07-01", "2024-07-12", nightly.between(0, "2024-07-07", "2024-08-01"), nil},
		{"seven are enough", "2024-07-01", "2024-07-12", nightly.between(0, "2024-07-08", "2024-08-01"), []string{"07-08 03:20 late"}},
		{"hourly", "2024-07-01", "2024-07-02", hourly.on(0, "2024-07-01 20"), []string{"07-01 20:20 late", "07-01 21:00 ok"}},
		{"weekdays only", "2024-07-01", "2024-08-01", nightly.when(0, weekend).on(0, "2024-07-29"), []string{"07-29 03:20 late", "07-30 02:00 ok"}},
		{"office hours, after the first night and weekend", "2024-07-01", "2024-07-31", office.on(0, "2024-07-29 09"),
			[]string{"07-01 19:20 late", "07-02 09:00 ok", "07-06 09:20 late", "07-08 09:00 ok", "07-29 09:20 late", "07-29 10:00 ok"}},
		{"weekly", "2024-06-01", "2024-08-30", weekly.on(0, "2024-08-12"), []string{"08-12 05:20 late", "08-19 02:00 ok"}},
		{"every other day", "2024-07-01", "2024-08-15", every(2*day, 1000).on(0, "2024-08-10", "2024-08-11"), []string{"08-11 09:50 late", "08-13 08:00 ok"}},
		{"three days a week", "2024-07-01", "2024-08-15", nightly.when(0, func(t time.Time) bool { return t.Weekday()%2 == 0 }).on(0, "2024-08-07"),
			[]string{"08-07 03:50 late", "08-09 02:00 ok"}},
		{"twice a day, unevenly", "2024-07-01", "2024-07-30", nightly.and(daily("09:00", 3000).on(0, "2024-07-25")), []string{"07-25 10:00 late", "07-26 02:00 ok"}},
		{"monthly", "2023-01-01", "2024-01-20", nightly.when(0, func(t time.Time) bool { return t.Day() != 1 }).on(0, "2024-01"), []string{"01-04 04:30 late"}},
		{"around midnight", "2024-07-01", "2024-08-15", daily("23:40", 1000).when(0, func(t time.Time) bool { return t.YearDay()%2 == 0 }).
			and(daily("00:10", 1000).when(0, func(t time.Time) bool { return t.YearDay()%2 == 0 })), nil},
		{"a slot that is always slow", "2024-07-02", "2024-08-15", slowMondays,
			[]string{"07-15 03:20 late", "07-15 06:00 ok"}},
		{"a new time is followed after three loads", "2024-07-01", "2024-09-10", nightly.between(0, "2024-07-25", "2025-01-01").and(daily("07:00", 10_000).between(0, "2024-01-01", "2024-07-25")),
			[]string{"07-25 03:20 late", "07-25 07:00 ok", "07-26 03:20 late", "07-26 07:00 ok", "07-27 03:20 late", "07-27 07:00 ok"}},
		{"a long outage is no new timetable", "2024-07-01", "2024-08-20", nightly.between(0, "2024-07-20", "2024-08-08").on(0, "2024-08-11"),
			[]string{"07-20 03:20 late", "08-08 02:00 ok", "08-11 03:20 late", "08-12 02:00 ok"}},
		{"a load that comes early", "2024-07-01", "2024-08-01", nightly.on(0, "2024-07-25").and(once("2024-07-24 17:00", 10_000)), nil},
		{"every ten minutes", "2024-07-01", "2024-07-20", every(10*time.Minute, 100).on(0, "2024-07-18 10", "2024-07-18 11"), []string{"07-18 10:10 late", "07-18 12:00 ok"}},
	})
}

func TestIrregularTableIsLateOnlyAfterAnUnusuallyLongSilence(t *testing.T) {
	for seed := range uint64(10) {
		random := rand.New(rand.NewPCG(seed, 7))
		chance := plan(func(time.Time) float64 { return float64(100+random.IntN(900)) * float64(random.IntN(18)/17) }) // one in three hours
		tb := newTable(t, at("2024-07-01"))
		tb.run(chance, "2024-07-08")
		tb.reported = nil
		tb.run(chance, "2024-08-20")
		if late := count(tb.reported, anomaly.Late); late > 1 {
			t.Errorf("seed %d: late %d times by chance: %q", seed, late, tb.reported)
		}
		tb.run(chance.on(0, "2024"), "2024-08-23")
		if state := tb.Verdict().Freshness; state != anomaly.Unhealthy {
			t.Errorf("seed %d: %s after three silent days", seed, state)
		}
	}
}

func count(reported []string, cause anomaly.Cause) (n int) {
	for _, line := range reported {
		if line[len("01-02 15:04 "):] == string(cause) {
			n++
		}
	}
	return n
}

func TestDaylightSavingIsNotLateness(t *testing.T) {
	zone, err := time.LoadLocation("America/New_York")
	if err != nil {
		t.Fatal(err)
	}
	for name, p := range map[string]plan{"by the wall clock": daily("04:00", 1000), "by UTC": every(day, 1000), "hourly": hourly, "six-hourly by UTC": every(6*time.Hour, 1000)} {
		t.Run(name, func(t *testing.T) {
			tb := newTable(t, at("2024-02-01").In(zone))
			tb.run(p, "2024-12-01")
			tb.want()
		})
	}
}

func TestGaps(t *testing.T) {
	learned := func(t *testing.T) *table {
		tb := newTable(t, at("2024-07-01"))
		tb.run(nightly, "2024-07-21")
		return tb
	}
	t.Run("the loads of a gap are not one huge load", func(t *testing.T) {
		tb := learned(t)
		tb.unwatched(nightly, "2024-08-10 12:00")
		tb.run(nightly.on(.3, "2024-08-11").on(0, "2024-08-13"), "2024-08-15")
		tb.want("08-11 02:00 thin", "08-12 02:00 ok", "08-13 03:20 late", "08-14 02:00 ok")
	})
	t.Run("a gap is not lateness, but the next slot counts", func(t *testing.T) {
		tb, stopped := learned(t), nightly.on(0, "2024")
		tb.unwatched(stopped, "2024-07-24 12:00")
		tb.run(stopped, "2024-07-26")
		tb.want("07-25 03:20 late")
	})
	t.Run("a restart delays the deadline by its length", func(t *testing.T) {
		tb, stopped := learned(t), nightly.on(0, "2024")
		tb.run(stopped, "2024-07-21 03:00")
		tb.unwatched(stopped, "2024-07-21 03:30")
		tb.run(stopped, "2024-07-22")
		tb.want("07-21 03:50 late")
	})
	t.Run("a load during a restart is judged", func(t *testing.T) {
		tb := learned(t)
		tb.run(nightly, "2024-07-21 01:50")
		tb.unwatched(nightly.on(.2, "2024"), "2024-07-21 02:10")
		tb.want("07-21 02:10 thin")
	})
	t.Run("learning resumes", func(t *testing.T) {
		tb := newTable(t, at("2024-07-01"))
		tb.run(nightly, "2024-07-06")
		tb.unwatched(nightly, "2024-07-16")
		tb.run(nightly, "2024-07-18")
		if v := tb.Verdict(); v.Updates != 7 || v.Freshness != anomaly.Healthy || v.Completeness != anomaly.Learning {
			t.Errorf("got %+v", v)
		}
		tb.run(nightly, "2024-08-18")
		tb.want()
	})
	t.Run("after 30 days it starts afresh", func(t *testing.T) {
		tb := learned(t)
		tb.unwatched(nightly, "2024-08-21")
		if v := tb.Verdict(); v.Updates != 0 || v.State() != anomaly.Learning || v.Rows != tb.rows {
			t.Errorf("got %+v", v)
		}
	})
}

func TestExpectedLateness(t *testing.T) {
	t.Run("as late again is no alert, and later is", func(t *testing.T) {
		p := nightly.on(0, "2024-07-20", "2024-07-24", "2024-07-28").and(once("2024-07-20 07:00", 10_000)).and(once("2024-07-24 07:00", 10_000))
		for _, pressed := range []string{"2024-07-20 04:00", "2024-07-20 12:00"} {
			tb := newTable(t, at("2024-07-01"))
			tb.run(p, pressed)
			if !tb.Expect(anomaly.Freshness, tb.now) || tb.Verdict().State() != anomaly.Healthy {
				t.Errorf("pressed at %s: %+v", pressed, tb.Verdict())
			}
			tb.reported = nil
			tb.run(p, "2024-07-29")
			tb.want("07-28 08:20 late")
		}
	})
	t.Run("a day without a load is not asked for again", func(t *testing.T) {
		p := nightly.when(0, func(t time.Time) bool { return t.Weekday() == time.Sunday && t.After(at("2024-07-25")) })
		tb := newTable(t, at("2024-07-01"))
		tb.run(p, "2024-07-28 09:00")
		tb.Expect(anomaly.Freshness, tb.now)
		tb.run(p.on(0, "2024-08-14"), "2024-08-15")
		tb.want("07-28 03:20 late", "08-14 03:20 late")
	})
}

func TestRhythm(t *testing.T) {
	tb := newTable(t, at("2024-07-01"))
	if tb.Rhythm() != (anomaly.Rhythm{}) || tb.PollEvery() != 5*time.Minute {
		t.Errorf("while learning: %+v, a poll every %s", tb.Rhythm(), tb.PollEvery())
	}
	tb.run(nightly.when(0, weekend), "2024-07-20")
	if r := tb.Rhythm(); r.Every != day || !r.Next.Equal(at("2024-07-22 02:00")) || r.Deadline.Sub(r.Next).Truncate(time.Minute) != 73*time.Minute || tb.PollEvery() != 24*time.Minute {
		t.Errorf("on a Saturday: %+v, a poll every %s", r, tb.PollEvery())
	}
}
