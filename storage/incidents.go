package storage

import (
	"errors"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/sluicebot/sluice/bot/alert"
	"github.com/sluicebot/sluice/bot/route"
	"github.com/sluicebot/sluice/jobs"
)

var bucketIncidents = []byte("incidents") // key → incidentRecord

type incidentRecord struct {
	Key         string             `json:"key"`
	Number      int                `json:"number,omitempty"`
	Opened      instant            `json:"opened,omitempty"`
	Problems    []problemRecord    `json:"open,omitempty"`
	Notified    []string           `json:"told,omitempty"`
	Updated     instant            `json:"touched"`
	Streak      streakRecord       `json:"streak,omitzero"`
	Acked       *decisionRecord    `json:"acked,omitempty"`
	Escalations []escalationRecord `json:"escalations,omitempty"`
	Mute        *muteRecord        `json:"mute,omitempty"`
}

type problemRecord struct {
	Kind  string      `json:"what"`
	Event eventRecord `json:"event"`
	Down  string      `json:"down,omitempty"`
}

type streakRecord struct {
	Fingerprints []string   `json:"signs,omitempty"`
	Since        instant    `json:"since,omitempty"`
	Count        int        `json:"count,omitempty"`
	Suppressed   int        `json:"untold,omitempty"`
	NotifiedAt   instant    `json:"told_at,omitempty"`
	NotifiedRun  jobs.RunID `json:"told_run,omitempty"`
}

type escalationRecord struct {
	Channel string        `json:"channel"`
	After   time.Duration `json:"after"`
	At      instant       `json:"at"`
}

type muteRecord struct {
	Event      eventRecord `json:"event"`
	Suppressed int         `json:"held,omitempty"`
}

func putIncident(tx *bolt.Tx, i alert.Incident) error {
	s := i.Streak
	record := incidentRecord{
		Key: i.Key, Number: i.Number, Opened: instantOf(i.Opened),
		Notified: i.Notified, Updated: instantOf(i.Updated), Acked: recordDecision(i.Acked),
		Problems: each(i.Problems, func(t alert.Problem) problemRecord {
			return problemRecord{string(t.Kind), recordEvent(t.Event), t.Down}
		}),
		Streak: streakRecord{s.Fingerprints, instantOf(s.Since), s.Count, s.Suppressed, instantOf(s.NotifiedAt), s.NotifiedRun},
		Escalations: each(i.Escalations, func(e alert.Escalation) escalationRecord {
			return escalationRecord{e.Channel, e.After, instantOf(e.At)}
		}),
	}
	if i.Mute != nil {
		record.Mute = &muteRecord{recordEvent(i.Mute.Event), i.Mute.Suppressed}
	}
	return put(tx.Bucket(bucketIncidents), []byte(i.Key), record)
}

func (r incidentRecord) load(zone *time.Location) alert.Incident {
	s := r.Streak
	incident := alert.Incident{
		Key: r.Key, Notified: r.Notified, Updated: r.Updated.in(zone), Acked: r.Acked.load(zone),
		Streak: alert.Streak{Fingerprints: s.Fingerprints, Since: s.Since.in(zone), Count: s.Count, Suppressed: s.Suppressed, NotifiedAt: s.NotifiedAt.in(zone), NotifiedRun: s.NotifiedRun},
		Escalations: each(r.Escalations, func(e escalationRecord) alert.Escalation {
			return alert.Escalation{Escalation: route.Escalation{Channel: e.Channel, After: e.After}, At: e.At.in(zone)}
		}),
	}
	if r.Mute != nil {
		incident.Mute = &alert.Mute{Event: r.Mute.Event.load(0, zone), Suppressed: r.Mute.Suppressed}
	}
	if r.Opened == 0 && len(r.Problems) > 0 { // format 1 did not store it
		r.Opened = r.Problems[0].Event.At
	}
	incident.Number = r.Number
	incident.Opened = r.Opened.in(zone)
	incident.Problems = each(r.Problems, func(p problemRecord) alert.Problem {
		return alert.Problem{Kind: route.Event(p.Kind), Event: p.Event.load(0, zone), Down: p.Down}
	})
	incident.Subject = incident.About().IncidentSubject()
	return incident
}

// CommitAlerts consumes events, and stores the incidents and messages that result from them, in one transaction.
func (s *Store) CommitAlerts(c alert.Change) error {
	return s.db.Update(func(tx *bolt.Tx) error {
		w := writer{tx: tx}
		write(&w, c.Incidents, putIncident)
		write(&w, c.Closed, func(tx *bolt.Tx, key string) error { return tx.Bucket(bucketIncidents).Delete([]byte(key)) })
		return errors.Join(w.err, applyOutbox(tx, c.Outbox), consumeEvents(tx, c.Consumed))
	})
}

// Incident returns one open incident.
func (s *Store) Incident(key string) (alert.Incident, bool, error) {
	return lookup(s, bucketIncidents, []byte(key), incidentRecord.load)
}

// Incidents returns the open incidents whose keys start with a prefix.
func (s *Store) Incidents(prefix string) ([]alert.Incident, error) {
	return view(s, func(tx *bolt.Tx) (all []alert.Incident, err error) {
		for _, data := range withPrefix(tx.Bucket(bucketIncidents), []byte(prefix)) {
			record, err := decode[incidentRecord](data)
			if err != nil {
				return nil, err
			}
			all = append(all, record.load(s.zone))
		}
		return all, nil
	})
}
