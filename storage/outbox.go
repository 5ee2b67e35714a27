package storage

import (
	"encoding/binary"
	"errors"
	"time"

	"github.com/tidwall/gjson"
	bolt "go.etcd.io/bbolt"

	"github.com/sluicebot/sluice/bot/outbox"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

var (
	bucketDeliveries = []byte("deliveries")   // id → deliveryRecord
	bucketDead       = []byte("dead_letters") // id → deliveryRecord
)

type deliveryRecord struct {
	Key       string        `json:"key"`
	To        addressRecord `json:"to"`
	Items     []itemRecord  `json:"items"`
	RateLimit string        `json:"flow,omitempty"`
	Group     string        `json:"group,omitempty"`
	Class     outbox.Class  `json:"class,omitempty"`
	Pinned    bool          `json:"pinned,omitempty"`
	Sent      []string      `json:"sent,omitempty"`
	Ref       string        `json:"ref,omitempty"`
	Died      instant       `json:"died,omitempty"`
	Error     string        `json:"error,omitempty"`

	// Format 1 had these flags in place of the class.
	Awaited  bool `json:"awaited,omitempty"`
	Optional bool `json:"optional,omitempty"`
	Edit     bool `json:"edit,omitempty"`
}

func (r deliveryRecord) class() outbox.Class {
	switch {
	case r.Edit:
		return outbox.Edit
	case r.Optional:
		return outbox.Optional
	case r.Awaited:
		return outbox.Answer
	default:
		return r.Class
	}
}

type addressRecord struct {
	Channel string       `json:"channel,omitempty"`
	Chat    originRecord `json:"chat,omitzero"`
}

type itemRecord struct {
	Topic    string        `json:"topic,omitempty"`
	Severity string        `json:"severity"`
	Event    eventRecord   `json:"event"`
	Notes    []locale.Text `json:"notes,omitempty"`
	Required bool          `json:"vital,omitempty"`
	Queued   instant       `json:"queued"`
}

func recordAddress(a outbox.Address) addressRecord {
	return addressRecord{a.Channel, originRecord(a.Chat)}
}

func (a addressRecord) load() outbox.Address {
	return outbox.Address{Channel: a.Channel, Chat: jobs.Origin(a.Chat)}
}

func recordItem(i outbox.Item) itemRecord {
	return itemRecord{i.Topic, string(i.Severity), recordEvent(i.Event), i.Notes, i.Required, instantOf(i.Queued)}
}

func loadItems(records []itemRecord, zone *time.Location) []outbox.Item {
	return each(records, func(i itemRecord) outbox.Item {
		return outbox.Item{Topic: i.Topic, Severity: jobs.Severity(i.Severity), Event: i.Event.load(0, zone), Notes: i.Notes, Required: i.Required, Queued: i.Queued.in(zone)}
	})
}

func recordDelivery(d outbox.Delivery) deliveryRecord {
	return deliveryRecord{
		Key: d.Key, To: recordAddress(d.To), Items: each(d.Items, recordItem),
		RateLimit: d.RateLimit, Group: d.Group, Class: d.Class,
		Pinned: d.Pinned, Sent: d.Sent, Ref: d.Ref, Died: instantOf(d.Died), Error: d.Error,
	}
}

func (r deliveryRecord) load(id uint64, zone *time.Location) outbox.Delivery {
	return outbox.Delivery{
		ID: id, Key: r.Key, To: r.To.load(), Items: loadItems(r.Items, zone),
		Policy: outbox.Policy{RateLimit: r.RateLimit, Group: r.Group, Class: r.class()},
		Pinned: r.Pinned, Sent: r.Sent, Ref: r.Ref, Died: r.Died.in(zone), Error: r.Error,
	}
}

// SaveDeliveries stores one step of the outbox.
func (s *Store) SaveDeliveries(c outbox.Change) error {
	return s.db.Update(func(tx *bolt.Tx) error { return applyOutbox(tx, c) })
}

func applyOutbox(tx *bolt.Tx, c outbox.Change) error {
	w := writer{tx: tx}
	write(&w, c.Delete, deleteDelivery)
	write(&w, c.Put, putDelivery)
	write(&w, c.Posted, putPosted)
	return w.err
}

func deleteDelivery(tx *bolt.Tx, id uint64) error {
	return errors.Join(tx.Bucket(bucketDeliveries).Delete(number(id)), tx.Bucket(bucketDead).Delete(number(id)))
}

func putDelivery(tx *bolt.Tx, d outbox.Delivery) error {
	waiting := tx.Bucket(bucketDeliveries)
	err := waiting.SetSequence(max(waiting.Sequence(), d.ID))
	if d.Died.IsZero() {
		return errors.Join(err, put(waiting, number(d.ID), recordDelivery(d)))
	}
	return errors.Join(err, waiting.Delete(number(d.ID)), put(tx.Bucket(bucketDead), number(d.ID), recordDelivery(d)))
}

func (s *Store) deliveriesIn(b *bolt.Bucket) (all []outbox.Delivery, err error) {
	err = b.ForEach(func(key, data []byte) error {
		record, err := decode[deliveryRecord](data)
		all = append(all, record.load(binary.BigEndian.Uint64(key), s.zone))
		return err
	})
	return all, err
}

// Deliveries returns the messages that wait, oldest first, and the highest ID ever stored.
func (s *Store) Deliveries() (waiting []outbox.Delivery, lastID uint64, err error) {
	err = s.db.View(func(tx *bolt.Tx) error {
		lastID = tx.Bucket(bucketDeliveries).Sequence()
		waiting, err = s.deliveriesIn(tx.Bucket(bucketDeliveries))
		return err
	})
	return waiting, lastID, err
}

// DeadLetters returns the messages that were given up on, oldest first.
func (s *Store) DeadLetters() ([]outbox.Delivery, error) {
	return view(s, func(tx *bolt.Tx) ([]outbox.Delivery, error) { return s.deliveriesIn(tx.Bucket(bucketDead)) })
}

// Backlog is how many messages are not delivered.
type Backlog struct {
	Waiting, Dead int
	Since         time.Time // when the oldest that waits was queued
}

// Backlog counts the messages without decoding them, because it is called often and there may be many.
func (s *Store) Backlog() (Backlog, error) {
	return view(s, func(tx *bolt.Tx) (Backlog, error) {
		b := Backlog{Dead: tx.Bucket(bucketDead).Stats().KeyN}
		err := tx.Bucket(bucketDeliveries).ForEach(func(_, data []byte) error {
			// A merged message has its oldest item first.
			queued := instant(gjson.GetBytes(data, "items.0.queued").Int()).in(s.zone)
			b.Waiting++
			if b.Waiting == 1 || queued.Before(b.Since) {
				b.Since = queued
			}
			return nil
		})
		return b, err
	})
}

// FilesOwed returns the attempts whose files may yet be sent: those that an event, a
// waiting message or a dead letter names.
func (s *Store) FilesOwed() (map[jobs.Ref]bool, error) {
	owed := map[jobs.Ref]bool{}
	return owed, s.db.View(func(tx *bolt.Tx) error {
		waiting, err := s.deliveriesIn(tx.Bucket(bucketDeliveries))
		dead, deadErr := s.deliveriesIn(tx.Bucket(bucketDead))
		for _, d := range append(waiting, dead...) {
			for _, item := range d.Items {
				owed[item.Event.Run()] = true
			}
		}
		return errors.Join(err, deadErr, tx.Bucket(bucketEvents).ForEach(func(_, data []byte) error {
			event, err := decode[eventRecord](data)
			owed[jobs.Ref(event.Run)] = true
			return err
		}))
	})
}

// PruneMessages forgets up to limit each of the dead letters, the bundles and the references
// of posted messages from before a time. It reports whether there may be more.
func (s *Store) PruneMessages(before time.Time, limit int) (more bool, err error) {
	err = s.db.Update(func(tx *bolt.Tx) error {
		dead, _, err := deleteBefore(tx.Bucket(bucketDead), before, limit, func(r deliveryRecord) instant { return r.Died })
		posted, postedErr := prunePosted(tx, before, limit)
		bundles, bundlesErr := pruneBundles(tx, before, limit)
		more = max(len(dead), posted, bundles) == limit
		return errors.Join(err, postedErr, bundlesErr)
	})
	return more, err
}
