package storage

import (
	"encoding/binary"
	"math"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

var bucketEvents = []byte("events") // seq → eventRecord, until it is consumed

type eventRecord struct {
	Kind     jobs.EventKind   `json:"kind"`
	At       instant          `json:"at"`
	Job      string           `json:"job,omitempty"`
	Slot     instant          `json:"slot,omitempty"`
	Run      refRecord        `json:"run,omitzero"`
	Backfill jobs.BackfillID  `json:"backfill,omitempty"`
	By       *decisionRecord  `json:"by,omitempty"`
	Blocker  *blockerRecord   `json:"blocker,omitempty"`
	Count    int              `json:"count,omitempty"`
	Until    instant          `json:"until,omitempty"`
	Text     locale.Text      `json:"text,omitzero"`
	Alert    *alertRecord     `json:"alert,omitempty"`
	Table    *tableNewsRecord `json:"table,omitempty"`
	Channel  string           `json:"channel,omitempty"`
	Scope    []string         `json:"scope,omitempty"`
	Trend    []pointRecord    `json:"trend,omitempty"`
}

type alertRecord struct {
	Key      string `json:"key"`
	Project  string `json:"project"`
	Severity string `json:"severity"`
	Title    string `json:"title"`
	Text     string `json:"text,omitempty"`
	Resolved bool   `json:"resolved,omitempty"`
}

type pointRecord struct {
	From     instant `json:"from"`
	Passed   int     `json:"passed"`
	Ended    int     `json:"ended"`
	Fixed    int     `json:"fixed,omitempty"`
	Approved int     `json:"approved,omitempty"`
	Rejected int     `json:"rejected,omitempty"`
}

type blockerRecord struct {
	Job  string    `json:"job"`
	Slot instant   `json:"slot"`
	Run  refRecord `json:"run,omitzero"`
}

func recordEvent(e jobs.Event) eventRecord {
	record := eventRecord{
		Kind: e.Kind, At: instantOf(e.At), Job: e.Job, Slot: instantOf(e.Slot), Run: refRecord(e.Run), Backfill: e.Backfill,
		By: recordDecision(e.By), Count: e.Count, Until: instantOf(e.Until), Text: e.Text,
		Channel: e.Channel, Scope: e.Scope,
		Trend: each(e.Trend, func(p jobs.Point) pointRecord {
			return pointRecord{instantOf(p.From), p.Passed, p.Ended, p.Fixed, p.Approved, p.Rejected}
		}),
	}
	if b := e.Blocker; b != nil {
		record.Blocker = &blockerRecord{b.Job, instantOf(b.Slot), refRecord(b.Run)}
	}
	record.Table = recordTableNews(e.Table)
	if a := e.Alert; a != nil {
		record.Alert = &alertRecord{a.Key, a.Project, string(a.Severity), a.Title, a.Text, a.Resolved}
	}
	return record
}

func (r eventRecord) load(seq uint64, zone *time.Location) jobs.Event {
	event := jobs.Event{
		Seq: seq, Kind: r.Kind, At: r.At.in(zone), Job: r.Job, Slot: r.Slot.in(zone), Run: jobs.Ref(r.Run), Backfill: r.Backfill,
		By: r.By.load(zone), Count: r.Count, Until: r.Until.in(zone), Text: r.Text,
		Channel: r.Channel, Scope: r.Scope,
		Trend: each(r.Trend, func(p pointRecord) jobs.Point {
			return jobs.Point{From: p.From.in(zone), Passed: p.Passed, Ended: p.Ended, Fixed: p.Fixed, Approved: p.Approved, Rejected: p.Rejected}
		}),
	}
	if b := r.Blocker; b != nil {
		event.Blocker = &jobs.Blocker{Job: b.Job, Slot: b.Slot.in(zone), Run: jobs.Ref(b.Run)}
	}
	event.Table = r.Table.load()
	if a := r.Alert; a != nil {
		event.Alert = &jobs.Alert{Key: a.Key, Project: a.Project, Severity: jobs.Severity(a.Severity), Title: a.Title, Text: a.Text, Resolved: a.Resolved}
	}
	return event
}

func putEvent(tx *bolt.Tx, e jobs.Event) error { return add(tx.Bucket(bucketEvents), recordEvent(e)) }

// Events returns the oldest events that are not yet consumed.
func (s *Store) Events(limit int) ([]jobs.Event, error) {
	return view(s, func(tx *bolt.Tx) (events []jobs.Event, err error) {
		c := tx.Bucket(bucketEvents).Cursor()
		for k, data := c.First(); k != nil && len(events) < limit; k, data = c.Next() {
			record, err := decode[eventRecord](data)
			if err != nil {
				return nil, err
			}
			events = append(events, record.load(binary.BigEndian.Uint64(k), s.zone))
		}
		return events, nil
	})
}

// consumeEvents forgets the events up to and including seq. It belongs in the
// transaction that stores what came of them.
func consumeEvents(tx *bolt.Tx, seq uint64) error {
	_, err := deleteFirst(tx.Bucket(bucketEvents), math.MaxInt, func(k, _ []byte) bool { return binary.BigEndian.Uint64(k) <= seq })
	return err
}
