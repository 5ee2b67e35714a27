package alert

import (
	"slices"
	"strings"

	"github.com/sluicebot/sluice/bot/route"
	"github.com/sluicebot/sluice/jobs"
)

// Reader is what CurrentIncidents reads.
type Reader interface {
	Events(limit int) ([]jobs.Event, error)
	Incidents(prefix string) ([]Incident, error)
}

// CurrentIncidents returns the incidents whose keys start with a prefix. It includes the alerts,
// acks and mutes that are stored but not handled yet, because a command that comes right after
// another must see what that one did.
func CurrentIncidents(store Reader, prefix string) ([]Incident, error) {
	// Events are read first. One that is handled between the two reads is then seen twice, and not missed.
	events, err := store.Events(batchSize)
	if err != nil {
		return nil, err
	}
	incidents, err := store.Incidents(prefix)
	index := map[string]int{}
	for i, incident := range incidents {
		index[incident.Key] = i
	}
	for _, e := range events {
		key := e.Subject.IncidentKey()
		if !strings.HasPrefix(key, prefix) {
			continue
		}
		if _, known := index[key]; !known {
			index[key] = len(incidents)
			incidents = append(incidents, *newIncident(key, e))
		}
		incidents[index[key]].anticipate(e)
	}
	return slices.DeleteFunc(incidents, func(i Incident) bool { return i.isEmpty() }), err
}

// anticipate applies the effects of an event that commands depend on.
func (i *Incident) anticipate(e jobs.Event) {
	switch e.Kind {
	case jobs.EventAlert:
		i.add(Problem{Kind: route.Alert, Event: e})
		if e.Subject.(jobs.Alert).Resolved {
			i.Problems = nil
		}
	case jobs.EventTable:
		i.add(Problem{Kind: route.Unhealthy, Event: e})
		if len(e.Health().Findings) == 0 {
			i.Problems = nil
		} else if !e.Health().Quiet {
			i.Acked = nil
		}
	case jobs.EventFinished:
		i.Acked = nil // it may be a new problem, and a second ack does no harm
	case jobs.EventAck:
		i.Acked = e.By
	case jobs.EventMute:
		i.Mute = &Mute{Event: e}
	case jobs.EventUnmute:
		i.Mute = nil
	}
}
