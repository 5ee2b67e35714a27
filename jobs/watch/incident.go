package watch

import (
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/watch/anomaly"
)

// catchUpTime is how long a table keeps a root cause that has recovered, while the loads between them run.
const catchUpTime = time.Hour

// updateIncidents makes each table's incident match its anomalies, and creates an event for
// each change. It calls causes only if a table is unhealthy.
func (s *schema) updateIncidents(causes func() *causeFinder, now time.Time) {
	for _, t := range s.sortedTables() {
		t.refresh()
		t.saveWithEvents = t.saveWithEvents || t.adopted || t.expectedBy != nil || t.incident.Unconfirmed
		switch {
		case len(t.status.Anomalies) > 0 && t.listed(now):
			s.updateIncident(t, causes(), now)
		case !t.incident.IsOpen():
		case !t.listed(now) && t.expectedBy == nil:
			s.endIncident(t, jobs.TableHealth{Quiet: true}, now)
		default:
			s.endIncident(t, jobs.TableHealth{Cause: t.incident.Cause, Recovery: t.recovery(t.incident.Problems), Adopted: t.adopted}, now)
		}
		t.expectedBy = nil
		t.adopted = false
	}
}

// updateIncident opens or continues the incident of a table that has anomalies.
func (s *schema) updateIncident(t *table, causes *causeFinder, now time.Time) {
	var problems []jobs.TableProblem
	var findings []locale.Text
	for _, a := range t.status.Anomalies {
		problems = append(problems, jobs.TableProblem{Cause: string(a.Cause), Since: a.Since})
		findings = append(findings, a.Text)
	}
	if t.incident.Unconfirmed && t.GoneSince.IsZero() {
		findings = append(findings, locale.New("watch:unconfirmed"))
	}

	old := t.incident
	incident := old
	incident.Subject = jobs.TableSubject{Schema: s.Name, Table: t.status.Name}
	incident.Cause = causes.rootCause(t.status)
	incident.CauseRecovered = time.Time{}
	added, resolved := incident.Update(problems, now)
	alert := len(added) > 0
	if !alert && incident.Cause != old.Cause && !causes.isFailing(old.Cause) {
		switch {
		case old.CauseRecovered.IsZero():
			incident.Cause = old.Cause
			incident.CauseRecovered = now
		case now.Sub(old.CauseRecovered) < catchUpTime:
			incident.Cause = old.Cause
			incident.CauseRecovered = old.CauseRecovered
		default: // a table that is still late after its cause has recovered gets its own alert
			alert = t.status.Anomalies[0].Kind == anomaly.Freshness
		}
	}

	health := jobs.TableHealth{Incident: incident.Number, Findings: findings, Cause: incident.Cause, Quiet: !alert}
	if !alert && len(resolved) > 0 {
		// An anomaly of lost rows stays open for days, and must not hide that a late load has come.
		health.Recovery = t.recovery(resolved)
	}
	changed := len(added)+len(resolved) > 0 || incident.Cause != old.Cause
	if changed {
		s.unsaved.Events = append(s.unsaved.Events, jobs.Event{Kind: jobs.EventTable, At: now, Subject: incident.Subject, Payload: health})
	}
	if changed || !incident.CauseRecovered.Equal(old.CauseRecovered) {
		t.incident = incident
		s.unsaved.TableIncidents = append(s.unsaved.TableIncidents, incident)
	}
}

// endIncident ends a table's incident if it is open, with an event that has this payload.
func (s *schema) endIncident(t *table, health jobs.TableHealth, now time.Time) {
	if !t.incident.IsOpen() {
		return
	}
	t.incident.Update(nil, now)
	t.incident = jobs.TableIncident{TableKey: t.incident.TableKey, Incident: t.incident.Incident}
	s.unsaved.TableIncidents = append(s.unsaved.TableIncidents, t.incident)
	event := jobs.Event{Kind: jobs.EventTable, At: now, Subject: t.incident.Subject, By: t.expectedBy, Payload: health}
	s.unsaved.Events = append(s.unsaved.Events, event)
}

// recovery says how some anomalies ended. It claims no more than that: a load of the usual size
// does not bring back the rows that an earlier load lacked.
func (t *table) recovery(resolved []jobs.TableProblem) locale.Text {
	switch cause := anomaly.Cause(resolved[len(resolved)-1].Cause); {
	case t.expectedBy != nil:
		return locale.New("watch:marked_expected", "person", t.expectedBy.By)
	case t.adopted:
		return locale.New("watch:new_baseline")
	case cause == anomaly.Late:
		return locale.New("watch:load_came")
	case cause == anomaly.Thin || cause == anomaly.Surplus:
		return locale.New("watch:size_normal")
	case cause == Gone:
		return locale.New("watch:table_back")
	default:
		return locale.New("watch:rows_back")
	}
}

// sortRootCausesFirst orders events so that the one alert for a root cause is about that cause.
func sortRootCausesFirst(events []jobs.Event) {
	rank := func(e jobs.Event) int {
		switch health := jobs.PayloadOf[jobs.TableHealth](e); {
		case health.Cause == jobs.RootCause{Name: e.Subject.Name()}:
			return 0
		case len(health.Findings) == 0:
			return 1
		default:
			return 2
		}
	}
	slices.SortStableFunc(events, func(a, b jobs.Event) int { return rank(a) - rank(b) })
}
