package anomaly

import (
	"math"
	"slices"
	"time"
)

// longestGap is how long a baseline stays valid while the table is not polled.
const longestGap = 30 * day

// Model is the detector for one table. It turns row counts into a history of loads, from which
// freshness and completeness are judged. It is not safe for concurrent use, and must not be copied.
type Model struct {
	history      history
	freshness    freshness
	completeness completeness
	streak       streak
	started      bool // it has had its first observation
}

// New returns a model that has no history. Its hours and days are those of zone.
func New(zone *time.Location) *Model {
	m := &Model{}
	m.reset(zone)
	return m
}

func (m *Model) reset(zone *time.Location) {
	*m = Model{}
	m.history.zone = zone
	m.completeness.rows = UnknownRows
	m.shareHistory()
}

func (m *Model) shareHistory() {
	m.freshness.history = &m.history
	m.completeness.history = &m.history
	m.completeness.volume.history = &m.history
	m.completeness.volume.forecast.history = &m.history
}

// Clone returns an independent copy of the model.
func (m *Model) Clone() *Model {
	c := *m
	c.history.loads = slices.Clone(m.history.loads)
	c.history.days = slices.Clone(m.history.days)
	c.freshness.ignored = slices.Clone(m.freshness.ignored)
	c.freshness.excused = slices.Clone(m.freshness.excused)
	c.shareHistory()
	return &c
}

// restart ends the open anomalies and discards the baseline.
func (m *Model) restart(r *Result) {
	m.freshness.anomaly.adopt(r)
	m.completeness.anomaly.adopt(r)
	m.reset(m.history.zone)
}

// Observe records one poll of the table. The first observation gives the row count, and does
// not count as a load.
func (m *Model) Observe(o Observation) Result {
	now := m.clock(o.Time)
	if m.nothingToDo(o, now) {
		return Result{}
	}
	h, c := &m.history, &m.completeness
	r := Result{Dirty: true}
	afterLongGap := false
	if !o.GapFrom.IsZero() {
		afterLongGap = m.skipGap(min(o.GapFrom.Unix(), now), now, &r)
	}
	switch {
	case !m.started:
		m.started = true
		c.rows = max(o.Rows, UnknownRows)
		if o.Rows == 0 && len(h.loads) > 0 && h.last().total > 0 {
			c.rows = h.last().total
			c.emptySince = now
		}
	case m.tableChanged(o):
		m.recordChange(o, now, afterLongGap, &r)
	case c.rows == UnknownRows:
		c.rows = max(o.Rows, UnknownRows)
	}
	if c.judgeAt != 0 && now >= c.judgeAt {
		c.judge(now, &r)
	}
	if c.emptyTooLong(now) {
		c.raiseLoss(Empty, 0, now, &r)
	}
	if m.isLate(now) {
		m.freshness.raise(now, &r)
	}
	return r
}

// Preview returns what Observe would return, and records nothing.
func (m *Model) Preview(o Observation) Result {
	if m.nothingToDo(o, m.clock(o.Time)) {
		return Result{}
	}
	return m.Clone().Observe(o)
}

// clock converts a time. It keeps time from running backwards, or out of the range that a load can store.
func (m *Model) clock(t time.Time) int64 {
	now := min(max(t.Unix(), longestGap), math.MaxUint32-longestGap)
	if len(m.history.loads) > 0 {
		now = max(now, m.history.last().end())
	}
	return now
}

func (m *Model) nothingToDo(o Observation, now int64) bool {
	c := &m.completeness
	if !m.started || m.tableChanged(o) || c.rows == UnknownRows && o.Rows >= 0 {
		return false
	}
	if !o.GapFrom.IsZero() {
		short := now-o.GapFrom.Unix() <= m.history.timetable.every/4
		if !short || now >= m.freshness.due || c.emptySince != 0 || c.judgeAt != 0 {
			return false
		}
	}
	return (c.judgeAt == 0 || now < c.judgeAt) && !c.emptyTooLong(now) && !m.isLate(now)
}

func (m *Model) tableChanged(o Observation) bool {
	c := &m.completeness
	if c.emptySince != 0 {
		return o.Rows > 0
	}
	return o.Changed || o.Rewritten || o.Rows >= 0 && c.rows >= 0 && o.Rows != c.rows
}

// isLate leaves an empty table to completeness, so that one failure causes only one alert.
func (m *Model) isLate(now int64) bool {
	return m.freshness.overdue(now) && (m.completeness.emptySince == 0 || m.history.updates < CompletenessUpdates)
}

// skipGap moves every deadline past a time in which the table was not polled. It reports whether
// the gap was so long that the changes found after it may be several loads.
func (m *Model) skipGap(from, now int64, r *Result) (long bool) {
	if now-from > longestGap {
		m.restart(r)
		return false
	}
	h, c := &m.history, &m.completeness
	if c.emptySince != 0 {
		c.emptyUntil += now - max(from, c.emptySince)
	}
	long = len(h.loads) < 2 || now-from > h.timetable.every/4 || h.isStream()
	if long && c.judgeAt > from { // the rest of the last load came during the gap
		h.last().flags |= unknownSize
		c.judgeAt = 0
	}
	m.freshness.skipGap(from, now, long)
	return long
}

// Rebase corrects the last count without recording a load, for example when a real count
// replaces an estimate.
func (m *Model) Rebase(rows int64) {
	c := &m.completeness
	rows = max(rows, UnknownRows)
	if rows == c.count() || c.emptySince != 0 && c.anomaly.open {
		return // if the table was reported empty, the next observation finds the rows and reports the recovery
	}
	c.rows = rows
	c.emptySince = 0
}

// Expect ends the open anomaly of a kind and makes it part of the baseline. It reports whether there
// was one. A person may press the button after the recovery, so an anomaly that has ended still
// counts for a week, unless another one has begun since.
func (m *Model) Expect(kind Kind, at time.Time) bool {
	anomaly, other := &m.completeness.anomaly, &m.freshness.anomaly
	if kind == Freshness {
		anomaly, other = other, anomaly
	}
	now := m.clock(at)
	if !anomaly.open && (other.open || other.At.After(anomaly.At) || now-anomaly.At.Unix() > week) {
		return false
	}
	if kind == Freshness {
		m.freshness.markExpected(now)
	} else {
		m.completeness.markExpected(now)
	}
	return true
}
