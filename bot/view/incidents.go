package view

import (
	"slices"

	"github.com/sluicebot/sluice/bot/alert"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
)

// Quiet returns who acknowledged the trouble of a job, and its mute. Either may be nil.
func (v *View) Quiet(job string) (*jobs.Decision, *alert.Mute, error) {
	if !v.SeesName(job) {
		return nil, nil, nil
	}
	incident, _, err := v.store.Incident(jobs.JobKeyPrefix + job)
	return incident.Acked, incident.Mute, err
}

// OutsideAlerts returns the last day's alerts of other systems that are open, and
// neither acknowledged nor muted, newest first.
func (v *View) OutsideAlerts() (open []jobs.Event, err error) {
	incidents, err := v.store.Incidents(jobs.AlertKeyPrefix)
	for _, i := range incidents {
		if e := i.About(); len(i.Open) > 0 && i.Acked == nil && i.Mute == nil && v.Now.Sub(e.At) <= configs.Day && v.seesEvent(e) {
			open = append(open, e)
		}
	}
	slices.SortFunc(open, func(a, b jobs.Event) int { return b.At.Compare(a.At) })
	return open, err
}
