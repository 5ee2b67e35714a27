package anomaly_test

import (
	"math"
	"testing"
	"time"

	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
	"github.com/sluicebot/sluice/jobs/watch/anomaly"
)

func TestCompleteness(t *testing.T) {
	growing := nightly.times(func(t time.Time) float64 { return math.Pow(1.02, t.Sub(at("2024-07-01")).Hours()/24) })
	shaped := hourly.when(.4, weekend).times(func(t time.Time) float64 { return 1.2 - math.Cos(float64(t.Hour())*math.Pi/12) })
	inParts := daily("02:00", 3000).and(daily("02:10", 3000)).and(daily("02:20", 4000))
	slowParts := daily("02:00", 3000).and(daily("02:40", 3000)).and(daily("03:20", 4000))
	runScenarios(t, []scenario{
		{"a small load", "2024-07-01", "2024-08-01", nightly.on(.7, "2024-07-25"), []string{"07-25 02:00 thin", "07-26 02:00 ok"}},
		{"the 13th load is not judged", "2024-07-01", "2024-08-10", nightly.on(.1, "2024-07-13"), nil},
		{"the 14th is", "2024-07-01", "2024-07-15", nightly.on(.1, "2024-07-14"), []string{"07-14 02:00 thin"}},
		{"a fault while learning hides no later one", "2024-07-01", "2024-07-18", nightly.on(.1, "2024-07-10").on(.5, "2024-07-17"), []string{"07-17 02:00 thin"}},
		{"a small drop does not matter", "2024-07-01", "2024-08-01", nightly.on(.92, "2024-07-25"), nil},
		{"a weekday as small as a weekend", "2024-07-01", "2024-08-10", nightly.when(.4, weekend).on(.4, "2024-08-06"), []string{"08-06 02:00 thin", "08-07 02:00 ok"}},
		{"a noon as small as a night", "2024-07-01", "2024-07-26", shaped.on(.3, "2024-07-24 12"), []string{"07-24 12:00 thin", "07-24 13:00 ok"}},
		{"a trend", "2024-07-01", "2024-09-01", growing.on(.7, "2024-08-20"), []string{"08-20 02:00 thin", "08-21 02:00 ok"}},
		{"an incident is no baseline", "2024-07-01", "2024-08-10", nightly.between(.3, "2024-07-23", "2024-07-26").on(.6, "2024-07-27", "2024-07-30"),
			[]string{"07-23 02:00 thin", "07-26 02:00 ok", "07-27 02:00 thin", "07-28 02:00 ok", "07-30 02:00 thin", "07-31 02:00 ok"}},
		{"a lasting drop is one alert, and then the baseline", "2024-07-01", "2024-09-10", nightly.when(.5, weekend).between(.4, "2024-07-23", "2025-01-01").on(.6, "2024-08-01"),
			[]string{"07-23 02:00 thin", "07-27 02:00 adopted", "08-01 02:00 thin", "08-02 02:00 ok"}},
		{"the old level may come back", "2024-07-01", "2024-08-20", nightly.between(.3, "2024-07-23", "2024-08-05").on(.5, "2024-08-08"),
			[]string{"07-23 02:00 thin", "07-27 02:00 adopted", "08-08 02:00 thin", "08-09 02:00 ok"}},
		{"a lasting rise", "2024-07-01", "2024-09-10", nightly.between(3, "2024-07-23", "2025-01-01").on(.6, "2024-08-07"),
			[]string{"07-23 02:00 surplus", "07-27 02:00 adopted", "08-07 02:00 thin", "08-08 02:00 ok"}},
		{"no rows never become normal", "2024-07-01", "2024-08-20", nightly.between(1e-9, "2024-07-23", "2025-01-01"), []string{"07-23 02:00 thin"}},
		{"no rows where that is common", "2024-07-01", "2024-08-20", nightly.when(1e-9, func(t time.Time) bool { return t.Day()%3 == 0 }), nil},
		{"a doubled load", "2024-07-01", "2024-08-01", nightly.on(2, "2024-07-23"), []string{"07-23 02:00 surplus", "07-24 02:00 ok"}},
		{"doubled loads never become a habit", "2024-07-01", "2024-08-20", nightly.on(2, "2024-07-23", "2024-08-08", "2024-08-16"),
			[]string{"07-23 02:00 surplus", "07-24 02:00 ok", "08-08 02:00 surplus", "08-09 02:00 ok", "08-16 02:00 surplus", "08-17 02:00 ok"}},
		{"a job that ran twice", "2024-07-01", "2024-08-01", nightly.and(once("2024-07-23 10:00", 10_000)), []string{"07-23 10:00 surplus", "07-24 02:00 ok"}},
		{"a double that makes up for a missed load", "2024-07-01", "2024-08-01", nightly.on(0, "2024-07-22").on(2, "2024-07-23"), []string{"07-22 03:20 late", "07-23 02:00 ok"}},
		{"or does so a day later", "2024-07-01", "2024-08-01", nightly.on(0, "2024-07-22").on(2, "2024-07-24"), []string{"07-22 03:20 late", "07-23 02:00 ok"}},
		{"but only once", "2024-07-01", "2024-08-01", nightly.on(0, "2024-07-22").on(2, "2024-07-23", "2024-07-24"),
			[]string{"07-22 03:20 late", "07-23 02:00 ok", "07-24 02:00 surplus", "07-25 02:00 ok"}},
		{"a later part completes a load that was too small", "2024-07-01", "2024-08-01", nightly.on(.3, "2024-07-23").and(once("2024-07-23 11:00", 7000)), []string{"07-23 02:00 thin", "07-23 11:00 ok"}},
		{"a small fix is not a load", "2024-07-01", "2024-08-01", nightly.and(once("2024-07-23 11:00", 5)).and(once("2024-07-25 22:00", 5)), nil},
		{"a load in parts is judged whole", "2024-07-01", "2024-08-01", inParts.on(0, "2024-07-25 02:20"), []string{"07-25 02:30 thin", "07-26 02:20 ok"}},
		{"however slow the parts", "2024-07-01", "2024-08-01", slowParts.on(0, "2024-07-25 03:20"), []string{"07-25 04:00 thin", "07-26 03:20 ok"}},
		{"every ten minutes, with quiet weekends", "2024-07-01", "2024-07-25", every(10*time.Minute, 1000).when(.5, weekend).on(.3, "2024-07-18 10:20"), []string{"07-18 10:20 thin", "07-18 10:30 ok"}},
		{"an hourly load in parts", "2024-07-01", "2024-07-12", hourly.and(every(10*time.Minute, 1000).when(0, func(t time.Time) bool { return t.Minute() != 10 })).on(.1, "2024-07-10 10"),
			[]string{"07-10 10:20 thin", "07-10 11:10 ok"}},
		{"rows vanish and are restored", "2024-07-01", "2024-08-01", nightly.and(once("2024-07-23 11:00", -100_000)).and(once("2024-07-24 15:00", 105_000)),
			[]string{"07-23 11:00 shrunk", "07-24 15:00 ok"}},
		{"rows vanish for good", "2024-07-01", "2024-08-01", nightly.and(once("2024-07-23 11:00", -300_000)), []string{"07-23 11:00 shrunk", "07-28 02:00 adopted"}},
		{"a few rows are tidied away", "2024-07-01", "2024-08-01", nightly.and(once("2024-07-23 11:00", -20)), nil},
		{"old rows are trimmed every day", "2024-07-01", "2024-08-20", nightly.and(daily("05:00", -10_000)), nil},
	})
}

