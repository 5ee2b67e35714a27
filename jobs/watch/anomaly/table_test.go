package anomaly_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/sluicebot/sluice/jobs/watch/anomaly"
)

const day = 24 * time.Hour

var shanghai = time.FixedZone("", 8*60*60)

// at reads "2024-07-08 02:00", or a date alone, in Shanghai.
func at(text string) time.Time {
	t, err := time.ParseInLocation("2006-01-02 15:04"[:len(text)], text, shanghai)
	if err != nil {
		panic(err)
	}
	return t
}

// plan says how many rows a table is loaded with at a moment; 0 is no load.
type plan func(time.Time) float64

func daily(clock string, rows float64) plan {
	return func(t time.Time) float64 {
		if t.Format("15:04") == clock {
			return rows
		}
		return 0
	}
}

func every(step time.Duration, rows float64) plan {
	return func(t time.Time) float64 {
		if t.Truncate(step).Equal(t) {
			return rows
		}
		return 0
	}
}

func (p plan) times(factor func(time.Time) float64) plan {
	return func(t time.Time) float64 {
		if rows := p(t); rows != 0 {
			return rows * factor(t)
		}
		return 0
	}
}

// on scales the loads of the days or hours that start with these prefixes.
func (p plan) on(factor float64, prefixes ...string) plan {
	return p.times(func(t time.Time) float64 {
		text := t.Format("2006-01-02 15:04")
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return text[:len(prefix)] == prefix }) {
			return factor
		}
		return 1
	})
}

func (p plan) when(factor float64, is func(time.Time) bool) plan {
	return p.times(func(t time.Time) float64 {
		if is(t) {
			return factor
		}
		return 1
	})
}

func (p plan) between(factor float64, from, to string) plan {
	return p.when(factor, func(t time.Time) bool { return !t.Before(at(from)) && t.Before(at(to)) })
}

func (p plan) and(other plan) plan { return func(t time.Time) float64 { return p(t) + other(t) } }

func once(moment string, rows float64) plan {
	when := at(moment)
	return func(t time.Time) float64 {
		if t.Equal(when) {
			return rows
		}
		return 0
	}
}

func weekend(t time.Time) bool { return t.Weekday() == time.Saturday || t.Weekday() == time.Sunday }

// table is a simulated table, which is polled every ten minutes by default.
type table struct {
	*anomaly.Model
	t        *testing.T
	now      time.Time
	step     time.Duration
	rows     int64
	reload   bool
	noise    float64
	random   *rand.Rand
	reported []string
}

func newTable(t *testing.T, start time.Time) *table {
	tb := &table{Model: anomaly.New(start.Location()), t: t, now: start, step: 10 * time.Minute, rows: 500_000, noise: .03, random: rand.New(rand.NewPCG(1, 2))}
	tb.observe(anomaly.Observation{})
	return tb
}

func (tb *table) observe(o anomaly.Observation) {
	o.Time, o.Rows = tb.now, tb.rows
	r, stamp := tb.Observe(o), tb.now.Format("01-02 15:04 ")
	for _, a := range r.Recovered {
		if a.Adopted {
			tb.reported = append(tb.reported, stamp+"adopted")
		} else {
			tb.reported = append(tb.reported, stamp+"ok")
		}
	}
	for _, a := range r.Raised {
		tb.reported = append(tb.reported, stamp+string(a.Cause))
	}
}

func (tb *table) tick(p plan) (loaded bool) {
	tb.now = tb.now.Add(tb.step)
	rows := p(tb.now)
	if rows != 0 && tb.reload {
		tb.rows = 0
	}
	tb.rows += int64(math.Round(rows * math.Exp(tb.noise*tb.random.NormFloat64())))
	return rows != 0
}

func (tb *table) run(p plan, until string) {
	for end := at(until); tb.now.Before(end); {
		tb.observe(anomaly.Observation{Changed: tb.tick(p)})
	}
}

// unwatched loads the table without polling it, and then polls it once.
func (tb *table) unwatched(p plan, until string) {
	from := tb.now
	for end := at(until); tb.now.Before(end); {
		tb.tick(p)
	}
	tb.observe(anomaly.Observation{GapFrom: from})
}

// want checks what was raised and recovered since it was last called.
func (tb *table) want(reported ...string) {
	tb.t.Helper()
	if !slices.Equal(tb.reported, reported) {
		tb.t.Errorf("reported %q\nwant %q", tb.reported, reported)
	}
	tb.reported = nil
}
