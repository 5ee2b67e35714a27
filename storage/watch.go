package storage

import (
	"bytes"
	"errors"
	"strings"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/sluicebot/sluice/jobs"
)

var (
	bucketOverrides = []byte("switches")        // source, 0, schema → overrideRecord
	bucketFeedback  = []byte("lessons")         // schema, 0, table → feedbackRecord
	bucketSchemas   = []byte("watched_schemas") // schema → schemaRecord
	bucketTables    = []byte("watched_tables")  // schema, 0, table → the Data of a jobs.TableState
)

type overrideRecord struct {
	Source  string          `json:"source"`
	Schema  string          `json:"schema"`
	On      bool            `json:"on"`
	By      *decisionRecord `json:"by"`
	Project string          `json:"project,omitempty"`
	Owner   string          `json:"owner,omitempty"`
	Notify  string          `json:"notify,omitempty"`
}

type feedbackRecord struct {
	Schema   string          `json:"schema"`
	Table    string          `json:"table"`
	Incident int             `json:"incident"`
	By       *decisionRecord `json:"by"`
}

type schemaRecord struct {
	Name         string  `json:"name"`
	Checked      instant `json:"checked,omitempty"`
	FailingSince instant `json:"failing,omitempty"`
	Notified     bool    `json:"noticed,omitempty"`
}

func pairKey(first, second string) []byte { return []byte(first + "\x00" + second) }

func putOverride(tx *bolt.Tx, o jobs.WatchOverride) error {
	record := overrideRecord{o.Source, o.Schema, o.On, recordDecision(&o.By), o.Project, o.Owner, o.Notify}
	return put(tx.Bucket(bucketOverrides), pairKey(o.Source, strings.ToLower(o.Schema)), record)
}

func putFeedback(tx *bolt.Tx, f jobs.Feedback) error {
	return put(tx.Bucket(bucketFeedback), pairKey(f.Schema, f.Table), feedbackRecord{f.Schema, f.Table, f.Incident, recordDecision(&f.By)})
}

func dropFeedback(tx *bolt.Tx, f jobs.Feedback) error {
	return tx.Bucket(bucketFeedback).Delete(pairKey(f.Schema, f.Table))
}

func putSchemaState(tx *bolt.Tx, s jobs.SchemaState) error {
	return put(tx.Bucket(bucketSchemas), []byte(s.Name), schemaRecord{s.Name, instantOf(s.Checked), instantOf(s.FailingSince), s.Notified})
}

func dropSchema(tx *bolt.Tx, schema string) error {
	prefix := pairKey(schema, "")
	c := tx.Bucket(bucketTables).Cursor()
	for k, _ := c.Seek(prefix); bytes.HasPrefix(k, prefix); k, _ = c.Seek(prefix) {
		if err := dropTable(tx, jobs.TableKey{Schema: schema, Table: string(k[len(prefix):])}); err != nil {
			return err
		}
	}
	return tx.Bucket(bucketSchemas).Delete([]byte(schema))
}

func putTableState(tx *bolt.Tx, t jobs.TableState) error {
	return tx.Bucket(bucketTables).Put(pairKey(t.Schema, t.Table), t.Data)
}

func dropTable(tx *bolt.Tx, t jobs.TableKey) error {
	key := pairKey(t.Schema, t.Table)
	return errors.Join(tx.Bucket(bucketTables).Delete(key), tx.Bucket(bucketTableIncidents).Delete(key))
}

// WatchOverrides returns the schemas that people have turned on or off.
func (s *Store) WatchOverrides() ([]jobs.WatchOverride, error) {
	return everything(s, bucketOverrides, func(r overrideRecord, zone *time.Location) jobs.WatchOverride {
		return jobs.WatchOverride{Source: r.Source, Schema: r.Schema, On: r.On, By: *r.By.load(zone), Project: r.Project, Owner: r.Owner, Notify: r.Notify}
	})
}

// Feedback returns the feedback that the watcher has not applied yet.
func (s *Store) Feedback() ([]jobs.Feedback, error) {
	return everything(s, bucketFeedback, func(r feedbackRecord, zone *time.Location) jobs.Feedback {
		return jobs.Feedback{Schema: r.Schema, Table: r.Table, Incident: r.Incident, By: *r.By.load(zone)}
	})
}

// WatchedSchemas returns the stored state of each schema.
func (s *Store) WatchedSchemas() ([]jobs.SchemaState, error) {
	return everything(s, bucketSchemas, func(r schemaRecord, zone *time.Location) jobs.SchemaState {
		return jobs.SchemaState{Name: r.Name, Checked: r.Checked.in(zone), FailingSince: r.FailingSince.in(zone), Notified: r.Notified}
	})
}

// WatchedTables visits the state of each table of a schema. visit runs inside the transaction,
// so it must not use the store.
func (s *Store) WatchedTables(schema string, visit func(jobs.TableState)) error {
	return s.eachTable(bucketTables, schema, func(key jobs.TableKey, data []byte) error {
		visit(jobs.TableState{TableKey: key, Data: bytes.Clone(data)})
		return nil
	})
}

func (s *Store) eachTable(bucket []byte, schema string, visit func(jobs.TableKey, []byte) error) error {
	return s.db.View(func(tx *bolt.Tx) error {
		for table, data := range withPrefix(tx.Bucket(bucket), pairKey(schema, "")) {
			if err := visit(jobs.TableKey{Schema: schema, Table: string(table)}, data); err != nil {
				return err
			}
		}
		return nil
	})
}

// WatchedTable returns the state of one table. Its Data is nil if none is stored.
func (s *Store) WatchedTable(key jobs.TableKey) (jobs.TableState, error) {
	return view(s, func(tx *bolt.Tx) (jobs.TableState, error) {
		return jobs.TableState{TableKey: key, Data: bytes.Clone(tx.Bucket(bucketTables).Get(pairKey(key.Schema, key.Table)))}, nil
	})
}
