package command

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/bot/alert"
	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
)

// incident is a job, a table or another system's alert, with its open alerts, acknowledgement and mute.
type incident struct {
	alert.Incident
	jobs.Subject
}

// target names the incident's subject in a button.
func (i incident) target() chat.Target {
	if _, isTable := i.Subject.(jobs.TableSubject); isTable {
		return chat.OnTable.Named(i.Name())
	}
	return chat.OnJob.Named(i.Name()) // an alert's name is written like a job's
}

// incidentToActOn returns the job, table or alert in the first argument, if the sender may use the command on it.
func (f *finder) incidentToActOn() (found incident, err error) {
	// The whole word comes first, because an alert's key may contain punctuation.
	for _, name := range slices.Compact([]string{f.line.Arg(0), f.line.LeadingName()}) {
		if f.view.SeesName(name) {
			break
		}
		subject, err := f.alertOrTable(name)
		if subject != nil && name != f.line.Arg(0) {
			err = f.line.SplitTarget()
		}
		if err != nil {
			return found, err
		}
		if subject != nil {
			found, err = f.incidentOf(subject)
			return found, cmp.Or(err, f.rights.require(f.view.Owner(subject)))
		}
	}
	job, err := f.jobToActOn()
	if err != nil {
		return found, err
	}
	return f.incidentOf(jobs.JobSubject{Job: job.Name})
}

// alertOrTable returns the alert or the watched table with a name, or nil. An
// alert is known by the name in its message, and by the key that its sender gave it.
func (f *finder) alertOrTable(name string) (jobs.Subject, error) {
	alerts, err := f.incidents(jobs.AlertKeyPrefix, func(i incident) bool {
		a, _ := i.Subject.(jobs.Alert)
		return strings.EqualFold(a.Name(), name) || a.Key == name
	})
	switch {
	case err != nil:
		return nil, err
	case len(alerts) == 1:
		return alerts[0].Subject, nil
	case len(alerts) > 1:
		return nil, conflict("cmd_target:several_alerts", "alert", alerts[0].Name())
	}
	// In a run's thread, a word with no schema before it is the start of a note about that run.
	name = strings.TrimRight(name, ".")
	if f.inThread && !strings.Contains(name, ".") {
		return nil, nil
	}
	table, err := f.table(name)
	if table == nil {
		return nil, err
	}
	return jobs.TableSubject{Schema: table.Schema, Table: table.Name}, nil
}

// incidentOf returns a subject's incident, which is empty if it has none.
func (f *finder) incidentOf(subject jobs.Subject) (incident, error) {
	all, err := alert.CurrentIncidents(f.store, subject.IncidentKey())
	for _, i := range all {
		if i.Key == subject.IncidentKey() {
			return incident{i, subject}, err
		}
	}
	return incident{Subject: subject}, err
}

// incidents returns the incidents that the sender may view, whose keys have a prefix, and that keep accepts.
func (f *finder) incidents(prefix string, keep func(incident) bool) (kept []incident, err error) {
	all, err := alert.CurrentIncidents(f.store, prefix)
	for _, i := range all {
		found := incident{i, i.About().Subject}
		if job, ok := found.Subject.(jobs.JobSubject); ok {
			found.Subject = jobs.JobSubject{Job: job.Job} // an incident covers all the runs of a job
		}
		if f.view.Alerts.SeesIncident(i) && keep(found) {
			kept = append(kept, found)
		}
	}
	return kept, err
}