func TestAStreamIsJudgedByTheHour(t *testing.T) {
	tb := newTable(t, at("2024-07-01"))
	tb.step = 2 * time.Minute
	tb.run(every(tb.step, 100).on(.3, "2024-07-10 10").on(0, "2024-07-11 10:2", "2024-07-11 10:3"), "2024-07-11 10:50")
	tb.want("07-10 11:00 thin", "07-10 11:48 ok", "07-11 10:34 late", "07-11 10:40 ok")
}

func TestReloads(t *testing.T) {
	learned := func(t *testing.T, noise float64) *table {
		tb := newTable(t, at("2024-07-01"))
		tb.reload, tb.noise, tb.rows = true, noise, 10_000
		tb.Rebase(tb.rows)
		tb.run(nightly, "2024-07-23 01:40")
		return tb
	}
	t.Run("the total is judged", func(t *testing.T) {
		tb := learned(t, .03)
		tb.run(nightly.on(.6, "2024-07-23").on(2, "2024-07-26"), "2024-07-28")
		tb.want("07-23 02:00 thin", "07-24 02:00 ok", "07-26 02:00 surplus", "07-27 02:00 ok")
	})
	t.Run("a count that never moves", func(t *testing.T) {
		tb := learned(t, 0)
		tb.run(nightly.on(0, "2024-07-24").on(.5, "2024-07-27"), "2024-07-30")
		tb.want("07-24 03:20 late", "07-25 02:00 ok", "07-27 02:00 thin", "07-28 02:00 ok")
	})
	t.Run("empty for a moment", func(t *testing.T) {
		tb := learned(t, .03)
		tb.rows = 0
		tb.run(nightly, "2024-07-25")
		tb.want()
	})
	t.Run("left empty is one alert", func(t *testing.T) {
		tb := learned(t, .03)
		tb.rows = 0
		tb.run(nightly.on(0, "2024-07-23"), "2024-07-25")
		tb.want("07-23 03:20 empty", "07-24 02:00 ok")
	})
}

