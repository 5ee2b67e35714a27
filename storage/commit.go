package storage

import (
	"fmt"

	bolt "go.etcd.io/bbolt"

	"github.com/sluicebot/sluice/jobs"
)

// Commit saves runs together with their events, and commands together with their receipts. Either
// all of the changes are saved or none.
func (s *Store) Commit(changes []jobs.Change) error {
	err := s.db.Update(func(tx *bolt.Tx) error {
		w := writer{tx: tx}
		write(&w, changes, apply)
		return w.err
	})
	if err != nil {
		return fmt.Errorf("write to the store: %w", err)
	}
	return nil
}

func apply(tx *bolt.Tx, c jobs.Change) error {
	w := writer{tx: tx}
	write(&w, c.Drop, dropRun) // first, since a new run may take a dropped one's slot
	write(&w, c.Runs, putRun)
	write(&w, c.DropJobStates, deleteJobState)
	write(&w, c.JobStates, putJobState)
	write(&w, c.Backfills, putBackfill)
	write(&w, c.WatchOverrides, putOverride)
	write(&w, c.Feedback, putFeedback)
	write(&w, c.DropFeedback, dropFeedback)
	write(&w, c.SchemaStates, putSchemaState)
	write(&w, c.DropSchemas, dropSchema)
	write(&w, c.TableStates, putTableState)
	write(&w, c.TableIncidents, putTableIncident)
	write(&w, c.DropTables, dropTable) // after the incidents, because dropping a table also ends its incident
	write(&w, c.Events, putEvent)
	write(&w, c.Audit, putAudit)
	if c.Receipt != nil {
		write(&w, []jobs.Receipt{*c.Receipt}, putReceipt)
	}
	return w.err
}

// writer keeps the first error, after which nothing more is written.
type writer struct {
	tx  *bolt.Tx
	err error
}

func write[T any](w *writer, items []T, save func(*bolt.Tx, T) error) {
	for _, item := range items {
		if w.err == nil {
			w.err = save(w.tx, item)
		}
	}
}
