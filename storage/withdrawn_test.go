package storage

import (
	"testing"
	"time"

	"github.com/sluicebot/sluice/jobs"
)

func TestMigrationFindsTheRunsThatLostTheirRelease(t *testing.T) {
	s := openIn(t, t.TempDir())
	slot := time.Date(2027, 1, 1, 1, 0, 0, 0, time.UTC)
	attempts := func(id jobs.RunID, job string, states ...jobs.State) (change jobs.Change) {
		for i, state := range states {
			change.Runs = append(change.Runs, jobs.Run{ID: id, Attempt: i + 1, Job: job, Slot: slot, State: state})
		}
		return change
	}
	commit(t, s,
		attempts(1, "lost", jobs.Passed, jobs.NotPassed, jobs.NotPassed),
		attempts(2, "never", jobs.NotPassed, jobs.NotPassed),
		attempts(3, "regained", jobs.Passed, jobs.NotPassed, jobs.Passed))
	if err := s.db.Update(findWithdrawn); err != nil {
		t.Fatal(err)
	}
	got, err := s.Withdrawn()
	if run, _, _ := s.Run(1); err != nil || !run.Withdrawn || len(got) != 1 || !got["lost"].First.Equal(slot) || !got["lost"].Last.Equal(slot) {
		t.Errorf("got %v, %v and %+v", got, err, run)
	}
}
