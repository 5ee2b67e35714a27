package storage

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/sluicebot/sluice/jobs"
)

// The value in both indexes is a run's latest attempt: its key in bucketRuns, then its class.
var (
	bucketByJob   = []byte("by_job")   // job, 0, slot
	bucketByState = []byte("by_state") // class, slot, job
)

// class groups the runs in the index, so that the few that need attention can be found without
// scanning the many that passed.
type class struct {
	state        jobs.State
	decided      bool
	waitApproved bool
	asksToStart  bool
}

// classes are stored by their position in this list, so only ever append to it.
var classes = []class{
	{state: jobs.Waiting}, {state: jobs.Running}, {state: jobs.Passed},
	{state: jobs.NotPassed}, {state: jobs.Failed}, {state: jobs.Interrupted},
	{state: jobs.NotPassed, decided: true}, {state: jobs.Failed, decided: true}, {state: jobs.Interrupted, decided: true},
	{state: jobs.Passed, waitApproved: true},
	{state: jobs.Waiting, asksToStart: true},
}

func appendSlot(key []byte, unix int64) []byte {
	return binary.BigEndian.AppendUint64(key, uint64(max(unix, 0)))
}

func jobKey(job string, unix int64) []byte { return appendSlot(append([]byte(job), 0), unix) }

func stateKey(class byte, unix int64, job string) []byte {
	return append(appendSlot([]byte{class}, unix), job...)
}

func index(tx *bolt.Tx, run jobs.Run) error {
	c := byte(slices.Index(classes, class{
		state:        run.State,
		decided:      run.State.Bad() && !run.Unresolved(),
		waitApproved: run.State == jobs.Passed && run.Approved != nil,
		asksToStart:  run.State == jobs.Waiting && run.Wait == jobs.ForApproval,
	}))
	value := append(runKey(run.Ref()), c)
	return errors.Join(
		tx.Bucket(bucketByJob).Put(jobKey(run.Job, run.Slot.Unix()), value),
		tx.Bucket(bucketByState).Put(stateKey(c, run.Slot.Unix(), run.Job), value),
		indexWithdrawn(tx, run),
	)
}

func unindex(tx *bolt.Tx, old jobs.RunSummary) error {
	key := jobKey(old.Job, old.Slot.Unix())
	value := tx.Bucket(bucketByJob).Get(key)
	if value == nil {
		return nil
	}
	return errors.Join(
		tx.Bucket(bucketByState).Delete(stateKey(value[len(value)-1], old.Slot.Unix(), old.Job)),
		tx.Bucket(bucketByJob).Delete(key),
		tx.Bucket(bucketWithdrawn).Delete(key),
	)
}

// indexApprovedWaits moves the waits that a person ended out of the plain passes, where
// format 1 indexed them.
func indexApprovedWaits(tx *bolt.Tx) error {
	runs := tx.Bucket(bucketRuns)
	return runs.ForEach(func(key, data []byte) error {
		if !bytes.Contains(data, []byte(`"approved":`)) { // much quicker than decoding every run
			return nil
		}
		ref := refOf(key)
		if latest, _ := latestOf(runs, ref.ID); !bytes.Equal(latest, key) {
			return nil
		}
		record, err := decode[runRecord](data)
		if err != nil {
			return err
		}
		run := record.load(ref, time.UTC)
		if err := unindex(tx, jobs.RunSummary{Job: run.Job, Slot: run.Slot}); err != nil {
			return err
		}
		return index(tx, run)
	})
}

// Scan visits the runs that a query picks, newest slot first, until visit returns
// false. visit runs inside the transaction: it must be quick and not use the store.
func (s *Store) Scan(q jobs.Query, visit func(jobs.RunSummary) bool) error {
	return s.db.View(func(tx *bolt.Tx) error {
		s.scan(tx, q, visit)
		return nil
	})
}

func (s *Store) scan(tx *bolt.Tx, q jobs.Query, visit func(jobs.RunSummary) bool) {
	// Slots are whole seconds, so a bound between two belongs to the later one.
	from := q.From.Add(time.Second - 1).Unix()
	to := q.To.Add(time.Second - 1).Unix()
	toJob := ""
	if q.To.IsZero() {
		to = math.MaxInt64
	}
	if q.After != nil && q.After.Slot.Unix() < to {
		to, toJob = q.After.Slot.Unix(), q.After.Job
	}
	picks := func(c class) bool {
		inState := q.States == nil || slices.Contains(q.States, c.state)
		return inState && (!q.Undecided || !c.decided) && (!q.AsksToStart || c.asksToStart)
	}
	summary := func(job string, slot, value []byte) jobs.RunSummary {
		c := classes[value[len(value)-1]]
		at := time.Unix(int64(binary.BigEndian.Uint64(slot)), 0).In(s.zone)
		return jobs.RunSummary{Ref: refOf(value), Job: job, Slot: at, State: c.state, Decided: c.decided, WaitApproved: c.waitApproved}
	}

	if q.Job != "" {
		for r := descend(tx.Bucket(bucketByJob), jobKey(q.Job, from), jobKey(q.Job, to)); r.key != nil; r.next() {
			if picks(classes[r.value[len(r.value)-1]]) && !visit(summary(q.Job, r.key[len(q.Job)+1:], r.value)) {
				return
			}
		}
		return
	}
	var ranges []*keyRange
	for i, c := range classes {
		if picks(c) {
			ranges = append(ranges, descend(tx.Bucket(bucketByState), stateKey(byte(i), from, ""), stateKey(byte(i), to, toJob)))
		}
	}
	for {
		ranges = slices.DeleteFunc(ranges, func(r *keyRange) bool { return r.key == nil })
		if len(ranges) == 0 {
			return
		}
		r := slices.MaxFunc(ranges, func(a, b *keyRange) int { return bytes.Compare(a.key[1:], b.key[1:]) })
		if !visit(summary(string(r.key[9:]), r.key[1:9], r.value)) {
			return
		}
		r.next()
	}
}

// keyRange walks the keys in [low, high) downwards. Its key is nil at the end.
type keyRange struct {
	cursor     *bolt.Cursor
	low        []byte
	key, value []byte
}

func descend(b *bolt.Bucket, low, high []byte) *keyRange {
	r := &keyRange{cursor: b.Cursor(), low: low}
	if k, _ := r.cursor.Seek(high); k == nil {
		r.set(r.cursor.Last())
	} else {
		r.next()
	}
	return r
}

func (r *keyRange) next() { r.set(r.cursor.Prev()) }

func (r *keyRange) set(key, value []byte) {
	r.key, r.value = key, value
	if bytes.Compare(key, r.low) < 0 {
		r.key = nil
	}
}
