package storage

import (
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/sluicebot/sluice/jobs"
)

func TestApprovedWaitsOfFormat1AreIndexedApart(t *testing.T) {
	s := openIn(t, t.TempDir())
	slot := time.Date(2027, 1, 2, 1, 0, 0, 0, time.UTC)
	approved := jobs.Run{ID: 1, Attempt: 1, Job: "approved", Slot: slot, State: jobs.Passed}
	rerun := jobs.Run{ID: 2, Attempt: 1, Job: "rerun", Slot: slot, State: jobs.Passed}
	again := jobs.Run{ID: 2, Attempt: 2, Job: "rerun", Slot: slot, State: jobs.Passed}
	commit(t, s, jobs.Change{Runs: []jobs.Run{approved, rerun, again}})
	err := s.db.Update(func(tx *bolt.Tx) error {
		// Format 1 kept the approval in the record, and indexed the run as a plain pass.
		for _, run := range []jobs.Run{approved, rerun} {
			run.Approved = &jobs.Decision{By: "lin"}
			if err := put(tx.Bucket(bucketRuns), runKey(run.Ref()), recordRun(run)); err != nil {
				return err
			}
		}
		return indexApprovedWaits(tx)
	})
	if err != nil {
		t.Fatal(err)
	}
	var got []jobs.RunSummary
	err = s.Scan(jobs.Query{States: []jobs.State{jobs.Passed}}, func(b jobs.RunSummary) bool {
		got = append(got, b)
		return true
	})
	if err != nil || len(got) != 2 || got[0].Ref != again.Ref() || got[0].WaitApproved || !got[1].WaitApproved {
		t.Errorf("got %+v, %v", got, err)
	}
}
