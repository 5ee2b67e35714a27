package retention_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
	"github.com/sluicebot/sluice/jobs/pipeline/graph/graphtest"
	"github.com/sluicebot/sluice/jobs/pipeline/retention"
	"github.com/sluicebot/sluice/storage"
)

const day = 24 * time.Hour

var now = time.Date(2027, 6, 1, 12, 0, 0, 0, time.UTC)

// rig keeps runs for 10 days, and their files for 3.
type rig struct {
	*testing.T
	cleanup retention.Cleanup
	store   *storage.Store
	lastID  jobs.RunID
	largest int // the most runs that one transaction dropped
}

func newRig(t *testing.T, config string) *rig {
	g, loadErr := graphtest.Load("jobs:"+config, time.UTC)
	store, openErr := storage.Open(t.TempDir(), time.UTC)
	if err := errors.Join(loadErr, openErr); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { store.Close() })
	r := &rig{T: t, store: store}
	r.cleanup = retention.Cleanup{Store: store, Engine: r, Graph: g, DataDir: t.TempDir(), Now: now, Runs: 10 * day, Details: 3 * day}
	return r
}

// Apply stands in for the engine. It stores only the deletions.
func (r *rig) Apply(_ context.Context, apply func(*flow.State)) error {
	state, err := flow.Open(r.store, r.cleanup.Graph, now)
	if err != nil {
		return err
	}
	apply(state)
	change, _ := state.Flush(false)
	r.largest = max(r.largest, len(change.Drop))
	return r.store.Commit([]jobs.Change{{Drop: change.Drop}})
}

func slot(daysAgo int) time.Time { return jobs.DayStart(now, -daysAgo).Add(time.Hour) }

func (r *rig) newRun(job string, daysAgo int, state jobs.State) jobs.Run {
	r.lastID++
	run := jobs.Run{ID: r.lastID, Job: job, Slot: slot(daysAgo), Attempt: 1, State: state}
	if state.Done() {
		run.Started = run.Slot
		run.Finished = run.Slot
	}
	return run
}

func (r *rig) save(runs ...jobs.Run) {
	if err := r.store.Commit([]jobs.Change{{Runs: runs}}); err != nil {
		r.Fatal(err)
	}
}

func (r *rig) add(job string, state jobs.State, daysAgo ...int) {
	var runs []jobs.Run
	for _, age := range daysAgo {
		runs = append(runs, r.newRun(job, age, state))
	}
	r.save(runs...)
}

func (r *rig) clean() {
	if err := r.cleanup.Run(r.Context()); err != nil {
		r.Fatal(err)
	}
}

func (r *rig) wantKept(job string, daysAgo ...int) {
	r.Helper()
	runs, err := r.store.Between(job, time.Time{}, now)
	var got []int
	for _, run := range runs {
		got = append(got, int(now.Sub(run.Slot)/day))
	}
	if err != nil || !slices.Equal(got, daysAgo) {
		r.Errorf("%s has runs from %v days ago, want %v (error: %v)", job, got, daysAgo, err)
	}
}

const (
	oneJob   = ` {check: {schedule: "0 1 * * *", read: {}}}`
	pipeline = ` {check: {schedule: "0 1 * * *", read: {}}, load: {after: [check], write: {}}}`
)

func TestOldRunsAreDeletedInBatches(t *testing.T) {
	r := newRig(t, oneJob)
	var ages []int
	for age := 8; age < 500; age++ {
		ages = append(ages, age)
	}
	r.add("check", jobs.Passed, ages...)
	r.clean()
	r.wantKept("check", 9, 8)
	if r.largest > 200 {
		t.Errorf("one transaction dropped %d runs", r.largest)
	}
}

