package flow_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
	"github.com/sluicebot/sluice/jobs/pipeline/graph/graphtest"
	"github.com/sluicebot/sluice/storage"
)

func TestCatchingUpIsBoundedOverAllJobs(t *testing.T) {
	const hourlyJobs, hours = 1250, 100
	config := "jobs:\n  daily: {read: {}, schedule: '0 1 * * *'}\n"
	for i := range hourlyJobs {
		config += fmt.Sprintf("  j%d: {read: {}, schedule: '0 * * * *'}\n", i)
	}
	g, err := graphtest.Load(config, time.UTC)
	if err != nil {
		t.Fatal(err)
	}
	store, err := storage.Open(t.TempDir(), time.UTC)
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	start := time.Date(2027, 1, 1, 0, 30, 0, 0, time.UTC)
	state, err := flow.Open(store, g, start)
	if err != nil {
		t.Fatal(err)
	}
	state.SetTime(start.Add(hours * time.Hour))
	change, _ := state.Flush(false)

	toRun, stored, reported := map[string]int{}, 0, 0
	for _, run := range change.Runs {
		if run.Missed {
			stored++
		} else {
			toRun[run.Job]++
		}
	}
	for _, e := range change.Events {
		if e.Kind == jobs.EventMissed {
			reported += jobs.PayloadOf[jobs.Missed](e).Count
		}
	}
	// 40 of each would be 50,005 with the daily job's 5.
	const each = 39
	if toRun["j0"] != each || toRun["j1249"] != each || toRun["daily"] != 5 {
		t.Errorf("%d, %d and %d slots are to run, want %d, %[4]d and 5", toRun["j0"], toRun["j1249"], toRun["daily"], each)
	}
	if want := hourlyJobs * (hours - each); stored != 10_000 || reported != want {
		t.Errorf("%d missed slots are stored and %d reported, want 10000 and %d", stored, reported, want)
	}
}
