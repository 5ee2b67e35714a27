// Package anomaly learns one table's rhythm and volume from its row counts, and says
// when a load is late or the wrong size. It does no I/O and reads no clock.
package anomaly

import (
	"time"

	"github.com/dustin/go-humanize"

	"github.com/sluicebot/sluice/jobs/locale"
)

// Kind is one of the two things that are judged.
type Kind string

// The kinds of anomaly.
const (
	Freshness    Kind = "freshness"
	Completeness Kind = "completeness"
)

// A table is learning until it has had this many updates.
const (
	FreshnessUpdates    = 7
	CompletenessUpdates = 14
)

// State is how a table stands.
type State string

// The states of a table that can be read.
const (
	Learning  State = "learning"
	Healthy   State = "healthy"
	Unhealthy State = "unhealthy"
)

// Cause says in what way a table is unhealthy.
type Cause string

// Late is the one cause of a Freshness anomaly; the others are of Completeness.
const (
	Late    Cause = "late"    // a load has not come
	Thin    Cause = "thin"    // a load brought too few rows
	Surplus Cause = "surplus" // a load brought about twice the rows, or more
	Shrunk  Cause = "shrunk"  // rows vanished from a table that only grows
	Empty   Cause = "empty"   // the table has no rows, where it always had some
)

// UnknownRows stands for a row count that could not be had.
const UnknownRows = -1

// Observation is one look at a table.
type Observation struct {
	Time time.Time
	Rows int64 // in the whole table, or UnknownRows

	// Changed says that the table was written since the last look. Another count says
	// so by itself; this is for reloads of the same size and updates in place.
	Changed bool
	// Rewritten says that the table was truncated or made anew since the last look, so
	// that Rows is the size of the load. Without it, reloads are told from the counts.
	Rewritten bool
	// GapFrom, if set, says that nobody looked from then until Time: Sluice was off or
	// down, or the table could not be read. Such time is never lateness, and what came
	// in it is not judged, unless the gap was too short to hold two loads. After more
	// than 30 days the model starts afresh.
	GapFrom time.Time
}

// Result is what an observation brought about.
type Result struct {
	// Raised has the new incidents, at most one of a kind. One that goes on is not
	// repeated; one with another cause takes the place of the open one of its kind.
	Raised    []Anomaly
	Recovered []Anomaly // incidents that ended, as they were raised
	Dirty     bool      // the model changed, and should be stored again
}

// Anomaly is an incident: what was expected, and what was seen.
type Anomaly struct {
	Kind  Kind
	Cause Cause
	At    time.Time // when it was raised

	// For Freshness: when the load usually comes, the latest that is normal, and when
	// the table last changed, which is zero if that is known only from its dates.
	Due, Deadline, LastLoad time.Time
	DateOnly                bool // of Due, only the day is known

	// For Completeness: rows added by the load or, if Total, rows in the table.
	Seen, Expected, Low, High int64
	Total                     bool

	// Adopted is set on a recovery that is no return to normal: the table stayed as it
	// was for so long that this is now its baseline.
	Adopted bool
}

// Verdict is how a table stands for each kind.
type Verdict struct {
	Freshness, Completeness State
	Anomalies               []Anomaly // the open ones, freshness first
	Updates                 int       // how many it has learned from
	Rows                    int64     // the last count, or UnknownRows
	LastLoad                time.Time // zero before the first, and while it is known only from its date
}

// State is Unhealthy if either kind is, else Learning if either kind is.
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

// Load is a load of the past, to seed a model with.
type Load struct {
	Time time.Time
	Rows int64 // that it added or, if Rewritten, that the table then held; or UnknownRows

	Rewritten bool
	// DateOnly says that only the day of the load is known, as with a date partition.
	// Lateness is then judged by the day, until real arrivals have been seen.
	DateOnly bool
}

// Point is a load with the band that was expected before it came.
type Point struct {
	Time                time.Time
	Rows                int64 // added or, if Total, in the table
	Expected, Low, High int64 // set if Judged
	Total               bool
	Judged              bool // false while learning, and for what came in a gap
	Anomalous, Late     bool
	DateOnly            bool // its Time was assumed from a date
}

// When writes the load's day in a layout, and its time of day if that is known.
func (p Point) When(layout string) string { return when(p.Time, layout, p.DateOnly) }

// when marks a day that was assumed: a partition's date tells only roughly when it came.
func when(t time.Time, layout string, dateOnly bool) string {
	if dateOnly {
		return "≈ " + t.Format(layout)
	}
	return t.Format(layout + " 15:04")
}

// Day is the roll-up of one day's loads.
type Day struct {
	Date      time.Time // its start
	Loads     int
	Rows      int64 // added or, for a table that is reloaded, held after the last load
	Anomalies int
}

// Rhythm is when a table is loaded. Its zero value means that this is not known yet.
type Rhythm struct {
	Every    time.Duration // the usual time between loads
	Next     time.Time     // when the awaited load usually comes; past, if it is overdue
	Deadline time.Time     // after which that load is late
	DateOnly bool          // of Next, only the day is known
}

// Due is Point.When for the awaited load.
func (r Rhythm) Due(layout string) string { return when(r.Next, layout, r.DateOnly) }

// Text words what was expected and what was seen.
func (a Anomaly) Text() locale.Text {
	seen, expected, low, high := humanize.Comma(a.Seen), humanize.Comma(a.Expected), humanize.Comma(a.Low), humanize.Comma(a.High)
	switch {
	case a.Cause == Late:
		return a.lateness()
	case a.Cause == Empty:
		return locale.Textf("the table is empty; it was expected to keep about %s rows", "表为空；预计应有约 %s 行", expected)
	case a.Cause == Shrunk:
		return locale.Textf("the table fell from %s rows to %s; at least %s were expected", "表从 %s 行减少到 %s 行；预计至少 %s 行", expected, seen, low)
	case a.Total:
		return locale.Textf("the table holds %s rows; about %s were expected (%s to %s)", "表中有 %s 行；预计约 %s 行（%s 至 %s）", seen, expected, low, high)
	default:
		return locale.Textf("the load brought %s rows; about %s were expected (%s to %s)", "本次写入 %s 行；预计约 %s 行（%s 至 %s）", seen, expected, low, high)
	}
}

func (a Anomaly) lateness() locale.Text {
	const layout = "2006-01-02 15:04"
	due := locale.Textf("around %s", "%s 左右", a.Due.Format(layout))
	if a.DateOnly {
		due = locale.Textf("on %s", "%s 当天", a.Due.Format(time.DateOnly))
	}
	last := locale.Textf("the last came at %s", "上次更新在 %s", a.LastLoad.Format(layout))
	if a.LastLoad.IsZero() {
		last = locale.Textf("none has come since watching began", "开始监控以来尚无更新")
	}
	return locale.Textf("a load was expected %s, by %s at the latest; %s", "预计 %s更新，最迟 %s；%s", due, a.Deadline.Format(layout), last)
}
