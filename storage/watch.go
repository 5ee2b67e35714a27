package storage

import (
	"bytes"
	"encoding/json"
	"strings"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/watch"
)

var (
	bucketSwitches = []byte("switches")        // source, 0, schema → switchRecord
	bucketLessons  = []byte("lessons")         // schema, 0, table → lessonRecord, until it is learned
	bucketSchemas  = []byte("watched_schemas") // schema → schemaRecord
	bucketTables   = []byte("watched_tables")  // schema, 0, table → tableRecord, a line break, its model
)

type switchRecord struct {
	Source  string          `json:"source"`
	Schema  string          `json:"schema"`
	On      bool            `json:"on"`
	By      *decisionRecord `json:"by"`
	Project string          `json:"project,omitempty"`
	Owner   string          `json:"owner,omitempty"`
	Notify  string          `json:"notify,omitempty"`
}

type lessonRecord struct {
	Schema   string          `json:"schema"`
	Table    string          `json:"table"`
	Incident int             `json:"incident"`
	By       *decisionRecord `json:"by"`
}

type schemaRecord struct {
	Name    string  `json:"name"`
	Checked instant `json:"checked,omitempty"`
	Failing instant `json:"failing,omitempty"`
	Noticed bool    `json:"noticed,omitempty"`
}

func pairKey(first, second string) []byte { return []byte(first + "\x00" + second) }

func putSwitch(tx *bolt.Tx, s jobs.Switch) error {
	record := switchRecord{s.Source, s.Schema, s.On, recordDecision(&s.By), s.Project, s.Owner, s.Notify}
	return put(tx.Bucket(bucketSwitches), pairKey(s.Source, strings.ToLower(s.Schema)), record)
}

func putLesson(tx *bolt.Tx, l jobs.Lesson) error {
	return put(tx.Bucket(bucketLessons), pairKey(l.Schema, l.Table), lessonRecord{l.Schema, l.Table, l.Incident, recordDecision(&l.By)})
}

// Switches returns the schemas that people have switched on or off.
func (s *Store) Switches() ([]jobs.Switch, error) {
	return everything(s, bucketSwitches, func(r switchRecord) jobs.Switch {
		return jobs.Switch{Source: r.Source, Schema: r.Schema, On: r.On, By: *r.By.load(s.zone), Project: r.Project, Owner: r.Owner, Notify: r.Notify}
	})
}

// Lessons returns those that the watcher has yet to learn.
func (s *Store) Lessons() ([]jobs.Lesson, error) {
	return everything(s, bucketLessons, func(r lessonRecord) jobs.Lesson {
		return jobs.Lesson{Schema: r.Schema, Table: r.Table, Incident: r.Incident, By: *r.By.load(s.zone)}
	})
}

// WatchedSchemas returns the schemas of which anything is remembered.
func (s *Store) WatchedSchemas() ([]watch.SchemaRecord, error) {
	return everything(s, bucketSchemas, func(r schemaRecord) watch.SchemaRecord {
		return watch.SchemaRecord{Name: r.Name, Checked: r.Checked.in(s.zone), Failing: r.Failing.in(s.zone), Noticed: r.Noticed}
	})
}

// WatchedTables visits a schema's tables. visit runs inside the transaction, and must
// not use the store.
func (s *Store) WatchedTables(schema string, visit func(watch.TableRecord)) error {
	return s.db.View(func(tx *bolt.Tx) error {
		prefix, c := pairKey(schema, ""), tx.Bucket(bucketTables).Cursor()
		for k, data := c.Seek(prefix); bytes.HasPrefix(k, prefix); k, data = c.Next() {
			table, err := loadTable(schema, string(k[len(prefix):]), data, s.zone)
			if err != nil {
				return err
			}
			visit(table)
		}
		return nil
	})
}

// WatchedTable returns what is remembered of one table.
func (s *Store) WatchedTable(schema, name string) (table watch.TableRecord, found bool, err error) {
	err = s.db.View(func(tx *bolt.Tx) error {
		data := tx.Bucket(bucketTables).Get(pairKey(schema, name))
		if found = data != nil; found {
			table, err = loadTable(schema, name, data, s.zone)
		}
		return err
	})
	return table, found, err
}

func loadTable(schema, name string, data []byte, zone *time.Location) (watch.TableRecord, error) {
	head, model, _ := bytes.Cut(data, []byte("\n"))
	record, err := decode[tableRecord](head)
	table := record.load(name, zone)
	table.Schema, table.Model = schema, bytes.Clone(model)
	return table, err
}

func putTable(tx *bolt.Tx, t watch.TableRecord) error {
	head, err := json.Marshal(recordTable(t))
	if err != nil {
		return err
	}
	return tx.Bucket(bucketTables).Put(pairKey(t.Schema, t.Name), append(append(head, '\n'), t.Model...))
}

func forgetSchema(tx *bolt.Tx, schema string) error {
	prefix, c := pairKey(schema, ""), tx.Bucket(bucketTables).Cursor()
	for k, _ := c.Seek(prefix); bytes.HasPrefix(k, prefix); k, _ = c.Seek(prefix) {
		if err := c.Delete(); err != nil {
			return err
		}
	}
	return tx.Bucket(bucketSchemas).Delete([]byte(schema))
}

// CommitWatch saves tables' states together with the events they owe: all or none.
func (s *Store) CommitWatch(c watch.Change) error {
	return s.db.Update(func(tx *bolt.Tx) error {
		w := writer{tx: tx}
		write(&w, c.Forget, forgetSchema)
		write(&w, c.Dropped, func(tx *bolt.Tx, t watch.TableRecord) error {
			return tx.Bucket(bucketTables).Delete(pairKey(t.Schema, t.Name))
		})
		write(&w, c.Tables, putTable)
		write(&w, c.Schemas, func(tx *bolt.Tx, r watch.SchemaRecord) error {
			return put(tx.Bucket(bucketSchemas), []byte(r.Name), schemaRecord{r.Name, instantOf(r.Checked), instantOf(r.Failing), r.Noticed})
		})
		write(&w, c.Learned, func(tx *bolt.Tx, l jobs.Lesson) error {
			return tx.Bucket(bucketLessons).Delete(pairKey(l.Schema, l.Table))
		})
		write(&w, c.Events, putEvent)
		return w.err
	})
}
