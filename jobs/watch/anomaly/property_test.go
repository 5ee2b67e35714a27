package anomaly_test

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/sluicebot/sluice/jobs/watch/anomaly"
)

// randomLog is a regular table to which anything may happen.
func randomLog(random *rand.Rand) []anomaly.Observation {
	period := []time.Duration{5 * time.Minute, time.Hour, 7 * time.Hour, day, 7 * day, 30 * day}[random.IntN(6)]
	size, rarity := int64(1)<<random.IntN(40), 12+random.IntN(200)
	log := []anomaly.Observation{{Time: at("2023-12-01"), Rows: size}}
	for i, rows := 1, size; i < 400; i++ {
		before := log[i-1].Time
		o := anomaly.Observation{Time: before.Add(period / 4)}
		if i%4 == 0 {
			rows += size + random.Int64N(size/8+1)
		}
		switch random.IntN(rarity) {
		case 0:
			rows = 0
		case 1:
			rows = random.Int64N(rows + 1)
		case 2:
			rows += 5 * size
		case 3:
			o.Changed = true
		case 4:
			o.Rewritten, rows = true, size
		case 5:
			o.GapFrom, o.Time = before, before.Add(period*time.Duration(random.IntN(9)))
		case 6:
			o.Time = before.Add(3 * period)
		case 7:
			o.Time = before.Add(-period) // the clock is set back
		}
		if o.Rows = rows; random.IntN(rarity) == 0 {
			o.Rows = anomaly.UnknownRows
		}
		log = append(log, o)
	}
	return log
}

func TestAnyLogKeepsTheInvariants(t *testing.T) {
	raised := 0
	for seed := range uint64(80) {
		random := rand.New(rand.NewPCG(seed, 0))
		m, open := anomaly.New(shanghai), map[anomaly.Kind]bool{}
		for i, o := range randomLog(random) {
			fail := func(what string, value any) { t.Fatalf("seed %d, poll %d: %s: %+v", seed, i, what, value) }
			stored := m.Encode()
			restarted, err := anomaly.Decode(stored, shanghai)
			if err != nil {
				fail("cannot be read back", err)
			}
			preview := m.Preview(o)
			if !bytes.Equal(stored, m.Encode()) {
				fail("a preview changed the model", o)
			}
			r := m.Observe(o)
			if !reflect.DeepEqual(r, preview) || !reflect.DeepEqual(r, restarted.Observe(o)) || !bytes.Equal(m.Encode(), restarted.Encode()) {
				fail("the preview or a restarted model differs", r)
			}
			if !r.Dirty && !bytes.Equal(stored, m.Encode()) {
				fail("a change would not be stored", o)
			}
			if again := m.Observe(anomaly.Observation{Time: o.Time, Rows: o.Rows}); again.Dirty {
				fail("the same poll again is a change", again)
			}
			for _, a := range r.Recovered {
				if !open[a.Kind] {
					fail("recovered from nothing", a)
				}
				open[a.Kind] = false
			}
			v := m.Verdict()
			for _, a := range r.Raised {
				raised, open[a.Kind] = raised+1, true
				if v.Updates < anomaly.FreshnessUpdates || a.Kind == anomaly.Completeness && v.Updates < anomaly.CompletenessUpdates {
					fail("an alert while learning", a)
				}
				if a.Kind == anomaly.Completeness && (a.Low < 0 || a.Seen >= a.Low && a.Seen <= a.High) {
					fail("an alert inside its range", a)
				}
			}
			if open[anomaly.Freshness] != (v.Freshness == anomaly.Unhealthy) || open[anomaly.Completeness] != (v.Completeness == anomaly.Unhealthy) {
				fail("the verdict is not what was announced", v)
			}
			for _, p := range m.Recent(1) {
				if p.Low < 0 || p.Low > p.Expected || p.Expected > p.High {
					fail("a range out of order", p)
				}
			}
			if kind := []anomaly.Kind{anomaly.Freshness, anomaly.Completeness}[i%2]; random.IntN(40) == 0 && m.Expect(kind, o.Time) {
				open[kind] = false
			}
		}
	}
	if raised < 150 {
		t.Errorf("only %d alerts: the logs test too little", raised)
	}
}

