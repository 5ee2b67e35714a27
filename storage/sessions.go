package storage

import (
	"bytes"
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

// AddSession stores a session, and deletes those that have expired by now.
func (s *Store) AddSession(id string, r session.Record, now time.Time) error {
	return s.db.Update(func(tx *bolt.Tx) error {
		unexpired := func(old *session.Record) bool { return !old.Expires.Before(now) }
		return errors.Join(s.reviseSessions(tx, unexpired), put(tx.Bucket(bucketSessions), []byte(id), recordSession(r)))
	})
}

// Session returns one session, which may have expired.
func (s *Store) Session(id string) (session.Record, bool, error) {
	return lookup(s, bucketSessions, []byte(id), sessionRecord.load)
}

// DropSession deletes a session.
func (s *Store) DropSession(id string) error {
	return s.db.Update(func(tx *bolt.Tx) error { return tx.Bucket(bucketSessions).Delete([]byte(id)) })
}

// ReviseSessions calls revise with each session, and saves its changes. It deletes the session
// if revise returns false.
func (s *Store) ReviseSessions(revise func(*session.Record) bool) error {
	return s.db.Update(func(tx *bolt.Tx) error { return s.reviseSessions(tx, revise) })
}

func (s *Store) reviseSessions(tx *bolt.Tx, revise func(*session.Record) bool) error {
	b := tx.Bucket(bucketSessions)
	// A bucket must not change while ForEach walks it.
	stored := map[string][]byte{}
	err := b.ForEach(func(key, data []byte) error {
		stored[string(key)] = bytes.Clone(data)
		return nil
	})
	for key, data := range stored {
		record, decodeErr := decode[sessionRecord](data)
		r := record.load(s.zone)
		if decodeErr != nil || !revise(&r) {
			err = errors.Join(err, b.Delete([]byte(key)))
		} else if revised := recordSession(r); revised != record {
			err = errors.Join(err, put(b, []byte(key), revised))
		}
	}
	return err
}
