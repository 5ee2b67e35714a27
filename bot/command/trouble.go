package command

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/sluicebot/sluice/bot/alert"
	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
)

// trouble is a job, a table or another system's alert, with what is remembered of it.
type trouble struct {
	alert.Incident
	name string
	// One of these is set.
	job   *jobs.Job
	alert *jobs.Alert
	table *jobs.TableSubject
}

// troubleToActOn returns the job, table or alert in the first argument, if the sender may
// use the command on it.
func (c *call) troubleToActOn() (trouble, error) {
	if !c.SeesName(c.arg(0)) {
		if t, found, err := c.namedAlert(c.arg(0)); found || err != nil {
			return t, cmp.Or(err, c.requireOn(t))
		}
		// In a run's thread, a word that is no whole name starts a note about that run.
		if c.req.Origin.Thread == "" || strings.Contains(c.bareName(), ".") {
			if t, found, err := c.tableTrouble(); found || err != nil {
				return t, cmp.Or(err, c.requireOn(t))
			}
		}
	}
	job, err := c.jobToActOn()
	if err != nil {
		return trouble{}, err
	}
	return c.troubleOf(job)
}

func (c *call) troubleOf(job *jobs.Job) (trouble, error) {
	incident, err := c.incident(jobs.JobKeyPrefix + job.Name)
	return trouble{Incident: incident, name: job.Name, job: job}, err
}

// incident returns what is remembered under a key, which may be nothing.
func (c *call) incident(key string) (alert.Incident, error) {
	incidents, err := alert.CurrentIncidents(c.store, key)
	if i := slices.IndexFunc(incidents, func(i alert.Incident) bool { return i.Key == key }); i >= 0 {
		return incidents[i], err
	}
	return alert.Incident{}, err
}

// troubles returns the jobs or alerts with an incident that the sender may look at.
func (c *call) troubles(prefix string) ([]trouble, error) {
	incidents, err := alert.CurrentIncidents(c.store, prefix)
	var all []trouble
	for _, incident := range incidents {
		about := incident.About()
		if job := c.Graph.Job(about.Job()); job != nil && c.Sees(job) {
			all = append(all, trouble{Incident: incident, name: job.Name, job: job})
		} else if a, ok := about.Subject.(jobs.Alert); ok && c.seesAlert(&a, incident.Notified) {
			all = append(all, trouble{Incident: incident, name: a.Name(), alert: &a})
		} else if table, ok := about.Subject.(jobs.TableSubject); ok && c.Board().Schema(table.Schema) != nil && c.Sees(c.Subject(about)) {
			all = append(all, trouble{Incident: incident, name: chat.EscapeName(table.Table), table: &table})
		}
	}
	return all, err
}

func (c *call) seesAlert(a *jobs.Alert, told []string) bool {
	return c.Admin || !c.Public && c.Grants.In(c.Person, a.Project) || slices.ContainsFunc(told, func(name string) bool {
		channel := c.Routes.Channel(name)
		return channel != nil && channel.At(c.req.Origin)
	})
}

// namedAlert finds an alert by the name in its message, or by its sender's key.
func (c *call) namedAlert(typed string) (trouble, bool, error) {
	all, err := c.troubles(jobs.AlertKeyPrefix)
	all = slices.DeleteFunc(all, func(t trouble) bool { return !strings.EqualFold(t.name, typed) && t.alert.Key != typed })
	switch {
	case len(all) == 0:
		return trouble{}, false, err
	case len(all) > 1:
		err = conflict("Alerts of several projects have that key. Name one, such as %s.", "多个项目的告警使用该 key，请用名称指明，如 %s。", all[0].name)
	}
	return all[0], true, err
}

// event is the start of an event about the trouble.
func (t trouble) event() jobs.Event {
	switch {
	case t.alert != nil:
		return jobs.Event{Subject: *t.alert}
	case t.table != nil:
		return jobs.Event{Subject: *t.table}
	default:
		return jobs.Event{Subject: jobs.JobSubject{Job: t.name}}
	}
}

func (c *call) requireOn(t trouble) error {
	if t.name == "" {
		return nil // none was found, which is an error of its own
	}
	job := c.Subject(t.event())
	c.about(job)
	return c.require(c.spec, job)
}

func (c *call) emitAbout(t trouble, kind jobs.EventKind, by jobs.Decision, until time.Time) {
	e := t.event()
	e.Kind = kind
	e.By = &by
	if kind == jobs.EventMute {
		e.Payload = jobs.Muted{Until: until}
	}
	c.state.Emit(e)
}

// tableTrouble is troubleToActOn for a watched table.
func (c *call) tableTrouble() (t trouble, found bool, err error) {
	table, err := c.namedTable()
	if table == nil {
		return t, false, err
	}
	t = trouble{name: chat.EscapeName(table.Name), table: &jobs.TableSubject{Schema: table.Schema, Table: table.Name}}
	t.Incident, err = c.incident(jobs.TableKeyPrefix + table.Name)
	return t, true, err
}

// buttonTarget names the job, table or alert in a button.
func (t trouble) buttonTarget() chat.Target {
	switch {
	case t.table != nil:
		return chat.OnTable.Named(t.table.Table)
	case t.alert != nil:
		return chat.OnAlert.Named(t.name)
	default:
		return chat.OnJob.Named(t.name)
	}
}
