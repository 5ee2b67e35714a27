package flow_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
	"github.com/sluicebot/sluice/jobs/pipeline/graph/graphtest"
	"github.com/sluicebot/sluice/storage"
)

// scenario plays a fixed series of inputs against a real store. Every step ends at once.
type scenario struct {
	*testing.T
	store   *storage.Store
	state   *flow.State
	failing string   // the jobs whose names start with this do not pass
	passed  []string // the jobs of the steps that passed, in order
}

var lin = jobs.Decision{By: "lin"}

func january(day, hour int) time.Time { return time.Date(2027, 1, day, hour, 0, 0, 0, time.UTC) }

// newScenario starts at 05:00 on 1 January.
func newScenario(t *testing.T, failing, config string) *scenario {
	store, err := storage.Open(t.TempDir(), time.UTC)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { store.Close() })
	s := &scenario{T: t, store: store, failing: failing}
	if s.state, err = flow.Open(store, s.graph(config), january(1, 5)); err != nil {
		t.Fatal(err)
	}
	s.work()
	return s
}

func (s *scenario) graph(config string) *graph.Graph {
	g, err := graphtest.Load("jobs:"+config, time.UTC)
	if err != nil {
		s.Fatal(err)
	}
	return g
}

// work commits, and runs steps until none is ready.
func (s *scenario) work() {
	for busy := true; busy; {
		change, effects := s.state.Flush(true)
		if err := s.store.Commit([]jobs.Change{change}); err != nil || s.state.Err() != nil {
			s.Fatal(err, s.state.Err())
		}
		for _, w := range effects.Start {
			verdict := jobs.NotPassed
			if !strings.HasPrefix(w.Job.Name, s.failing) {
				verdict = jobs.Passed
				s.passed = append(s.passed, w.Job.Name)
			}
			s.state.Done(w, jobs.Outcome{State: verdict})
		}
		busy = len(effects.Start) > 0
	}
}

func (s *scenario) at(now time.Time) {
	s.state.SetTime(now)
	s.work()
}

func (s *scenario) reload(config string) {
	s.state.Configure(s.graph(config))
	s.work()
}

func (s *scenario) latest(job string) flow.Target {
	run, found := s.state.View.Last(job, time.Time{}, time.Time{})
	if !found {
		s.Fatalf("%s has no run", job)
	}
	return s.state.View.Subject(run)
}

// do gives a command about a run, and lets all that follows happen.
func (s *scenario) do(command func(flow.Target, jobs.Decision) (jobs.Run, error), t flow.Target) {
	s.Helper()
	if _, err := command(t, lin); err != nil {
		s.Fatalf("%s: %v", t.Job.Name, err)
	}
	s.work()
}

func (s *scenario) wantPassed(want ...string) {
	s.Helper()
	if !slices.Equal(s.passed, want) {
		s.Fatalf("%v passed, want %v", s.passed, want)
	}
}

const eveningGate = `
  gate: {schedule: "0 18,20 * * *", read: {}}
  load: {schedule: "0 1 * * *", after: [gate], write: {}}`

func TestARenamedJobWaitsForWhatItsOldNameWouldHave(t *testing.T) {
	for name, edits := range map[string][][]string{
		"after its gate was renamed":    {{"gate", "door"}, {"load", "fill"}},
		"after its gate was dropped":    {{" after: [gate],", ""}, {"load", "fill"}},
		"as its gate is dropped":        {{" after: [gate],", "", "load", "fill"}},
		"as its offset changes":         {{"[gate]", "[{job: gate, offset: -1w}]", "load", "fill"}},
		"twice after its gate's rename": {{"gate", "door"}, {"load", "pour"}, {"pour", "fill"}},
	} {
		t.Run(name, func(t *testing.T) {
			config := eveningGate
			s := newScenario(t, "gate", config)
			s.at(january(1, 19))
			first := s.latest("gate")
			s.at(january(1, 21))
			s.do(s.state.Approve, s.latest("gate"))
			for _, edit := range edits {
				config = strings.NewReplacer(edit...).Replace(config)
				s.reload(config)
			}
			s.at(january(2, 1))
			s.wantPassed()
			s.do(s.state.Approve, s.state.View.Subject(*first.Run))
			s.wantPassed("fill")
		})
	}
}

func TestJobsThatAreRenamedTogetherKeepTheirFormerGate(t *testing.T) {
	config := eveningGate + `
  load2: {schedule: "0 1 * * *", after: [gate], write: {}}
  load3: {schedule: "0 1 * * *", write: {}}`
	s := newScenario(t, "gate", config)
	s.at(january(1, 21))
	config = strings.ReplaceAll(config, "gate", "door")
	s.reload(config)
	s.reload(strings.Split(config, "\n  load")[0])
	s.reload(strings.ReplaceAll(config, "load", "fill"))
	s.at(january(2, 1))
	s.wantPassed("fill3")
}

func TestTurningADependencyAroundAsksForApprovalInsteadOfDeadlocking(t *testing.T) {
	const before = `
  gate: {schedule: "0 8 * * *", read: {}}
  load: {schedule: "0 6 * * *", after: [gate], write: {}}`
	const turned = `
  gate: {schedule: "0 8 * * *", after: [load], read: {}}
  load: {schedule: "0 6 * * *", write: {}}`
	followWhy := func(s *scenario) {
		s.wantPassed()
		s.do(s.state.Approve, s.state.View.Why(s.latest("gate")).Root())
		s.wantPassed("load", "gate")
	}
	t.Run("before the gate's slot", func(t *testing.T) {
		s := newScenario(t, "none", before)
		s.at(january(1, 7))
		s.reload(turned)
		s.at(january(1, 9))
		followWhy(s)
	})
	t.Run("before the gate's rerun", func(t *testing.T) {
		s := newScenario(t, "gate", before)
		s.at(january(1, 9))
		s.reload(turned)
		s.failing = "none"
		s.do(s.state.Rerun, s.latest("gate"))
		followWhy(s)
	})
}

func TestRenamingManyGatesDoesNotTieEachJobToTheApprovedOnes(t *testing.T) {
	config := ""
	for i := range 3 {
		config += strings.NewReplacer("gate", fmt.Sprint("gate", i), "load", fmt.Sprint("load", i)).Replace(eveningGate)
	}
	s := newScenario(t, "gate", config)
	s.at(january(1, 19))
	s.do(s.state.Approve, s.latest("gate0"))
	s.do(s.state.Approve, s.latest("gate1"))
	s.do(s.state.Reject, s.latest("gate2"))
	s.reload(strings.NewReplacer("gate", "door", "load", "fill").Replace(config))
	if former := s.state.View.JobState("fill0").Former; len(former) != 1 || former[0].Job != "gate2" {
		t.Errorf("fill0 is tied to %+v, want gate2 alone", former)
	}
}
