package watch

import (
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/watch/anomaly"
)

const (
	// goneAfter is how long a table may be missing while it is dropped and created again.
	goneAfter = time.Hour
	// rebuildTime is how long before its deadline a table may be dropped for a load.
	rebuildTime = 6 * time.Hour
	// listGoneFor is how long a table stays on the board after it is gone.
	listGoneFor = 7 * 24 * time.Hour
	// forgetAfter is how long a baseline is kept while its table is not polled.
	forgetAfter = 30 * 24 * time.Hour

	timeLayout = "2006-01-02 15:04"
)

// table is a watched table.
type table struct {
	TableState
	name     string
	incident jobs.TableIncident
	status   Table
	problem  locale.Text // why the table could not be read

	stale bool // status is older than the model
	dirty bool // TableState must be stored
	// saveWithEvents is set if the table's event could not be created again from TableState
	// after a crash, so both must be stored in one commit.
	saveWithEvents bool

	nextCheck     time.Time // when the table is checked even if its statistics have not changed
	nextCount     time.Time // it is not counted before this, because its last count was slow
	tooLargeUntil time.Time // it is not counted before this, because its last count timed out
	recounting    bool      // a count differed from the counters, which have one poll to catch up

	// These say why the anomalies ended, until the incident is updated.
	adopted    bool // they became the baseline
	expectedBy *jobs.Decision
}

func (t *table) modelChanged() { t.dirty, t.stale = true, true }

// observe passes an observation to the model, and sets the time of the next check.
func (t *table) observe(o anomaly.Observation) {
	result := t.Model.Observe(o)
	if result.Dirty || !t.UnreadSince.IsZero() {
		t.modelChanged()
	}
	t.adopted = t.adopted || slices.ContainsFunc(result.Recovered, func(a anomaly.Anomaly) bool { return a.Adopted })
	t.UnreadSince = time.Time{}
	t.problem = locale.Text{}
	t.recounting = false
	t.status.Checked = o.Time
	t.refresh()
	t.nextCheck = o.Time.Add(t.status.PollEvery)
	if late := t.status.Rhythm.Deadline.Add(time.Second); late.After(o.Time) && late.Before(t.nextCheck) {
		t.nextCheck = late
	}
}

// fail notes that the table could not be read. The time from now on does not count as lateness.
func (t *table) fail(problem locale.Text, now time.Time) {
	if t.UnreadSince.IsZero() {
		t.UnreadSince = now
		t.dirty = true
	}
	t.problem = problem
	t.nextCheck = now.Add(max(t.status.PollEvery, retryEvery))
}

// gapFrom returns since when the table was not read. It returns the zero time if that is hardly
// longer than the time between two polls.
func (t *table) gapFrom(now time.Time) time.Time {
	if now.Sub(t.UnreadSince) <= min(2*t.status.PollEvery, 2*maxPollEvery) {
		return time.Time{}
	}
	return t.UnreadSince
}

// appends reports whether the table's loads usually add rows. A write that adds none is then
// a correction, and must not be taken for the next load.
func (t *table) appends() bool {
	recent := t.Model.Recent(anomaly.FreshnessUpdates)
	all := len(recent)
	return 2*len(slices.DeleteFunc(recent, func(p anomaly.Point) bool { return p.Total || p.Rows == 0 })) > all
}

// markMissing notes that the catalog does not list the table, and reports whether to forget it.
func (t *table) markMissing(now time.Time) (forget bool) {
	if t.MissingSince.IsZero() {
		t.MissingSince = now
		t.dirty = true
	}
	t.status.Checked = now
	missing := now.Sub(t.MissingSince)
	deadline := t.status.Rhythm.Deadline
	switch {
	case missing < goneAfter || now.Before(deadline) && deadline.Sub(now) < rebuildTime:
	case t.status.Freshness == anomaly.Learning:
		return t.status.Updates == 0 || missing > forgetAfter
	case t.GoneSince.IsZero():
		t.GoneSince = now
		t.modelChanged()
	}
	return missing > forgetAfter
}

func (t *table) markPresent() {
	if !t.MissingSince.IsZero() {
		t.MissingSince, t.GoneSince = time.Time{}, time.Time{}
		t.nextCheck = time.Time{}
		t.modelChanged()
	}
}

// markExpected makes the table's anomalies part of its baseline. If the table is gone, it leaves the board.
func (t *table) markExpected(by jobs.Decision, now time.Time) {
	t.Model.Expect(anomaly.Freshness, now)
	t.Model.Expect(anomaly.Completeness, now)
	if !t.GoneSince.IsZero() {
		t.GoneSince = now.Add(-listGoneFor)
	}
	t.expectedBy = &by
	t.nextCheck = time.Time{}
	t.modelChanged()
}

// listed reports whether the table is on the board.
func (t *table) listed(now time.Time) bool {
	if !t.GoneSince.IsZero() {
		return now.Sub(t.GoneSince) < listGoneFor
	}
	return t.MissingSince.IsZero() || t.status.Freshness != anomaly.Learning || now.Sub(t.MissingSince) < goneAfter
}

// refresh updates status from the model, if the model has changed.
func (t *table) refresh() {
	if !t.stale {
		return
	}
	v := t.Model.Verdict()
	s := &t.status
	s.State = State(v.State())
	s.Freshness, s.Completeness = v.Freshness, v.Completeness
	s.Rows = v.Rows
	s.Updates = v.Updates
	s.LastLoad = v.LastLoad
	s.Rhythm = t.Model.Rhythm()
	s.PollEvery = t.Model.PollEvery()
	s.Anomalies = nil
	for _, a := range v.Anomalies {
		s.Anomalies = append(s.Anomalies, Anomaly{a.Kind, a.Cause, a.At, a.Text()})
	}
	if !t.GoneSince.IsZero() {
		s.State = Unhealthy
		s.Anomalies = []Anomaly{{anomaly.Completeness, Gone, t.GoneSince, locale.New("watch:gone", "since", t.MissingSince.Format(timeLayout))}}
	}
	t.stale = false
}

// row returns the table as the board shows it.
func (t *table) row() Table {
	t.refresh()
	row := t.status
	row.Incident = t.incident.Number
	row.Cause = t.incident.Cause
	row.Problem = t.problem
	if !t.MissingSince.IsZero() && t.GoneSince.IsZero() {
		row.Problem = locale.New("watch:missing")
	}
	if !row.Problem.IsZero() {
		row.State = Unknown
	}
	return row
}
