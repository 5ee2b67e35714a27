package anomaly

import (
	"math"
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs"
)

// longestGap is how long a baseline stays good while nobody looks.
const longestGap = 30 * day

// Model is what is known of one table. It is not safe for concurrent use.
type Model struct {
	zone *time.Location

	started bool
	rows    int64 // the last count, leaving aside that the table may be empty just now
	updates int64
	byTotal bool // the table is reloaded or trimmed, so its total is judged, not its growth
	loads   loads
	days    days

	rhythm
	volume
	losses
	streak streak

	// The latest incident of each kind, which stays after its end so that it can be taught.
	lateness, misfit incident
}

// incident is an Anomaly as it is kept.
type incident struct {
	open                      bool
	replaced                  bool // it took the place of an open one; of use only at the look that raised it
	cause                     Cause
	at                        int64
	due, deadline, lastLoad   int64
	seen, expected, low, high int64
	total                     bool
}

// New returns a model that knows nothing. Hours and days are those of zone.
func New(zone *time.Location) *Model { return &Model{zone: zone, rows: UnknownRows} }

// Observe records a look at the table. The first gives the count and is no load. One
// that changes nothing leaves the model as it was.
func (m *Model) Observe(o Observation) Result {
	now := m.clock(o.Time)
	if m.idle(o, now) {
		return Result{}
	}
	r := Result{Dirty: true}
	hidden := false
	if !o.GapFrom.IsZero() {
		hidden = m.gap(min(o.GapFrom.Unix(), now), now, &r)
	}
	if !m.started {
		m.started, m.rows = true, max(o.Rows, UnknownRows)
		if o.Rows == 0 && len(m.loads) > 0 && m.last().total > 0 {
			m.rows, m.emptied = m.last().total, now
		}
	} else if m.moved(o) {
		m.change(o, now, hidden, &r)
	} else if m.rows == UnknownRows {
		m.rows = max(o.Rows, UnknownRows)
	}
	if m.judgeAt != 0 && now >= m.judgeAt {
		m.judge(now, &r)
	}
	if m.emptyTooLong(now) {
		m.raise(&m.misfit, m.loss(Empty, 0), now, &r)
	}
	if m.overdue(now) {
		m.raise(&m.lateness, incident{cause: Late, due: m.due, deadline: m.deadline, lastLoad: m.lastSeen()}, now, &r)
	}
	return r
}

// clock keeps time from running backwards, or out of what a load can hold.
func (m *Model) clock(t time.Time) int64 {
	now := min(max(t.Unix(), longestGap), math.MaxUint32-longestGap)
	if len(m.loads) > 0 {
		now = max(now, m.last().end())
	}
	return now
}

func (m *Model) idle(o Observation, now int64) bool {
	return m.started && !m.moved(o) && (m.rows != UnknownRows || o.Rows < 0) &&
		(o.GapFrom.IsZero() || m.harmless(o.GapFrom.Unix(), now)) &&
		(m.judgeAt == 0 || now < m.judgeAt) && !m.emptyTooLong(now) && !m.overdue(now)
}

func (m *Model) moved(o Observation) bool {
	if m.emptied != 0 {
		return o.Rows > 0
	}
	return o.Changed || o.Rewritten || o.Rows >= 0 && m.rows >= 0 && o.Rows != m.rows
}

// Preview returns what Observe would, and records nothing.
func (m *Model) Preview(o Observation) Result {
	if m.idle(o, m.clock(o.Time)) {
		return Result{}
	}
	c := *m
	c.loads, c.days, c.blind, c.excused = slices.Clone(m.loads), slices.Clone(m.days), slices.Clone(m.blind), slices.Clone(m.excused)
	return c.Observe(o)
}

// Rebase corrects the last count without a load, as after a reset of statistics or
// when a real count replaces an estimate. It reports whether the model changed.
func (m *Model) Rebase(rows int64) bool {
	if rows = max(rows, UnknownRows); rows == m.count() || m.emptied != 0 && m.misfit.open {
		return false // the next look finds the rows, and announces the recovery
	}
	m.rows, m.emptied = rows, 0
	return true
}

func (m *Model) count() int64 {
	if m.emptied != 0 {
		return 0
	}
	return m.rows
}

