package watch

import (
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/watch/anomaly"
	"github.com/sluicebot/sluice/jobs/watch/lineage"
)

const (
	// stuckAfter is how long after its slot a run that has not ended may be blamed for lateness.
	stuckAfter = 30 * time.Minute
	// catchUp is how long a table keeps a cause that was mended, while the loads in between run.
	catchUp = time.Hour
)

// StuckStates are those in which a run may hold tables back.
var StuckStates = []jobs.State{jobs.Waiting, jobs.Running, jobs.NotPassed, jobs.Failed, jobs.Interrupted}

// stuckJobs returns the jobs that hold things up: true for one whose last verdict is
// bad and undecided, false for one that is only slow to end.
func stuckJobs(store Store, now time.Time) (map[string]bool, error) {
	stuck, failed := map[string]bool{}, map[string]time.Time{}
	q := jobs.Query{From: now.Add(-forgetAfter), Undecided: true, States: StuckStates}
	err := store.Scan(q, func(b jobs.Brief) bool {
		if b.State.Bad() && b.Slot.After(failed[b.Job]) {
			failed[b.Job] = b.Slot
		} else if !b.State.Done() && now.Sub(b.Slot) >= stuckAfter {
			stuck[b.Job] = false
		}
		return true
	})
	for job, slot := range failed {
		passed := false
		if err == nil {
			err = store.Scan(jobs.Query{Job: job, From: slot, States: []jobs.State{jobs.Passed}}, func(jobs.Brief) bool {
				passed = true
				return false
			})
		}
		if !passed {
			stuck[job] = true
		}
	}
	return stuck, err
}

// blame finds root causes on one board.
type blame struct {
	board            *Board
	stuck            map[string]bool
	ofLate, ofVolume func(*lineage.Node) *lineage.Node
}

func newBlame(board *Board, stuck map[string]bool) *blame {
	b := &blame{board: board, stuck: stuck}
	b.ofLate = board.Lineage().Causes(func(n *lineage.Node) bool { return b.troubled(causeOf(n)) })
	// A job that has yet to end explains a load that has not come, but not one that came wrong.
	b.ofVolume = board.Lineage().Causes(func(n *lineage.Node) bool { return b.troubled(causeOf(n)) && (n.Job == nil || stuck[n.Name]) })
	return b
}

func causeOf(n *lineage.Node) jobs.Cause { return jobs.Cause{Name: n.Name, Job: n.Job != nil} }

func (b *blame) troubled(c jobs.Cause) bool {
	if c.Job {
		_, stuck := b.stuck[c.Name]
		return stuck
	}
	t := b.board.Table(c.Name)
	return t != nil && len(t.Anomalies) > 0
}

func (b *blame) root(t *table) jobs.Cause {
	of := b.ofVolume
	if t.shown.Anomalies[0].Kind == anomaly.Freshness {
		of = b.ofLate
	}
	if node := b.board.Lineage().Table(t.shown.ID); node != nil && of(node) != nil {
		return causeOf(of(node))
	}
	return jobs.Cause{Name: t.shown.Name} // its schema is being switched off
}

// tell records the events that a schema's tables owe. blame is called only if one is unhealthy.
func (s *schema) tell(blame func() *blame, now time.Time) {
	for _, t := range s.all() {
		switch t.refresh(); {
		case len(t.shown.Anomalies) > 0 && t.listed(now):
			s.tellTrouble(t, blame(), now)
		case len(t.Told.Anomalies) == 0:
		case !t.listed(now) && t.teacher == nil:
			s.silence(t, now)
		default:
			s.emitHealth(t.Told.Name, now, t.teacher, jobs.TableHealth{Recovery: t.recovery(t.Told.Anomalies), Cause: t.Told.Cause, Adopted: t.adopted})
			t.Told, t.dirty = Told{Incident: t.Told.Incident}, true
		}
		t.teacher, t.adopted = nil, false
	}
}

