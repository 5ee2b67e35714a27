package storage

import (
	"bytes"
	"encoding/binary"
	"errors"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/sluicebot/sluice/jobs"
)

// bucketWithdrawn indexes the runs that were released, were run again, and are not released
// now. They are few, and while there is none no run can be stale.
var bucketWithdrawn = []byte("withdrawn") // job, 0, slot → nothing

func indexWithdrawn(tx *bolt.Tx, run jobs.Run) error {
	if !run.Withdrawn || run.Released() {
		return nil
	}
	return tx.Bucket(bucketWithdrawn).Put(jobKey(run.Job, run.Slot.Unix()), nil)
}

// Withdrawn returns, for each job that has a run whose release is withdrawn, the oldest such slot.
func (s *Store) Withdrawn() (map[string]time.Time, error) {
	return view(s, func(tx *bolt.Tx) (map[string]time.Time, error) {
		oldest := map[string]time.Time{}
		c := tx.Bucket(bucketWithdrawn).Cursor()
		for key, _ := c.First(); key != nil; {
			name, slot, _ := bytes.Cut(key, []byte{0})
			job := string(name)
			oldest[job] = time.Unix(int64(binary.BigEndian.Uint64(slot)), 0).In(s.zone)
			key, _ = c.Seek([]byte(job + "\x01"))
		}
		return oldest, nil
	})
}

// findWithdrawn marks the runs of format 1 whose release was withdrawn.
func findWithdrawn(tx *bolt.Tx) error {
	store, runs := &Store{zone: time.UTC}, tx.Bucket(bucketRuns)
	var repeated []jobs.Ref
	unpassed := []jobs.State{jobs.Waiting, jobs.Running, jobs.NotPassed, jobs.Failed, jobs.Interrupted}
	store.scan(tx, jobs.Query{States: unpassed}, func(b jobs.Brief) bool {
		if b.Ref.Attempt > 1 {
			repeated = append(repeated, b.Ref)
		}
		return true
	})
	for _, ref := range repeated {
		latest, err := decode[runRecord](runs.Get(runKey(ref)))
		if err != nil {
			return err
		}
		for attempt := 1; attempt < ref.Attempt && !latest.Withdrawn; attempt++ {
			earlier, err := decode[runRecord](runs.Get(runKey(jobs.Ref{ID: ref.ID, Attempt: attempt})))
			if err != nil {
				return err
			}
			latest.Withdrawn = earlier.State == jobs.Passed || earlier.Approved != nil
		}
		if !latest.Withdrawn {
			continue
		}
		if err := errors.Join(put(runs, runKey(ref), latest), indexWithdrawn(tx, latest.load(ref, time.UTC))); err != nil {
			return err
		}
	}
	return nil
}
