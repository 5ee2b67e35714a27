package watch

import (
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/watch/anomaly"
)

const (
	// goneAfter is how long a table may be missing while it is dropped and made again.
	goneAfter = time.Hour
	// rebuildTakes is how long before its deadline a table may be dropped for a load.
	rebuildTakes = 6 * time.Hour
	// listGone is how long a table that stays gone is listed.
	listGone = 7 * 24 * time.Hour
	// forgetAfter is how long a baseline stays good with nothing to keep it up.
	forgetAfter = 30 * 24 * time.Hour
)

// table is a watched table, in the hands of whoever has its schema.
type table struct {
	TableRecord
	model *anomaly.Model
	shown Table
	dirty bool // it is to be stored
	stale bool // shown is behind the model

	next      time.Time // when it is next worth a look, if no signal moves
	restUntil time.Time // it is not counted before, since its last count was slow
	tooLarge  time.Time // nor before this, since its last count did not end
	doubted   bool      // a count disagreed with the counters, which got one poll to catch up
	adopted   bool      // its anomaly has just become its baseline
	problem   locale.Text
	teacher   *jobs.Decision // who just called its anomalies expected
}

func (t *table) touch() { t.dirty, t.stale = true, true }

// observe gives the model a look, and plans the next.
func (t *table) observe(o anomaly.Observation) {
	result := t.model.Observe(o)
	if result.Dirty || !t.Blind.IsZero() {
		t.touch()
	}
	t.adopted = t.adopted || slices.ContainsFunc(result.Recovered, func(a anomaly.Anomaly) bool { return a.Adopted })
	t.Blind, t.problem, t.doubted, t.shown.Checked = time.Time{}, locale.Text{}, false, o.Time
	t.refresh()
	t.next = o.Time.Add(t.shown.PollEvery)
	if late := t.shown.Rhythm.Deadline.Add(time.Second); late.After(o.Time) && late.Before(t.next) {
		t.next = late
	}
}

// fail notes that the table could not be read, which from now on is not its lateness.
func (t *table) fail(why locale.Text, now time.Time) {
	if t.Blind.IsZero() {
		t.Blind, t.dirty = now, true
	}
	t.problem, t.next = why, now.Add(max(t.shown.PollEvery, retryEvery))
}

// gapFrom returns the start of the time in which nobody looked, unless that is hardly
// more than the time between two looks.
func (t *table) gapFrom(now time.Time) time.Time {
	if now.Sub(t.Blind) <= min(2*t.shown.PollEvery, 2*maxPollEvery) {
		return time.Time{}
	}
	return t.Blind
}

// appends reports whether the table's loads usually add rows. A write that adds none
// is then a correction, and must not pass for the load that is awaited.
func (t *table) appends() bool {
	recent := t.model.Recent(anomaly.FreshnessUpdates)
	all := len(recent)
	return 2*len(slices.DeleteFunc(recent, func(p anomaly.Point) bool { return p.Total || p.Rows == 0 })) > all
}

// miss notes that the catalog does not list the table, and reports whether to forget it.
func (t *table) miss(now time.Time) (forget bool) {
	if t.Missing.IsZero() {
		t.Missing, t.dirty = now, true
	}
	t.shown.Checked = now
	missing, deadline := now.Sub(t.Missing), t.shown.Rhythm.Deadline
	switch {
	case missing < goneAfter || now.Before(deadline) && deadline.Sub(now) < rebuildTakes:
	case t.shown.Freshness == anomaly.Learning:
		return t.shown.Updates == 0 || missing > forgetAfter
	case t.Gone.IsZero():
		t.Gone = now
		t.touch()
	}
	return missing > forgetAfter
}

// learn makes the table's anomalies part of its baseline. A table that is gone has none to keep.
func (t *table) learn(by jobs.Decision, now time.Time) {
	t.model.Expect(anomaly.Freshness, now)
	t.model.Expect(anomaly.Completeness, now)
	if !t.Gone.IsZero() {
		t.Gone = now.Add(-listGone)
	}
	t.teacher, t.next = &by, time.Time{}
	t.touch()
}

// listed reports whether the table is on the board.
func (t *table) listed(now time.Time) bool {
	if !t.Gone.IsZero() {
		return now.Sub(t.Gone) < listGone
	}
	return t.Missing.IsZero() || t.shown.Freshness != anomaly.Learning || now.Sub(t.Missing) < goneAfter
}

// refresh reads the model, which is worth doing only when it has changed.
func (t *table) refresh() {
	if !t.stale {
		return
	}
	v, s := t.model.Verdict(), &t.shown
	s.State, s.Freshness, s.Completeness = State(v.State()), v.Freshness, v.Completeness
	s.Rows, s.Updates, s.LastLoad, s.Rhythm, s.PollEvery = v.Rows, v.Updates, v.LastLoad, t.model.Rhythm(), t.model.PollEvery()
	s.Anomalies, t.stale = nil, false
	if !t.Gone.IsZero() {
		s.State, s.Anomalies = Unhealthy, []Anomaly{{anomaly.Completeness, Gone, t.Gone, locale.Textf(
			"The table is gone: it has been missing since %s", "表已不存在：自 %s 起缺失", t.Missing.Format("2006-01-02 15:04"))}}
		return
	}
	for _, a := range v.Anomalies {
		s.Anomalies = append(s.Anomalies, Anomaly{a.Kind, a.Cause, a.At, a.Text()})
	}
}

// row is the table as the board has it. unread is why its whole schema cannot be read, if so.
func (t *table) row(unread locale.Text) Table {
	t.refresh()
	row := t.shown
	row.Incident, row.Cause, row.Problem = t.Told.Incident, t.Told.Cause, t.problem
	if !t.Missing.IsZero() && t.Gone.IsZero() {
		row.Problem = locale.Textf("it is missing, perhaps to be made again", "表暂时缺失，可能正在重建")
	}
	if !unread.IsZero() {
		row.Problem = unread
	}
	if !row.Problem.IsZero() {
		row.State = Unknown
	}
	return row
}
