package view

import (
	"slices"
	"time"

	"github.com/sluicebot/sluice/bot/outbox"
	"github.com/sluicebot/sluice/jobs"
)

// Undelivered is the dead letters of one address.
type Undelivered struct {
	To     string
	Count  int
	Died   time.Time    // when the last was given up on
	Error  string       // and why
	Events []jobs.Event // what the last few were about
}

// Undelivered returns the dead letters that are about nothing but what the viewer may look at.
func (v *View) Undelivered() ([]Undelivered, error) {
	const listed = 10
	dead, err := v.store.DeadLetters()
	var all []Undelivered
	for _, d := range slices.Backward(dead) {
		if slices.ContainsFunc(d.Items, func(item outbox.Item) bool { return !v.seesEvent(item.Event) }) {
			continue
		}
		i := slices.IndexFunc(all, func(u Undelivered) bool { return u.To == d.To.String() })
		if i < 0 {
			i, all = len(all), append(all, Undelivered{To: d.To.String(), Died: d.Died, Error: d.Error})
		}
		all[i].Count++
		for _, item := range d.Items[:min(len(d.Items), listed-len(all[i].Events))] {
			all[i].Events = append(all[i].Events, item.Event)
		}
	}
	return all, err
}

// Subject returns the job by whose project and owners the rights to an event are judged.
// It is nil for the service's own notices, and for what has left the config.
func (v *View) Subject(e jobs.Event) *jobs.Job {
	switch {
	case e.Alert != nil:
		return &jobs.Job{Name: e.Alert.Name(), Project: e.Alert.Project}
	case e.Table == nil:
		return v.Graph.Job(e.Job)
	}
	if schema := v.Board().Schema(e.Table.Schema); schema != nil {
		return schema.Job
	}
	return nil
}

func (v *View) seesEvent(e jobs.Event) bool {
	switch job := v.Subject(e); {
	case v.Admin:
		return true
	case e.Alert != nil:
		return v.Grants.In(v.Person, job.Project)
	case job != nil:
		return v.Sees(job)
	case e.Table != nil || e.Job != "":
		return v.SeesName(e.Job)
	default:
		return v.Grants.In(v.Person, "")
	}
}