func (m *Model) raise(kept *incident, found incident, now int64, r *Result) {
	found.open, found.at, found.replaced = true, now, kept.open
	*kept = found
	a := m.anomaly(found)
	r.Raised = append(slices.DeleteFunc(r.Raised, func(b Anomaly) bool { return b.Kind == a.Kind }), a)
}

func (m *Model) recover(kept *incident, adopted bool, r *Result) {
	if !kept.open {
		return
	}
	kept.open = false
	a := m.anomaly(*kept)
	if i := slices.Index(r.Raised, a); i >= 0 {
		r.Raised = slices.Delete(r.Raised, i, i+1)
		if !kept.replaced { // over before anyone was told
			return
		}
	}
	a.Adopted = adopted
	r.Recovered = append(r.Recovered, a)
}

func (m *Model) forget(r *Result) {
	m.recover(&m.lateness, true, r)
	m.recover(&m.misfit, true, r)
	*m = *New(m.zone)
}

func (m *Model) anomaly(i incident) Anomaly {
	kind := Completeness
	if i.cause == Late {
		kind = Freshness
	}
	return Anomaly{
		Kind: kind, Cause: i.cause, At: m.time(i.at),
		Due: m.time(i.due), Deadline: m.time(i.deadline), LastLoad: m.time(i.lastLoad), DateOnly: kind == Freshness && m.table.byDate,
		Seen: i.seen, Expected: i.expected, Low: i.low, High: i.high, Total: i.total,
	}
}

// Verdict says how the table stands as of the last observation. Time alone never
// makes a table late: only a look that finds nothing does.
func (m *Model) Verdict() Verdict {
	v := Verdict{Updates: int(m.updates), Rows: m.count(), LastLoad: m.time(m.lastSeen())}
	state := func(i incident, needs int64) State {
		switch {
		case i.open:
			v.Anomalies = append(v.Anomalies, m.anomaly(i))
			return Unhealthy
		case m.updates < needs:
			return Learning
		default:
			return Healthy
		}
	}
	v.Freshness = state(m.lateness, FreshnessUpdates)
	v.Completeness = state(m.misfit, CompletenessUpdates)
	return v
}

// lastSeen is when the last load came, or 0 if nobody knows.
func (m *Model) lastSeen() int64 {
	if len(m.loads) == 0 || m.last().is(dateOnly) {
		return 0
	}
	return m.last().end()
}

// Rhythm says how often the table is loaded, and when next.
func (m *Model) Rhythm() Rhythm {
	if m.deadline == 0 {
		return Rhythm{}
	}
	every := m.table.every
	if m.streams() {
		every = m.pace
	}
	return Rhythm{time.Duration(every) * time.Second, m.time(m.due), m.time(m.deadline), m.table.byDate}
}

// PollEvery is how often the table is worth a look: from a minute to an hour.
func (m *Model) PollEvery() time.Duration {
	if m.deadline == 0 || m.streams() {
		return 5 * time.Minute // a stream's pace is partly that of the looks, and must not drive them
	}
	return min(max(time.Duration(leastSlack(m.table.every)/3)*time.Second, time.Minute), time.Hour).Truncate(time.Minute)
}

// Recent returns the last n loads, oldest first.
func (m *Model) Recent(n int) []Point {
	var points []Point
	for _, l := range tail(m.loads, max(n, 0)) {
		p := Point{
			Time: m.time(int64(l.at)), DateOnly: l.is(dateOnly), Rows: m.size(&l), Total: m.byTotal,
			Judged: l.is(judged), Anomalous: l.is(flagged), Late: l.is(late),
		}
		if p.Judged {
			p.Expected, p.Low, p.High = l.expected.rows(), l.low.rows(), l.high.rows()
		}
		points = append(points, p)
	}
	return points
}

// Days returns the loads by day, oldest first, for a little over a year.
func (m *Model) Days() []Day {
	records := slices.Clone(m.days)
	if len(m.loads) > 0 {
		m.rollUp(&records, m.last())
	}
	list := make([]Day, len(records))
	for i, r := range records {
		year, month, d := date(r.date).utc().Date()
		list[i] = Day{jobs.DayStart(time.Date(year, month, d, 12, 0, 0, 0, m.zone), 0), int(r.loads), r.rows, int(r.anomalies)}
	}
	return list
}
