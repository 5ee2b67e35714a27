package anomaly

import (
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs"
)

// Verdict is a table's state for each kind of anomaly.
type Verdict struct {
	Freshness, Completeness State
	Anomalies               []Anomaly // the open ones, freshness first
	Updates                 int       // how many loads the model has learned from
	Rows                    int64     // the last count, or UnknownRows
	LastLoad                time.Time // zero before the first load, and if only its date is known
}

// State is Unhealthy if either kind is. Otherwise it is Learning if either kind is.
func (v Verdict) State() State {
	switch {
	case len(v.Anomalies) > 0:
		return Unhealthy
	case v.Freshness == Learning || v.Completeness == Learning:
		return Learning
	default:
		return Healthy
	}
}

// Verdict returns the table's state at the last observation. The passing of time does not make
// a table late until an observation finds no load.
func (m *Model) Verdict() Verdict {
	h := &m.history
	v := Verdict{
		Freshness:    m.freshness.anomaly.state(h.updates < FreshnessUpdates),
		Completeness: m.completeness.anomaly.state(h.updates < CompletenessUpdates),
		Updates:      int(h.updates),
		Rows:         m.completeness.count(),
		LastLoad:     h.time(h.lastLoadTime()),
	}
	for _, a := range []*trackedAnomaly{&m.freshness.anomaly, &m.completeness.anomaly} {
		if a.open {
			v.Anomalies = append(v.Anomalies, a.Anomaly)
		}
	}
	return v
}

// Rhythm is when a table is loaded. Its zero value means that this is not known yet.
type Rhythm struct {
	Every    time.Duration // the usual time between loads
	Next     time.Time     // when the next load is due; in the past if it is overdue
	Deadline time.Time     // when that load becomes late
	DateOnly bool          // only the day of Next is known
}

// Due formats Next in the same way as Point.When.
func (r Rhythm) Due(layout string) string { return formatLoadTime(r.Next, layout, r.DateOnly) }

// Rhythm returns how often the table is loaded, and when the next load is due.
func (m *Model) Rhythm() Rhythm {
	h, f := &m.history, &m.freshness
	if f.deadline == 0 {
		return Rhythm{}
	}
	every := h.timetable.every
	if h.isStream() {
		every = h.pace
	}
	return Rhythm{time.Duration(every) * time.Second, h.time(f.due), h.time(f.deadline), h.timetable.byDate}
}

// PollEvery returns how often the table should be polled, from every minute to every hour.
func (m *Model) PollEvery() time.Duration {
	if m.freshness.deadline == 0 || m.history.isStream() {
		return 5 * time.Minute // a stream's measured pace depends on the polls, so it cannot set their rate
	}
	third := time.Duration(leastSlack(m.history.timetable.every)/3) * time.Second
	return min(max(third, time.Minute), time.Hour).Truncate(time.Minute)
}

// Point is a load, with the range that was expected before it came.
type Point struct {
	Time                time.Time
	Rows                int64 // the rows that it added, or the table's total if Total
	Expected, Low, High int64 // set if Judged
	Total               bool
	Judged              bool // false while the table was learning or was not polled
	Anomalous, Late     bool
	DateOnly            bool // its Time was estimated from a date
}

// When formats the load's day with a layout, and adds its time of day if that is known.
func (p Point) When(layout string) string { return formatLoadTime(p.Time, layout, p.DateOnly) }

func formatLoadTime(t time.Time, layout string, dateOnly bool) string {
	if dateOnly {
		return "≈ " + t.Format(layout) // a partition's date shows only roughly when it was loaded
	}
	return t.Format(layout + " 15:04")
}

// Recent returns the last n loads, oldest first.
func (m *Model) Recent(n int) []Point {
	h := &m.history
	var points []Point
	for _, l := range tail(h.loads, max(n, 0)) {
		p := Point{
			Time: h.time(int64(l.at)), DateOnly: l.is(dateOnly), Rows: h.size(&l), Total: h.byTotal,
			Judged: l.is(judged), Anomalous: l.is(anomalous), Late: l.is(reportedLate),
		}
		if p.Judged {
			p.Expected = l.expected.rows()
			p.Low, p.High = l.low.rows(), l.high.rows()
		}
		points = append(points, p)
	}
	return points
}

// Day sums up one day's loads.
type Day struct {
	Date      time.Time // the start of the day
	Loads     int
	Rows      int64 // the rows added or, for a table that is reloaded, the total after the last load
	Anomalies int
}

// Days returns the loads by day, oldest first, for a little over a year.
func (m *Model) Days() []Day {
	h := &m.history
	records := slices.Clone(h.days)
	if len(h.loads) > 0 {
		h.rollUp(&records, h.last())
	}
	list := make([]Day, len(records))
	for i, r := range records {
		list[i] = Day{jobs.DayStart(h.noon(date(r.date)), 0), int(r.loads), r.rows, int(r.anomalies)}
	}
	return list
}