func TestALoadIsNotPartOfItsOwnBaseline(t *testing.T) {
	for loads := anomaly.CompletenessUpdates; loads < 40; loads++ {
		var expected []int64
		for _, factor := range []float64{.1, 1, 5} {
			tb, last := newTable(t, at("2024-07-01")), at("2024-06-30").AddDate(0, 0, loads).Format(time.DateOnly)
			tb.run(nightly.when(.5, weekend).on(factor, last), last+" 02:00")
			p := tb.Recent(1)[0]
			expected = append(expected, p.Expected+p.Low+p.High)
		}
		if len(slices.Compact(expected)) != 1 {
			t.Errorf("the range of load %d depends on its size: %v", loads, expected)
		}
	}
}

// yearOf returns a model that has seen a year of loads, and its last poll.
func yearOf(period time.Duration) (*anomaly.Model, anomaly.Observation) {
	m, random := anomaly.New(shanghai), rand.New(rand.NewPCG(1, 1))
	o := anomaly.Observation{Rows: 1e9}
	for slot := at("2023-08-15"); slot.Before(at("2024-08-15")); slot = slot.Add(period) {
		o.Time, o.Rows = slot.Add(time.Duration(random.IntN(300))*time.Second), o.Rows+1e6+random.Int64N(1e5)
		m.Observe(o)
	}
	return m, o
}

func TestAYearRollsUp(t *testing.T) {
	m, _ := yearOf(time.Hour)
	if size := len(m.Encode()); size > 20_000 {
		t.Errorf("a year of hourly loads takes %d bytes", size)
	}
	if days, loads := m.Days(), m.Recent(10_000); len(days) != 366 || days[200].Loads != 24 || len(loads) != 700 {
		t.Errorf("kept %d days and %d loads", len(days), len(loads))
	}
}

func TestDamagedModelsAreRefused(t *testing.T) {
	m, _ := yearOf(7 * day)
	stored := m.Encode()
	for n := range stored {
		if _, err := anomaly.Decode(stored[:n], shanghai); err == nil {
			t.Fatalf("read the first %d of %d bytes", n, len(stored))
		}
	}
	stored[0]++
	if _, err := anomaly.Decode(stored, shanghai); err == nil || err.Error() != "the stored baseline has format 2, and this release reads format 1" {
		t.Errorf("got %v", err)
	}
}

func TestReplay(t *testing.T) {
	snapshots := func(step time.Duration, change func(o *anomaly.Observation) (keep bool)) (reported []string) {
		var polls []anomaly.Observation
		for now := at("2024-07-01 06:00"); now.Before(at("2024-08-01")); now = now.Add(step) {
			if o := (anomaly.Observation{Time: now, Rows: int64(now.Day()) * 1000}); change(&o) {
				polls = append(polls, o)
			}
		}
		for _, step := range anomaly.New(shanghai).Replay(polls) {
			for _, a := range step.Raised {
				reported = append(reported, a.At.Format("01-02 ")+string(a.Cause))
			}
		}
		return reported
	}
	if reported := snapshots(time.Hour, func(o *anomaly.Observation) bool { return o.Time.Day() < 20 || o.Time.Day() > 24 }); reported != nil {
		t.Errorf("a hole in the log: %q", reported)
	}
	missed := func(o *anomaly.Observation) bool {
		if o.Time.Day() == 20 {
			o.Rows -= 1000
		}
		return true
	}
	if reported := snapshots(day, missed); !slices.Equal(reported, []string{"07-20 late"}) {
		t.Errorf("a missed load in daily snapshots: %q", reported)
	}
}
