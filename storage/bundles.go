package storage

import (
	"encoding/binary"
	"errors"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/sluicebot/sluice/bot/alert"
	"github.com/sluicebot/sluice/bot/outbox"
)

var (
	bucketBundles = []byte("bundles") // id → bundleRecord
	// Every event of a run reads this index, so that it need not decode bundles of a thousand items.
	bucketBundlesByTopic = []byte("bundles_by_topic") // topic, 0, id → addressRecord
)

type bundleRecord struct {
	To     addressRecord `json:"to"`
	At     instant       `json:"at"`
	Group  string        `json:"group,omitempty"`
	Items  []itemRecord  `json:"items"`
	Topics []string      `json:"topics,omitempty"`
}

// SaveBundle stores a bundle, in place of any with its ID.
func (s *Store) SaveBundle(b alert.Bundle) error {
	record := bundleRecord{recordAddress(b.To), instantOf(b.At), b.Group, each(b.Items, recordItem), b.Topics}
	return s.db.Update(func(tx *bolt.Tx) error {
		w := writer{tx: tx}
		if data := tx.Bucket(bucketBundles).Get(number(b.ID)); data != nil {
			old, err := decode[bundleRecord](data)
			w.err = errors.Join(err, unindexBundle(tx, number(b.ID), old))
		}
		write(&w, b.Topics, func(tx *bolt.Tx, topic string) error {
			return put(tx.Bucket(bucketBundlesByTopic), topicKey(topic, number(b.ID)), record.To)
		})
		return errors.Join(w.err, put(tx.Bucket(bucketBundles), number(b.ID), record))
	})
}

func unindexBundle(tx *bolt.Tx, id []byte, record bundleRecord) error {
	w := writer{tx: tx}
	write(&w, record.Topics, func(tx *bolt.Tx, topic string) error {
		return tx.Bucket(bucketBundlesByTopic).Delete(topicKey(topic, id))
	})
	return w.err
}

// Bundle returns one bundle.
func (s *Store) Bundle(id uint64) (alert.Bundle, bool, error) {
	return lookup(s, bucketBundles, number(id), func(r bundleRecord, zone *time.Location) alert.Bundle {
		return alert.Bundle{ID: id, To: r.To.load(), At: r.At.in(zone), Group: r.Group, Items: loadItems(r.Items, zone), Topics: r.Topics}
	})
}

// BundlesOn returns the address of each bundle on a topic, by its ID.
func (s *Store) BundlesOn(topic string) (map[uint64]outbox.Address, error) {
	return view(s, func(tx *bolt.Tx) (map[uint64]outbox.Address, error) {
		all := map[uint64]outbox.Address{}
		for id, data := range withPrefix(tx.Bucket(bucketBundlesByTopic), topicKey(topic, nil)) {
			to, err := decode[addressRecord](data)
			if err != nil {
				return nil, err
			}
			all[binary.BigEndian.Uint64(id)] = to.load()
		}
		return all, nil
	})
}

func pruneBundles(tx *bolt.Tx, before time.Time, limit int) (int, error) {
	ids, old, err := deleteBefore(tx.Bucket(bucketBundles), before, limit, func(r bundleRecord) instant { return r.At })
	for i, id := range ids {
		err = errors.Join(err, unindexBundle(tx, id, old[i]))
	}
	return len(ids), err
}
