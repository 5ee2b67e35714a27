package storage

import (
	"bytes"
	"encoding/binary"
	"errors"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/sluicebot/sluice/jobs"
)

// bucketWithdrawn indexes the runs that were released, were run again, and are not released now.
// There are few of them, and while there are none no run can be stale.
var bucketWithdrawn = []byte("withdrawn") // job, 0, slot → nothing

func indexWithdrawn(tx *bolt.Tx, run jobs.Run) error {
	if !run.Withdrawn || run.Released() {
		return nil
	}
	return tx.Bucket(bucketWithdrawn).Put(jobKey(run.Job, run.Slot.Unix()), nil)
}

// Withdrawn returns, for each job that has runs whose release is withdrawn, the range of their slots.
func (s *Store) Withdrawn() (map[string]jobs.SlotRange, error) {
	split := func(key []byte) (job string, slot time.Time) {
		name, unix, _ := bytes.Cut(key, []byte{0})
		return string(name), time.Unix(int64(binary.BigEndian.Uint64(unix)), 0).In(s.zone)
	}
	return view(s, func(tx *bolt.Tx) (map[string]jobs.SlotRange, error) {
		ranges := map[string]jobs.SlotRange{}
		index := tx.Bucket(bucketWithdrawn)
		c := index.Cursor()
		for key, _ := c.First(); key != nil; {
			job, first := split(key)
			nextJob := []byte(job + "\x01")
			_, last := split(descend(index, key, nextJob).key)
			ranges[job] = jobs.SlotRange{First: first, Last: last}
			key, _ = c.Seek(nextJob)
		}
		return ranges, nil
	})
}

// EditedJobStates returns the states of the jobs that have former upstream jobs or have left the config.
func (s *Store) EditedJobStates() ([]jobs.JobState, error) {
	return view(s, func(tx *bolt.Tx) (states []jobs.JobState, err error) {
		err = tx.Bucket(bucketJobStates).ForEach(func(_, data []byte) error {
			// They are few, and this is much quicker than decoding every record.
			if !bytes.Contains(data, []byte(`"former":`)) && !bytes.Contains(data, []byte(`"left":`)) {
				return nil
			}
			record, err := decode[jobStateRecord](data)
			states = append(states, record.load(s.zone))
			return err
		})
		return states, err
	})
}

// findWithdrawn marks the runs of format 1 whose release was withdrawn.
func findWithdrawn(tx *bolt.Tx) error {
	store := &Store{zone: time.UTC}
	runs := tx.Bucket(bucketRuns)
	var repeated []jobs.Ref
	unpassed := []jobs.State{jobs.Waiting, jobs.Running, jobs.NotPassed, jobs.Failed, jobs.Interrupted}
	store.scan(tx, jobs.Query{States: unpassed}, func(b jobs.RunSummary) bool {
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