func TestARecentBackfillAndAnUndeliveredMessageKeepAnOldRun(t *testing.T) {
	r := newRig(t, oneJob)
	backfilled := r.newRun("check", 40, jobs.Passed)
	backfilled.Finished = now.Add(-day)
	undelivered := r.newRun("check", 30, jobs.NotPassed)
	r.cleanup.Undelivered = map[jobs.RunID]bool{undelivered.ID: true}
	r.save(backfilled, undelivered, r.newRun("check", 20, jobs.NotPassed))
	r.clean()
	r.wantKept("check", 40, 30)
}

func TestAWaitingRunKeepsItsUpstreamRunsFromThatDayOn(t *testing.T) {
	r := newRig(t, pipeline)
	r.add("check", jobs.NotPassed, 40, 30, 20, 1)
	r.add("load", jobs.Waiting, 30)
	r.clean()
	r.wantKept("check", 30, 20, 1)
	r.wantKept("load", 30)
}

func TestTheNewestRunIsKeptOnlyIfAJobWaitsForIt(t *testing.T) {
	r := newRig(t, pipeline)
	r.add("check", jobs.Passed, 40, 30)
	r.add("load", jobs.Passed, 40, 30)
	r.clean()
	r.wantKept("check", 30)
	r.wantKept("load")
}

// comparing is a kind with a `change` rule that looks back 30 days.
type comparing struct{ jobs.Kind }

func (comparing) Traits() jobs.Traits { return jobs.Traits{BaselineDays: 30} }

func TestBaselinesAreKeptLongerThanOtherRuns(t *testing.T) {
	r := newRig(t, oneJob)
	r.cleanup.Graph.Job("check").Kind = comparing{}
	r.add("check", jobs.Passed, 80, 79, 50, 20)
	r.add("check", jobs.NotPassed, 40, 25)
	r.clean()
	// The last released run before the current period is 50 days old, and its own period is kept too.
	r.wantKept("check", 79, 50, 25, 20)
}

func TestWhichFilesAreDeleted(t *testing.T) {
	r := newRig(t, pipeline)
	recent := r.newRun("check", 1, jobs.NotPassed)
	blocking := r.newRun("check", 5, jobs.NotPassed)
	old := r.newRun("check", 6, jobs.NotPassed)
	undelivered := r.newRun("check", 7, jobs.NotPassed)
	r.cleanup.Undelivered = map[jobs.RunID]bool{undelivered.ID: true}
	r.save(recent, blocking, old, undelivered, r.newRun("load", 5, jobs.Waiting))
	kept := map[string]bool{
		recent.Ref().FilesDir(r.cleanup.DataDir):                 true,
		blocking.Ref().FilesDir(r.cleanup.DataDir):               true,
		undelivered.Ref().FilesDir(r.cleanup.DataDir):            true,
		filepath.Join(r.cleanup.DataDir, "files", "0", "notes"):  true,
		old.Ref().FilesDir(r.cleanup.DataDir):                    false,
		jobs.Ref{ID: 99, Attempt: 1}.FilesDir(r.cleanup.DataDir): false,
	}
	for dir := range kept {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	r.clean()
	for dir, want := range kept {
		if _, err := os.Stat(dir); (err == nil) != want {
			t.Errorf("%s: kept is %t, want %t", filepath.Base(dir), err == nil, want)
		}
	}
}

func TestReceiptsAreKeptForThreeDays(t *testing.T) {
	r := newRig(t, oneJob)
	err := r.store.Commit([]jobs.Change{
		{Receipt: &jobs.Receipt{ID: "old", At: now.Add(-4 * day), Answer: []byte("ok")}},
		{Receipt: &jobs.Receipt{ID: "new", At: now.Add(-2 * day), Answer: []byte("ok")}},
	})
	if err != nil {
		t.Fatal(err)
	}
	r.clean()
	for id, want := range map[string]string{"old": "", "new": "ok"} {
		if answer, err := r.store.Receipt(id); err != nil || string(answer) != want {
			t.Errorf("the receipt %s is %q, want %q (error: %v)", id, answer, want, err)
		}
	}
}