// recovery words the end of these anomalies.
func (t *table) recovery(ended []AnomalyID) locale.Text {
	switch {
	case t.teacher != nil:
		return locale.Textf("%s said that this is expected, and the baseline has learned it.", "%s 已标记为符合预期，基线已学习。", t.teacher.By)
	case t.adopted:
		return locale.Textf("It has not gone back to how it was, but has stayed so for long enough that this is now its baseline. It will not alert of it again.",
			"并未恢复原状，但已持续足够久，现作为新的基线，不再为此告警。")
	default:
		return ending(ended[len(ended)-1].Cause)
	}
}

// ending says what ended an anomaly, and no more: a load of the usual size
// does not bring back the rows that an earlier one lacked.
func ending(cause anomaly.Cause) locale.Text {
	switch cause {
	case anomaly.Late:
		return locale.Textf("Recovered: a load has come.", "已恢复：数据已更新。")
	case anomaly.Thin, anomaly.Surplus:
		return locale.Textf("Recovered: its latest load is of the usual size.", "已恢复：最近一次更新的数据量正常。")
	case Gone:
		return locale.Textf("Recovered: the table is back.", "已恢复：表已重新出现。")
	default:
		return locale.Textf("Recovered: its row count is back up.", "已恢复：行数已回升。")
	}
}

func (s *schema) tellTrouble(t *table, b *blame, now time.Time) {
	old := t.Told
	told := Told{Name: t.shown.Name, Incident: old.Incident, Cause: b.root(t), Unconfirmed: old.Unconfirmed}
	var news jobs.TableHealth
	fresh := false
	for _, a := range t.shown.Anomalies {
		id := AnomalyID{a.Cause, a.Since.Unix()}
		fresh = fresh || !slices.Contains(old.Anomalies, id)
		told.Anomalies, news.Findings = append(told.Anomalies, id), append(news.Findings, a.Text)
	}
	if told.Unconfirmed && t.Gone.IsZero() {
		news.Findings = append(news.Findings, locale.Textf("This is by the catalog alone: counting the table took too long", "以上仅依据元数据：实际计数超时"))
	}
	orphaned := !fresh && told.Cause != old.Cause && !b.troubled(old.Cause)
	if fresh {
		told.Incident++
	} else if orphaned && (old.CauseMended.IsZero() || now.Sub(old.CauseMended) < catchUp) {
		told.Cause, told.CauseMended, orphaned = old.Cause, old.CauseMended, false
		if old.CauseMended.IsZero() {
			told.CauseMended = now
		}
	}
	changed := told.Cause != old.Cause || !slices.Equal(told.Anomalies, old.Anomalies)
	if t.Told, t.dirty = told, t.dirty || changed || !told.CauseMended.Equal(old.CauseMended); changed {
		// Lateness that outlasts its cause is news. So is nothing else about an old anomaly.
		news.Incident, news.Cause, news.Quiet = told.Incident, told.Cause, !fresh && (!orphaned || t.shown.Anomalies[0].Kind != anomaly.Freshness)

		// Lost rows stay open for days, and must not hide that a late load has come.
		ended := slices.DeleteFunc(slices.Clone(old.Anomalies), func(id AnomalyID) bool { return slices.Contains(told.Anomalies, id) })
		if news.Quiet && len(ended) > 0 {
			news.Recovery = t.recovery(ended)
		}
		s.emitHealth(told.Name, now, nil, news)
	}
}

// rootsFirst orders events so that the one alert of a cause is about its root.
func rootsFirst(events []jobs.Event) {
	rank := func(e jobs.Event) int {
		health := jobs.PayloadOf[jobs.TableHealth](e)
		switch {
		case health.Cause == (jobs.Cause{Name: e.Subject.Name()}):
			return 0
		case len(health.Findings) == 0:
			return 1
		default:
			return 2
		}
	}
	slices.SortStableFunc(events, func(a, b jobs.Event) int { return rank(a) - rank(b) })
}