func works(t time.Time) bool {
	if works, listed := schedule.OfficialDay(t.Date()); listed {
		return works
	}
	return !weekend(t)
}

func TestCalendar(t *testing.T) {
	off := func(t time.Time) bool { return !works(t) }
	dayAfterOff := func(t time.Time) bool { return off(t.Add(-day)) }
	lastDay := func(t time.Time) bool { return t.Add(day).Day() == 1 }
	lastWeekday := func(t time.Time) bool {
		return !weekend(t) && (lastDay(t) || t.Weekday() == time.Friday && t.Add(3*day).Day() <= 3)
	}
	runScenarios(t, []scenario{
		{"quiet holidays alert once", "2024-03-01", "2024-11-01", nightly.when(.3, off).on(.5, "2024-10-16"),
			[]string{"04-04 02:00 thin", "04-05 02:00 ok", "10-16 02:00 thin", "10-17 02:00 ok"}},
		{"so they do when loaded the day after", "2024-03-01", "2024-11-01", nightly.when(.3, dayAfterOff), []string{"04-05 02:00 thin", "04-06 02:00 ok"}},
		{"a holiday can still be too small", "2024-03-01", "2024-10-05", nightly.when(.5, off).on(.2, "2024-10-02"),
			[]string{"04-04 02:00 thin", "04-05 02:00 ok", "10-02 02:00 thin", "10-03 02:00 ok"}},
		{"no loads on holidays, and loads on make-up days", "2024-03-01", "2024-11-01", nightly.when(0, off).on(0, "2024-10-12"),
			[]string{"04-04 03:20 late", "04-07 02:00 ok", "10-12 03:20 late", "10-14 02:00 ok"}},
		{"a table that ignores holidays is held to them", "2024-03-01", "2024-11-01", nightly.on(.5, "2024-09-16").on(0, "2024-10-02"),
			[]string{"09-16 02:00 thin", "09-17 02:00 ok", "10-02 03:20 late", "10-03 02:00 ok"}},
		{"American holidays", "2024-04-15", "2024-12-31", nightly.on(.4, "2024-05-27", "2024-07-04", "2024-09-02", "2024-11-28", "2024-12-25", "2024-10-02"),
			[]string{"05-27 02:00 thin", "05-28 02:00 ok", "10-02 02:00 thin", "10-03 02:00 ok"}},
		{"holidays while learning are no pattern", "2022-12-22", "2023-02-15", nightly.on(.4, "2022-12-26", "2023-01-02"), nil},
		{"month-end peaks, and one that fails to come", "2024-01-05", "2024-09-10", nightly.when(3, lastDay).on(1./3, "2024-07-31"), []string{"07-31 02:00 thin", "08-01 02:00 ok"}},
		{"peaks on the last weekday", "2024-01-05", "2024-12-10", nightly.when(3, lastWeekday).on(1./3, "2024-11-29"), []string{"11-29 02:00 thin", "11-30 02:00 ok"}},
		{"a double at the first month end", "2024-07-01", "2024-08-05", nightly.on(2, "2024-07-31"), []string{"07-31 02:00 surplus", "08-01 02:00 ok"}},
	})
}

