package storage

import (
	"encoding/binary"
	"math"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// eventRecord is a stored event. It is also stored inside incidents, deliveries and bundles. All
// kinds of event share one set of keys, as in format 1, so none of these records needs a migration.
type eventRecord struct {
	Kind     jobs.EventKind    `json:"kind"`
	At       instant           `json:"at"`
	Job      string            `json:"job,omitempty"`
	Slot     instant           `json:"slot,omitempty"`
	Run      refRecord         `json:"run,omitzero"`
	Backfill jobs.BackfillID   `json:"backfill,omitempty"`
	By       *decisionRecord   `json:"by,omitempty"`
	Blocker  *blockerRecord    `json:"blocker,omitempty"`
	Count    int               `json:"count,omitempty"`
	Until    instant           `json:"until,omitempty"`
	Text     locale.Text       `json:"text,omitzero"`
	Alert    *alertRecord      `json:"alert,omitempty"`
	Table    *tableEventRecord `json:"table,omitempty"`
	Channel  string            `json:"channel,omitempty"`
	Scope    []string          `json:"scope,omitempty"`
	Trend    []pointRecord     `json:"trend,omitempty"`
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

type tableEventRecord struct {
	Schema   string        `json:"schema"`
	Name     string        `json:"name"`
	Incident int           `json:"incident,omitempty"`
	Findings []locale.Text `json:"findings,omitempty"`
	Cause    causeRecord   `json:"cause,omitzero"`
	Quiet    bool          `json:"quiet,omitempty"`
	Adopted  bool          `json:"adopted,omitempty"`
}

func recordEvent(e jobs.Event) eventRecord {
	r := eventRecord{Kind: e.Kind, At: instantOf(e.At), By: recordDecision(e.By)}
	r.setSubject(e.Subject)
	r.setPayload(e.Payload)
	return r
}

func (r eventRecord) load(seq uint64, zone *time.Location) jobs.Event {
	return jobs.Event{Seq: seq, Kind: r.Kind, At: r.At.in(zone), Subject: r.subject(zone), By: r.By.load(zone), Payload: r.payload(zone)}
}

func (r *eventRecord) setSubject(subject jobs.Subject) {
	switch s := subject.(type) {
	case jobs.JobSubject:
		r.Job = s.Job
		r.Slot = instantOf(s.Slot)
		r.Run = refRecord(s.Run)
	case jobs.TableSubject:
		r.Table = &tableEventRecord{Schema: s.Schema, Name: s.Table}
	case jobs.SchemaSubject:
		r.Table = &tableEventRecord{Schema: s.Schema, Name: s.Schema}
	case jobs.Alert:
		r.Alert = &alertRecord{s.Key, s.Project, string(s.Severity), s.Title, s.Text, s.Resolved}
	}
}

func (r eventRecord) subject(zone *time.Location) jobs.Subject {
	switch {
	case r.Alert != nil:
		a := r.Alert
		return jobs.Alert{Key: a.Key, Project: a.Project, Severity: jobs.Severity(a.Severity), Title: a.Title, Text: a.Text, Resolved: a.Resolved}
	case r.Table != nil && r.Kind == jobs.EventSchema:
		return jobs.SchemaSubject{Schema: r.Table.Schema}
	case r.Table != nil:
		return jobs.TableSubject{Schema: r.Table.Schema, Table: r.Table.Name}
	case r.Job != "":
		return jobs.JobSubject{Job: r.Job, Slot: r.Slot.in(zone), Run: jobs.Ref(r.Run)}
	default:
		return jobs.ServiceSubject{}
	}
}

// setPayload must be called after setSubject, because a table's health is stored with its name.
func (r *eventRecord) setPayload(payload jobs.Payload) {
	switch p := payload.(type) {
	case jobs.BackfillID:
		r.Backfill = p
	case jobs.Blocker:
		r.Blocker = &blockerRecord{p.Job, instantOf(p.Slot), refRecord(p.Run)}
	case jobs.Missed:
		r.Count = p.Count
		r.Until = instantOf(p.Last)
		r.Text = p.Cause
	case jobs.Notice:
		r.Text = p.Text
		r.Channel = p.Channel
	case jobs.TableHealth:
		r.Text = p.Recovery
		r.Table = &tableEventRecord{r.Table.Schema, r.Table.Name, p.Incident, p.Findings, causeRecord(p.Cause), p.Quiet, p.Adopted}
	case jobs.Muted:
		r.Until = instantOf(p.Until)
	case jobs.Unmuted:
		r.Count = p.Suppressed
	case jobs.Resend:
		r.Channel = p.Channel
		r.Scope = p.Scope
	case jobs.Undelivered:
		r.Channel = p.Channel
		r.Text = locale.Verbatim(p.Error)
	case jobs.BundleID:
		r.Count = int(p)
	case jobs.Trend:
		r.Trend = each(p, func(p jobs.Point) pointRecord {
			return pointRecord{instantOf(p.From), p.Passed, p.Ended, p.Fixed, p.Approved, p.Rejected}
		})
	}
}

func (r eventRecord) payload(zone *time.Location) jobs.Payload {
	switch r.Kind {
	case jobs.EventMissed:
		return jobs.Missed{Count: r.Count, Last: r.Until.in(zone), Cause: r.Text}
	case jobs.EventNotice, jobs.EventSchema:
		return jobs.Notice{Text: r.Text, Channel: r.Channel}
	case jobs.EventMute:
		return jobs.Muted{Until: r.Until.in(zone)}
	case jobs.EventUnmute:
		return jobs.Unmuted{Suppressed: r.Count}
	case jobs.EventResend:
		return jobs.Resend{Channel: r.Channel, Scope: r.Scope}
	case jobs.EventUndelivered:
		return jobs.Undelivered{Channel: r.Channel, Error: r.Text.String()}
	case jobs.EventEditBundle:
		return jobs.BundleID(r.Count)
	case jobs.EventChart:
		return jobs.Trend(each(r.Trend, func(p pointRecord) jobs.Point {
			return jobs.Point{From: p.From.in(zone), Passed: p.Passed, Ended: p.Ended, Fixed: p.Fixed, Approved: p.Approved, Rejected: p.Rejected}
		}))
	}
	switch {
	case r.Kind == jobs.EventTable && r.Table != nil:
		t := r.Table
		return jobs.TableHealth{
			Incident: t.Incident, Findings: t.Findings, Cause: jobs.RootCause(t.Cause), Recovery: r.Text, Quiet: t.Quiet, Adopted: t.Adopted,
		}
	case r.Blocker != nil:
		return jobs.Blocker{Job: r.Blocker.Job, Slot: r.Blocker.Slot.in(zone), Run: jobs.Ref(r.Blocker.Run)}
	case r.Backfill != 0:
		return r.Backfill
	default:
		return nil
	}
}

var bucketEvents = []byte("events") // seq → eventRecord, until it is consumed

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

// consumeEvents deletes the events up to and including seq. Call it in the transaction that stores
// the results of handling them.
func consumeEvents(tx *bolt.Tx, seq uint64) error {
	_, err := deleteFirst(tx.Bucket(bucketEvents), math.MaxInt, func(k, _ []byte) bool { return binary.BigEndian.Uint64(k) <= seq })
	return err
}
