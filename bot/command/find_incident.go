package command

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/bot/alert"
	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command/reply"
	"github.com/sluicebot/sluice/jobs"
)

// incident is a job, a table or another system's alert, with its open alerts, acknowledgement and mute.
type incident struct {
	alert.Incident
	subject jobs.Subject
}

// target names the incident's subject in a button.
func (i incident) target() chat.Target {
	switch i.subject.(type) {
	case jobs.TableSubject:
		return chat.OnTable.Named(i.subject.Name())
	case jobs.Alert:
		return chat.OnAlert.Named(i.subject.Name())
	default:
		return chat.OnJob.Named(i.subject.Name())
	}
}

// incidentToActOn returns the job, table or alert in the first argument, if the sender may use the command on it.
func (f *finder) incidentToActOn() (incident, error) {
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
			return incident{}, err
		}
		if subject != nil {
			found, err := f.incidentOf(subject)
			return found, cmp.Or(err, f.rights.require(f.view.Owner(subject)))
		}
	}
	job, err := f.jobToActOn()
	if err != nil {
		return incident{}, err
	}
	return f.incidentOf(jobs.JobSubject{Job: job.Name})
}

// alertOrTable returns the alert or the watched table with a name, or nil. An
// alert is known by the name in its message, and by the key that its sender gave it.
func (f *finder) alertOrTable(name string) (jobs.Subject, error) {
	alerts, err := f.incidents(jobs.AlertKeyPrefix)
	alerts = slices.DeleteFunc(alerts, func(i incident) bool {
		a, _ := i.subject.(jobs.Alert)
		return !strings.EqualFold(a.Name(), name) && a.Key != name
	})
	switch {
	case err != nil:
		return nil, err
	case len(alerts) == 1:
		return alerts[0].subject, nil
	case len(alerts) > 1:
		return nil, reply.Conflict("cmd_target:several_alerts", "alert", alerts[0].subject.Name())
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
	key := subject.IncidentKey()
	all, err := alert.CurrentIncidents(f.store, key)
	found := incident{subject: subject}
	if i := slices.IndexFunc(all, func(i alert.Incident) bool { return i.Key == key }); i >= 0 {
		found.Incident = all[i]
	}
	return found, err
}

// incidents returns the incidents that the sender may view, and whose keys have a prefix.
func (f *finder) incidents(prefix string) ([]incident, error) {
	all, err := alert.CurrentIncidents(f.store, prefix)
	var visible []incident
	for _, i := range all {
		subject := i.About().Subject
		if job, ok := subject.(jobs.JobSubject); ok {
			subject = jobs.JobSubject{Job: job.Job} // an incident covers all the runs of a job
		}
		if f.view.Alerts.SeesIncident(i) {
			visible = append(visible, incident{i, subject})
		}
	}
	return visible, err
}