func TestExpectedSize(t *testing.T) {
	for _, c := range []struct {
		name string
		plan plan
		want []string
	}{
		{"a dip like it passes, and a deeper one does not", nightly.on(.5, "2024-07-23", "2024-08-02").on(.1, "2024-08-06"), []string{"07-23 02:00 thin", "08-06 02:00 thin", "08-07 02:00 ok"}},
		{"a new level is taken at once", nightly.between(.3, "2024-07-23", "2025-01-01").on(.6, "2024-07-27"), []string{"07-23 02:00 thin", "07-27 02:00 thin", "07-28 02:00 ok"}},
		{"a peak", nightly.on(4, "2024-07-23", "2024-08-06"), []string{"07-23 02:00 surplus"}},
		{"a purge", nightly.and(once("2024-07-23 05:00", -100_000)).and(once("2024-08-06 05:00", -100_000)), []string{"07-23 05:00 shrunk"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			tb := newTable(t, at("2024-07-01"))
			if tb.Expect(anomaly.Completeness, tb.now) {
				t.Error("feedback was accepted with no anomaly")
			}
			tb.run(c.plan, "2024-07-23 09:00")
			if !tb.Expect(anomaly.Completeness, tb.now) || tb.Verdict().State() != anomaly.Healthy {
				t.Errorf("after teaching: %+v", tb.Verdict())
			}
			tb.run(c.plan, "2024-08-10")
			tb.want(c.want...)
		})
	}
}

func TestFeedbackAppliesOnlyToTheLatestAnomaly(t *testing.T) {
	tb, p := newTable(t, at("2024-07-01")), nightly.on(.5, "2024-07-21", "2024-07-29").on(0, "2024-07-23")
	tb.run(p, "2024-07-23 09:00")
	if !tb.Expect(anomaly.Freshness, tb.now) || tb.Expect(anomaly.Completeness, tb.now) {
		t.Error("the small load before the late one was marked as expected too")
	}
	tb.run(p, "2024-07-30")
	tb.want("07-21 02:00 thin", "07-22 02:00 ok", "07-23 03:20 late", "07-29 02:00 thin")
}

func TestADateThatIsLoadedAllDayIsNotTooSmall(t *testing.T) {
	for _, every := range []time.Duration{5 * time.Minute, time.Hour, 6 * time.Hour} {
		for _, begins := range []time.Duration{time.Hour, 10 * time.Hour, 17 * time.Hour} {
			today, size, rows := at("2024-08-01"), int64(every/time.Second), int64(1_000_000)
			history := []anomaly.Load{{Time: today, Rows: size * int64(begins/every+1), DateOnly: true}}
			for back := range 40 {
				history = append(history, anomaly.Load{Time: today.AddDate(0, 0, -1-back), Rows: 86_400 + int64(back*37%200), DateOnly: true})
			}
			model := anomaly.New(today.Location())
			model.Seed(history)
			for since := begins; since < 12*day; since += 5 * time.Minute {
				if since%every == 0 {
					rows += size
				}
				if raised := model.Observe(anomaly.Observation{Time: today.Add(since), Rows: rows}).Raised; len(raised) > 0 {
					t.Fatalf("loaded every %s, and watched from %s: %s after %s", every, begins, raised[0].Text().String(), since)
				}
			}
			if got := model.Rhythm().Every; got != every || model.Verdict().State() != anomaly.Healthy {
				t.Errorf("loaded every %s, it is %s and awaited every %s", every, model.Verdict().State(), got)
			}
		}
	}
}

