package storage

import (
	"errors"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/sluicebot/sluice/bot/session"
)

var bucketSessions = []byte("sessions") // the hash of its secret → sessionRecord

type sessionRecord struct {
	User    string  `json:"user"`
	Proof   string  `json:"proof"`
	Expires instant `json:"expires"`

	Fingerprint string `json:"fingerprint,omitempty"`
}

func recordSession(r session.Record) sessionRecord {
	return sessionRecord{r.User, r.Proof, instantOf(r.Expires), r.Fingerprint}
}

func (r sessionRecord) load(zone *time.Location) session.Record {
	return session.Record{User: r.User, Proof: r.Proof, Expires: r.Expires.in(zone), Fingerprint: r.Fingerprint}
}

// AddSession stores a session, and forgets those that have expired by now.
func (s *Store) AddSession(id string, r session.Record, now time.Time) error {
	return s.db.Update(func(tx *bolt.Tx) error {
		b := tx.Bucket(bucketSessions)
		var expired []string
		err := b.ForEach(func(key, data []byte) error {
			if old, err := decode[sessionRecord](data); err != nil || old.Expires < instantOf(now) {
				expired = append(expired, string(key))
			}
			return nil
		})
		for _, key := range expired {
			err = errors.Join(err, b.Delete([]byte(key)))
		}
		return errors.Join(err, put(b, []byte(id), recordSession(r)))
	})
}

// Session returns one session, which may have expired.
func (s *Store) Session(id string) (session.Record, bool, error) {
	return lookup(s, bucketSessions, []byte(id), sessionRecord.load)
}

// DropSession forgets a session.
func (s *Store) DropSession(id string) error {
	return s.db.Update(func(tx *bolt.Tx) error { return tx.Bucket(bucketSessions).Delete([]byte(id)) })
}

// ReviseSessions stores each session as revise leaves it, or forgets it if that returns false.
func (s *Store) ReviseSessions(revise func(*session.Record) bool) error {
	return s.db.Update(func(tx *bolt.Tx) error {
		b := tx.Bucket(bucketSessions)
		var ended []string
		kept := map[string]session.Record{}
		err := b.ForEach(func(key, data []byte) error {
			stored, err := decode[sessionRecord](data)
			if r := stored.load(s.zone); err == nil && revise(&r) {
				kept[string(key)] = r
			} else {
				ended = append(ended, string(key))
			}
			return nil
		})
		for _, key := range ended {
			err = errors.Join(err, b.Delete([]byte(key)))
		}
		for key, r := range kept {
			err = errors.Join(err, put(b, []byte(key), recordSession(r)))
		}
		return err
	})
}
