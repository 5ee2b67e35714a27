package view

import (
	"slices"

	"github.com/sluicebot/sluice/bot/alert"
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