func TestSeed(t *testing.T) {
	seeded := func(t *testing.T, dateOnly bool) *table {
		tb := newTable(t, at("2024-08-01"))
		var history []anomaly.Load
		for back := range time.Duration(30) {
			history = append(history, anomaly.Load{Time: at("2024-07-31 02:00").Add(-back * day), Rows: 10_000, DateOnly: dateOnly})
		}
		tb.Seed(history)
		tb.observe(anomaly.Observation{})
		return tb
	}
	t.Run("a small load on the first day", func(t *testing.T) {
		for _, dateOnly := range []bool{false, true} {
			tb := seeded(t, dateOnly)
			tb.run(nightly.on(.5, "2024-08-01"), "2024-08-03")
			tb.want("08-01 02:00 thin", "08-02 02:00 ok")
		}
	})
	t.Run("a late load on the first day", func(t *testing.T) {
		tb := seeded(t, false)
		tb.run(nightly.on(0, "2024"), "2024-08-02")
		tb.want("08-01 03:20 late")
	})
	t.Run("dates give no time of day to show", func(t *testing.T) {
		tb := seeded(t, true)
		if last, point, due := tb.Verdict().LastLoad, tb.Recent(1)[0].When(time.DateOnly), tb.Rhythm().Due(time.DateOnly); !last.IsZero() || point != "≈ 2024-07-31" || due != "≈ 2024-08-01" {
			t.Errorf("the last load is at %s, listed as %s, and the next due %s", last, point, due)
		}
		tb.run(nightly.on(0, "2024-08-01"), "2024-08-02 01:00")
		const want = "the load for 2024-08-01 is late: it had not come by 2024-08-02 00:00; no load has come since watching began"
		if got := tb.Verdict().Anomalies[0].Text().String(); got != want {
			t.Errorf("got %q", got)
		}
		tb.run(nightly, "2024-08-03")
		if last, point := tb.Verdict().LastLoad, tb.Recent(1)[0].When(time.DateOnly); !last.Equal(at("2024-08-02 02:00")) || point != "2024-08-02 02:00" {
			t.Errorf("the load that was seen is at %s, listed as %s", last, point)
		}
	})
	t.Run("dates give a whole day, until arrivals are known", func(t *testing.T) {
		tb := seeded(t, true)
		tb.run(nightly.on(0, "2024-08-02", "2024-08-15"), "2024-08-17")
		tb.want("08-03 00:10 late", "08-03 02:00 ok", "08-15 03:20 late", "08-16 02:00 ok")
	})
}

func TestRebaseIsNotALoad(t *testing.T) {
	tb := newTable(t, at("2024-07-01"))
	tb.run(nightly, "2024-07-21")
	updates := tb.Verdict().Updates
	tb.rows /= 2
	tb.Rebase(tb.rows)
	if v := tb.Verdict(); v.Rows != tb.rows || v.Updates != updates {
		t.Errorf("got %+v, want %d rows after %d updates", v, tb.rows, updates)
	}
	tb.run(nightly, "2024-07-25")
	tb.want()
}

func TestChartsAndWording(t *testing.T) {
	tb := newTable(t, at("2024-07-01"))
	tb.noise = 0
	tb.run(nightly.on(.25, "2024-07-20"), "2024-07-21")
	want := anomaly.Point{Time: at("2024-07-20 02:00"), Rows: 2500, Expected: 10_000, Low: 8260, High: 17_000, Judged: true, Anomalous: true}
	if points := tb.Recent(100); len(points) != 20 || points[0].Judged || points[19].Time.Compare(want.Time) != 0 {
		t.Fatalf("got %+v", points)
	} else if points[19].Time = want.Time; points[19] != want {
		t.Errorf("got %+v", points[19])
	}
	if days := tb.Days(); len(days) != 20 || !days[19].Date.Equal(at("2024-07-20")) || days[19].Rows != 2500 || days[19].Anomalies != 1 {
		t.Errorf("got %+v", days)
	}
	text := tb.Verdict().Anomalies[0].Text()
	if text.String() != "the load is too small: it added 2,500 rows, and about 10,000 were expected (normal is 8,260 to 17,000)" ||
		text.In(locale.Chinese) != "数据量偏少：本次写入 2,500 行，预计约 10,000 行（正常范围 8,260 至 17,000）" {
		t.Errorf("got %+v", text)
	}
}
