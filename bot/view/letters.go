package view

import (
	"slices"
	"time"

	"github.com/sluicebot/sluice/bot/alert"
	"github.com/sluicebot/sluice/bot/outbox"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/watch"
)

// Undelivered is the dead letters of one address.
type Undelivered struct {
	To     string
	Count  int
	Died   time.Time    // when the last was given up on
	Error  string       // and why
	Events []jobs.Event // what the last few were about
}

// DeadLetters returns the dead letters, oldest first, each with only the items that the viewer
// may look at. A letter that has none is left out.
func (v *View) DeadLetters() ([]outbox.Delivery, error) {
	dead, err := v.store.DeadLetters()
	for i, letter := range dead {
		// Everyone in a channel would have read what was sent to it.
		if channel := v.Routes.Channel(letter.To.Channel); channel == nil || !channel.At(v.Origin) {
			dead[i].Items = slices.DeleteFunc(letter.Items, func(item outbox.Item) bool { return !v.seesEvent(item.Event) })
		}
	}
	return slices.DeleteFunc(dead, func(letter outbox.Delivery) bool { return len(letter.Items) == 0 }), err
}

// Undelivered sums up DeadLetters by address, the one with the newest letter first.
func (v *View) Undelivered() ([]Undelivered, error) {
	const listed = 10
	dead, err := v.DeadLetters()
	var all []Undelivered
	for _, d := range slices.Backward(dead) {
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

// SeesChannel reports whether there is a channel of this name that the viewer may know of:
// they are in it, or a job or schema that they may look at reports to it.
func (v *View) SeesChannel(name string) bool {
	channel := v.Routes.Channel(name)
	if channel == nil {
		return false
	}
	reports := func(job jobs.Owned) bool { return v.Routes.Shows(channel, job) && v.Sees(job) }
	return v.seesProject("") || channel.At(v.Origin) || slices.ContainsFunc(v.Graph.Jobs(), func(job *jobs.Job) bool { return reports(job) }) ||
		slices.ContainsFunc(v.Schemas(), func(s *watch.Schema) bool { return reports(s) })
}

// Subject returns what the rights to an event are judged by. A job that has left the config has
// the project of its last run. The service's own notices, and anything else that is gone, have
// no project, so they need a grant in every project.
func (v *View) Subject(e jobs.Event) jobs.Owned {
	if owned := alert.Resolve(e.Subject, v.Graph, v.Board); owned != nil {
		return owned
	}
	if e.Job() == "" {
		return jobs.ServiceSubject{}
	}
	last, _ := v.Flow.Last(e.Job(), time.Time{}, time.Time{})
	return jobs.RemovedJob(e.Job(), last.Project)
}

func (v *View) seesEvent(e jobs.Event) bool {
	if owned := alert.Resolve(e.Subject, v.Graph, v.Board); owned != nil {
		return v.Sees(owned)
	}
	return v.seesProject(v.Subject(e).Profile().Project)
}

// seesProject reports whether a grant shows the viewer a project here. The empty name stands for all of them.
func (v *View) seesProject(project string) bool {
	return v.Admin || !v.Public && v.Grants.In(v.Person, project)
}
