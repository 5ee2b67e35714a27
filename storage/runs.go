package storage

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tidwall/gjson"
	bolt "go.etcd.io/bbolt"

	"github.com/sluicebot/sluice/jobs"
)

var (
	bucketRuns = []byte("runs") // id, attempt → runRecord
	bucketOpen = []byte("open") // id → nothing: the runs that the engine loads at start
)

func runKey(ref jobs.Ref) []byte {
	return binary.BigEndian.AppendUint32(number(ref.ID), uint32(ref.Attempt))
}

func refOf(key []byte) jobs.Ref {
	return jobs.Ref{ID: jobs.RunID(binary.BigEndian.Uint64(key)), Attempt: int(binary.BigEndian.Uint32(key[8:]))}
}

func putRun(tx *bolt.Tx, run jobs.Run) error {
	runs := tx.Bucket(bucketRuns)
	runs.FillPercent = 0.9
	if uint64(run.ID) > runs.Sequence() {
		if err := runs.SetSequence(uint64(run.ID)); err != nil {
			return err
		}
	} else if old, found, err := placeOf(runs, run.ID); err != nil {
		return err
	} else if found && old.Ref.Attempt > run.Attempt {
		return put(runs, runKey(run.Ref()), recordRun(run)) // an earlier attempt is in no index
	} else if found {
		if err := unindex(tx, old); err != nil {
			return err
		}
	}
	err := errors.Join(put(runs, runKey(run.Ref()), recordRun(run)), index(tx, run))
	if run.Open() {
		return errors.Join(err, tx.Bucket(bucketOpen).Put(number(run.ID), nil))
	}
	return errors.Join(err, tx.Bucket(bucketOpen).Delete(number(run.ID)))
}

// placeOf returns the job, slot and attempt under which a run is indexed.
func placeOf(runs *bolt.Bucket, id jobs.RunID) (jobs.RunSummary, bool, error) {
	key, data := latestOf(runs, id)
	if key == nil {
		return jobs.RunSummary{}, false, nil
	}
	// Every write of a run does this, so avoid decoding it. These two fields come before its rules
	// and its log.
	job, slot := gjson.GetBytes(data, "job"), gjson.GetBytes(data, "slot")
	if job.Type != gjson.String || slot.Type != gjson.Number {
		return jobs.RunSummary{}, true, fmt.Errorf("the store holds a damaged record of run %s", id)
	}
	return jobs.RunSummary{Ref: refOf(key), Job: job.Str, Slot: instant(slot.Int()).in(time.UTC)}, true, nil
}

func latestOf(runs *bolt.Bucket, id jobs.RunID) (key, data []byte) {
	c, prefix := runs.Cursor(), number(id)
	for k, v := c.Seek(prefix); bytes.HasPrefix(k, prefix); k, v = c.Next() {
		key, data = k, v
	}
	return key, data
}

func dropRun(tx *bolt.Tx, id jobs.RunID) error {
	runs := tx.Bucket(bucketRuns)
	old, found, err := placeOf(runs, id)
	if !found || err != nil {
		return err
	}
	for attempt := 1; attempt <= old.Ref.Attempt; attempt++ {
		err = errors.Join(err, runs.Delete(runKey(jobs.Ref{ID: id, Attempt: attempt})))
	}
	return errors.Join(err, unindex(tx, old), tx.Bucket(bucketOpen).Delete(number(id)))
}

func (s *Store) loadRun(key, data []byte) (jobs.Run, error) {
	record, err := decode[runRecord](data)
	return record.load(refOf(key), s.zone), err
}

// Run returns a run's latest attempt.
func (s *Store) Run(id jobs.RunID) (jobs.Run, bool, error) {
	run, err := view(s, func(tx *bolt.Tx) (jobs.Run, error) {
		if key, data := latestOf(tx.Bucket(bucketRuns), id); key != nil {
			return s.loadRun(key, data)
		}
		return jobs.Run{}, nil
	})
	return run, run.ID != 0, err
}

// Attempt returns one attempt of a run.
func (s *Store) Attempt(ref jobs.Ref) (jobs.Run, bool, error) {
	return lookup(s, bucketRuns, runKey(ref), func(r runRecord, zone *time.Location) jobs.Run { return r.load(ref, zone) })
}

// Last returns the latest attempt of a job's newest slot in [from, to). A zero time
// leaves that end open.
func (s *Store) Last(job string, from, to time.Time) (jobs.Run, bool, error) {
	runs, err := s.newest(jobs.Query{Job: job, From: from, To: to}, 1)
	if len(runs) == 0 {
		return jobs.Run{}, false, err
	}
	return runs[0], true, err
}

// Between returns the latest attempts of a job's slots in [from, to), oldest first.
func (s *Store) Between(job string, from, to time.Time) ([]jobs.Run, error) {
	runs, err := s.newest(jobs.Query{Job: job, From: from, To: to}, math.MaxInt)
	slices.Reverse(runs)
	return runs, err
}

// LastReleased returns a job's newest run before a slot that passed or was approved.
func (s *Store) LastReleased(job string, before time.Time) (jobs.Run, bool, error) {
	run, err := view(s, func(tx *bolt.Tx) (run jobs.Run, err error) {
		s.scan(tx, jobs.Query{Job: job, To: before}, func(b jobs.RunSummary) bool {
			if b.State != jobs.Passed && !b.Decided {
				return true
			}
			// The index does not tell an approval from a rejection.
			key := runKey(b.Ref)
			run, err = s.loadRun(key, tx.Bucket(bucketRuns).Get(key))
			return err == nil && !run.Released()
		})
		return run, err
	})
	if err != nil || !run.Released() {
		return jobs.Run{}, false, err
	}
	return run, true, nil
}

func (s *Store) newest(q jobs.Query, limit int) ([]jobs.Run, error) {
	return view(s, func(tx *bolt.Tx) (runs []jobs.Run, err error) {
		s.scan(tx, q, func(b jobs.RunSummary) bool {
			var run jobs.Run
			key := runKey(b.Ref)
			run, err = s.loadRun(key, tx.Bucket(bucketRuns).Get(key))
			runs = append(runs, run)
			return err == nil && len(runs) < limit
		})
		return runs, err
	})
}

// OpenRuns returns the runs that the engine still has work for, oldest first.
func (s *Store) OpenRuns() ([]jobs.Run, error) {
	return view(s, func(tx *bolt.Tx) (runs []jobs.Run, err error) {
		err = tx.Bucket(bucketOpen).ForEach(func(id, _ []byte) error {
			run, err := s.loadRun(latestOf(tx.Bucket(bucketRuns), jobs.RunID(binary.BigEndian.Uint64(id))))
			runs = append(runs, run)
			return err
		})
		return runs, err
	})
}

// LastIDs returns the highest numbers ever given to a run and to a backfill.
func (s *Store) LastIDs() (run jobs.RunID, backfill jobs.BackfillID, err error) {
	err = s.db.View(func(tx *bolt.Tx) error {
		run = jobs.RunID(tx.Bucket(bucketRuns).Sequence())
		backfill = jobs.BackfillID(tx.Bucket(bucketBackfills).Sequence())
		return nil
	})
	return run, backfill, err
}
