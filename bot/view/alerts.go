package view

import (
	"slices"
	"time"

	"github.com/sluicebot/sluice/bot/alert"
	"github.com/sluicebot/sluice/bot/outbox"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
)

// Alerts reads open alerts, and the messages that could not be delivered.
type Alerts struct{ *Access }

func (v Alerts) seesEvent(e jobs.Event) bool {
	if owner := alert.Resolve(e.Subject, v.Graph, v.Board); owner != nil {
		return v.Sees(owner)
	}
	return v.seesProject(v.Owner(e.Subject).Profile().Project)
}

// SeesIncident reports whether the viewer may view an incident of a job, table or alert that still
// exists. Another system's alert is also visible in the channels that it was sent to.
func (v Alerts) SeesIncident(incident alert.Incident) bool {
	owner := alert.Resolve(incident.About().Subject, v.Graph, v.Board)
	if owner == nil || owner.Profile().Type == "" {
		return false
	}
	return v.Sees(owner) || owner.Profile().Type == jobs.AlertProfile && slices.ContainsFunc(incident.Notified, func(name string) bool {
		channel := v.Routes.Channel(name)
		return channel != nil && channel.At(v.Origin)
	})
}

// AckAndMute returns who acknowledged a job's alert, and the job's mute. Either may be nil.
func (v Alerts) AckAndMute(job string) (*jobs.Decision, *alert.Mute, error) {
	if !v.SeesName(job) {
		return nil, nil, nil
	}
	incident, _, err := v.store.Incident(jobs.JobKeyPrefix + job)
	return incident.Acked, incident.Mute, err
}

// External returns the last day's alerts of other systems that are open, and
// neither acknowledged nor muted, newest first.
func (v Alerts) External() (open []jobs.Event, err error) {
	incidents, err := v.store.Incidents(jobs.AlertKeyPrefix)
	for _, i := range incidents {
		if e := i.About(); i.IsOpen() && i.Acked == nil && i.Mute == nil && v.Now.Sub(e.At) <= configs.Day && v.seesEvent(e) {
			open = append(open, e)
		}
	}
	slices.SortFunc(open, func(a, b jobs.Event) int { return b.At.Compare(a.At) })
	return open, err
}

// Undelivered is the dead letters of one address.
type Undelivered struct {
	To     string
	Count  int
	Died   time.Time    // when delivery of the newest one was given up
	Error  string       // why it failed
	Events []jobs.Event // what the newest few were about
}

// DeadLetters returns the dead letters, oldest first, each with only the items that the viewer
// may view. A letter that has none is left out.
func (v Alerts) DeadLetters() ([]outbox.Delivery, error) {
	dead, err := v.store.DeadLetters()
	for i, letter := range dead {
		// Everyone in a channel would have read what was sent to it.
		if channel := v.Routes.Channel(letter.To.Channel); channel == nil || !channel.At(v.Origin) {
			dead[i].Items = slices.DeleteFunc(letter.Items, func(item outbox.Item) bool { return !v.seesEvent(item.Event) })
		}
	}
	return slices.DeleteFunc(dead, func(letter outbox.Delivery) bool { return len(letter.Items) == 0 }), err
}

// Undelivered sums up DeadLetters by address, starting with the address that has the newest letter.
func (v Alerts) Undelivered() ([]Undelivered, error) {
	const listed = 10
	dead, err := v.DeadLetters()
	var all []Undelivered
	for _, d := range slices.Backward(dead) {
		i := slices.IndexFunc(all, func(u Undelivered) bool { return u.To == d.To.String() })
		if i < 0 {
			i = len(all)
			all = append(all, Undelivered{To: d.To.String(), Died: d.Died, Error: d.Error})
		}
		all[i].Count++
		for _, item := range d.Items[:min(len(d.Items), listed-len(all[i].Events))] {
			all[i].Events = append(all[i].Events, item.Event)
		}
	}
	return all, err
}

// SeesChannel reports whether there is a channel of this name that the viewer may know about:
// they are in it, or a job or schema that they may view reports to it.
func (v Alerts) SeesChannel(name string) bool {
	channel := v.Routes.Channel(name)
	if channel == nil {
		return false
	}
	return v.seesProject("") || channel.At(v.Origin) || v.anyReportsTo(channel, true)
}
