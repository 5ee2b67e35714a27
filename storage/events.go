package storage

import (
	"encoding/binary"
	"math"

	bolt "go.etcd.io/bbolt"

	"github.com/sluicebot/sluice/jobs"
)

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
