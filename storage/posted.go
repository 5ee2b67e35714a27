package storage

import (
	"encoding/binary"
	"errors"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/sluicebot/sluice/bot/outbox"
	"github.com/sluicebot/sluice/jobs"
)

var (
	bucketPosted        = []byte("posted")          // id → postedRecord
	bucketPostedByTopic = []byte("posted_by_topic") // topic, 0, id → nothing
	bucketPostedByPlace = []byte("posted_by_place") // platform, 0, chat, 0, reference → id
)

type postedRecord struct {
	Topic string        `json:"topic"`
	To    addressRecord `json:"to"`
	At    instant       `json:"at"`
	Run   refRecord     `json:"run,omitzero"`
	Place originRecord  `json:"place"`
}

func topicKey(topic string, id []byte) []byte { return append(append([]byte(topic), 0), id...) }

func placeKey(place originRecord) []byte {
	return []byte(place.Platform + "\x00" + place.Chat + "\x00" + place.Thread)
}

func putPosted(tx *bolt.Tx, p outbox.Posted) (err error) {
	posted := tx.Bucket(bucketPosted)
	if data := posted.Get(number(p.ID)); data != nil {
		var old postedRecord
		if old, err = decode[postedRecord](data); err == nil {
			p.At = old.At.in(time.UTC) // pruning assumes that ids are in order of age
			err = tx.Bucket(bucketPostedByPlace).Delete(placeKey(old.Place))
		}
	} else {
		p.ID, err = posted.NextSequence()
	}
	record := postedRecord{p.Topic, recordAddress(p.To), instantOf(p.At), refRecord(p.Run), originRecord(p.Place)}
	return errors.Join(
		err, put(posted, number(p.ID), record),
		tx.Bucket(bucketPostedByTopic).Put(topicKey(p.Topic, number(p.ID)), nil),
		tx.Bucket(bucketPostedByPlace).Put(placeKey(record.Place), number(p.ID)),
	)
}

// Posted returns the messages on a topic that can be edited or answered, oldest first.
func (s *Store) Posted(topic string) ([]outbox.Posted, error) {
	return view(s, func(tx *bolt.Tx) (all []outbox.Posted, err error) {
		for id := range withPrefix(tx.Bucket(bucketPostedByTopic), topicKey(topic, nil)) {
			r, err := decode[postedRecord](tx.Bucket(bucketPosted).Get(id))
			if err != nil {
				return nil, err
			}
			all = append(all, outbox.Posted{
				ID: binary.BigEndian.Uint64(id), Topic: topic, To: r.To.load(), At: r.At.in(s.zone), Run: jobs.Ref(r.Run), Place: jobs.Origin(r.Place),
			})
		}
		return all, nil
	})
}

// ThreadRun returns the run whose message began the thread that a command was typed in.
func (s *Store) ThreadRun(origin jobs.Origin) (jobs.RunID, bool, error) {
	record, err := view(s, func(tx *bolt.Tx) (postedRecord, error) {
		id := tx.Bucket(bucketPostedByPlace).Get(placeKey(originRecord(origin)))
		if id == nil {
			return postedRecord{}, nil
		}
		return decode[postedRecord](tx.Bucket(bucketPosted).Get(id))
	})
	return record.Run.ID, record.Run.ID != 0, err
}

func prunePosted(tx *bolt.Tx, before time.Time, limit int) (int, error) {
	ids, old, err := deleteBefore(tx.Bucket(bucketPosted), before, limit, func(r postedRecord) instant { return r.At })
	for i, id := range ids {
		err = errors.Join(
			err, tx.Bucket(bucketPostedByTopic).Delete(topicKey(old[i].Topic, id)),
			tx.Bucket(bucketPostedByPlace).Delete(placeKey(old[i].Place)),
		)
	}
	return len(ids), err
}
