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

// CurrentIncidents returns the incidents whose keys start with a prefix, with the alerts, acks
// and mutes that are stored but not yet handled. A command that follows another at
// once must find what that one did.
func CurrentIncidents(store Reader, prefix string) ([]Incident, error) {
	// Events come first: one that is handled between the two reads is then seen twice, not never.
	events, err := store.Events(batchSize)
	if err != nil {
		return nil, err
	}
	incidents, err := store.Incidents(prefix)
	at := make(map[string]int, len(incidents))
	for i, incident := range incidents {
		at[incident.Key] = i
	}
	for _, e := range events {
		key := e.Subject.IncidentKey()
		if !strings.HasPrefix(key, prefix) {
			continue
		}
		if _, known := at[key]; !known {
			at[key], incidents = len(incidents), append(incidents, Incident{Key: key})
		}
		incidents[at[key]].foresee(e)
	}
	return slices.DeleteFunc(incidents, func(i Incident) bool { return len(i.Open) == 0 && i.Mute == nil }), err
}

func (i *Incident) foresee(e jobs.Event) {
	switch e.Kind {
	case jobs.EventAlert:
		if i.Open = []Problem{{Kind: route.Alert, Event: e}}; e.Subject.(jobs.Alert).Resolved {
			i.Open = nil
		}
	case jobs.EventTable:
		if i.Open = []Problem{{Kind: route.Unhealthy, Event: e}}; len(tableOf(e).Findings) == 0 {
			i.Open = nil
		} else if !tableOf(e).Quiet {
			i.Acked = nil
		}
	case jobs.EventFinished:
		i.Acked = nil // it may be new trouble, and a second ack harms nothing
	case jobs.EventAck:
		i.Acked = e.By
	case jobs.EventMute:
		i.Mute = &Mute{Event: e}
	case jobs.EventUnmute:
		i.Mute = nil
	}
}
