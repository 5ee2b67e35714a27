// Package anomaly learns from a table's row counts when it is loaded and with how many rows,
// and reports a load that is late or has the wrong size. It does no I/O and reads no clock.
//
// A Model has three parts. Its history holds the past loads and their timetable. Its freshness
// sets the deadline of the next load. Its completeness judges the size of each load against
// the range that volume predicts, from a forecast and the effects of holidays and month ends.
package anomaly

import (
	"slices"
	"time"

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

// State is the health of a table.
type State string

// The states of a table that can be read.
const (
	Learning  State = "learning"
	Healthy   State = "healthy"
	Unhealthy State = "unhealthy"
)

// Cause says in what way a table is unhealthy.
type Cause string

// Late is the only cause of a Freshness anomaly. The others are causes of Completeness anomalies.
const (
	Late    Cause = "late"    // a load has not come
	Thin    Cause = "thin"    // a load had too few rows
	Surplus Cause = "surplus" // a load had about twice the usual rows, or more
	Shrunk  Cause = "shrunk"  // a table that usually only grows has lost rows
	Empty   Cause = "empty"   // a table that always had rows has none
)

// UnknownRows stands for a row count that could not be read.
const UnknownRows = -1

// Observation is the result of one poll of a table.
type Observation struct {
	Time time.Time
	Rows int64 // in the whole table, or UnknownRows

	// Changed says that the table was written since the last poll. It is only needed when the
	// count is the same, as after a reload of the same size or an update in place.
	Changed bool
	// Rewritten says that the table was truncated or created again since the last poll, so Rows
	// is the size of the load. Without it, the model recognises reloads from the counts.
	Rewritten bool
	// GapFrom, if set, says that the table was not polled from then until Time, because Sluice was
	// not running or could not read it. That time never counts as lateness. Loads in it are not
	// judged, unless the gap was too short to hold two. After a gap of over 30 days, the model restarts.
	GapFrom time.Time
}

// Result is what changed because of an observation.
type Result struct {
	// Raised has the new anomalies, at most one of each kind. An anomaly that continues is not
	// repeated. One with a different cause replaces the open anomaly of its kind.
	Raised    []Anomaly
	Recovered []Anomaly // the anomalies that ended
	Dirty     bool      // the model changed, and should be stored again
}

// Anomaly is a difference between what was expected of a table and what was observed.
type Anomaly struct {
	Kind  Kind
	Cause Cause
	At    time.Time // when it was raised

	// These are set for Freshness.
	Due      time.Time // when the load usually comes
	Deadline time.Time // the latest time that is normal
	LastLoad time.Time // zero if only the date of the last load is known
	DateOnly bool      // only the day of Due is known

	// These are set for Completeness. They count the rows that the load added, or the table's total if Total.
	Seen, Expected, Low, High int64
	Total                     bool

	// Adopted is set on an anomaly that ended because it lasted long enough to become the baseline.
	Adopted bool
}

// Text says what is wrong. Observed counts are exact, and estimates are rounded.
func (a Anomaly) Text() locale.Text {
	if a.Cause == Late {
		return a.lateText()
	}
	expected := roundRows(float64(a.Expected))
	normal := locale.New("watch:normal_range", "low", roundRows(float64(a.Low)), "high", roundRows(float64(a.High)))
	switch {
	case a.Cause == Empty:
		return locale.New("watch:empty", "count", expected)
	case a.Cause == Shrunk:
		return locale.New("watch:shrunk", "count", a.Expected-a.Seen, "before", a.Expected, "after", a.Seen)
	case a.Cause == Thin && a.Total:
		return locale.New("watch:table_too_small", "count", a.Seen, "expected", expected, "range", normal)
	case a.Cause == Thin:
		return locale.New("watch:load_too_small", "count", a.Seen, "expected", expected, "range", normal)
	case a.Total:
		return locale.New("watch:table_too_large", "rows", a.Seen, "expected", expected, "range", normal)
	default:
		return locale.New("watch:load_too_large", "rows", a.Seen, "expected", expected, "range", normal)
	}
}

func (a Anomaly) lateText() locale.Text {
	const layout = "2006-01-02 15:04"
	last := locale.New("watch:no_load_yet")
	if !a.LastLoad.IsZero() {
		last = locale.New("watch:last_load", "time", a.LastLoad.Format(layout))
	}
	deadline := a.Deadline.Format(layout)
	if a.DateOnly {
		return locale.New("watch:late_for_date", "date", a.Due.Format(time.DateOnly), "deadline", deadline, "last", last)
	}
	return locale.New("watch:late", "due", a.Due.Format(layout), "deadline", deadline, "last", last)
}

// trackedAnomaly is the latest anomaly of one kind. It reports its changes in a Result.
type trackedAnomaly struct {
	Anomaly
	open bool
	// replaced is set if it took the place of an open anomaly. It only matters during the
	// observation that raised it, so it is not stored.
	replaced bool
}

func (t *trackedAnomaly) isOpen(cause Cause) bool { return t.open && t.Cause == cause }

func (t *trackedAnomaly) raise(a Anomaly, r *Result) {
	*t = trackedAnomaly{Anomaly: a, open: true, replaced: t.open}
	r.Raised = slices.DeleteFunc(r.Raised, func(other Anomaly) bool { return other.Kind == a.Kind })
	r.Raised = append(r.Raised, a)
}

// resolve ends the anomaly because the table is back to normal.
func (t *trackedAnomaly) resolve(r *Result) { t.end(false, r) }

// adopt ends the anomaly because it has become the baseline.
func (t *trackedAnomaly) adopt(r *Result) { t.end(true, r) }

func (t *trackedAnomaly) end(adopted bool, r *Result) {
	if !t.open {
		return
	}
	t.open = false
	a := t.Anomaly
	if i := slices.Index(r.Raised, a); i >= 0 {
		r.Raised = slices.Delete(r.Raised, i, i+1)
		if !t.replaced {
			return // it began and ended in one observation, so there is nothing to report
		}
	}
	a.Adopted = adopted
	r.Recovered = append(r.Recovered, a)
}

// state returns Unhealthy while the anomaly is open.
func (t *trackedAnomaly) state(learning bool) State {
	switch {
	case t.open:
		return Unhealthy
	case learning:
		return Learning
	default:
		return Healthy
	}
}
