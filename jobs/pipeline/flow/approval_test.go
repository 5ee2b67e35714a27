package flow_test

import (
	"testing"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
)

func (s *scenario) job(name string) *jobs.Job { return s.state.View.Graph.Job(name) }

func TestANewRunOfAnUnscheduledGateWithdrawsTheQuestionAboutItsOldResult(t *testing.T) {
	s := newScenario(t, "none", `
  gate: {read: {}}
  load: {schedule: "0 6 * * *", after: [gate], approval: true, write: {}}`)
	runGate := func() {
		if _, err := s.state.Start(graph.Slot{Job: s.job("gate"), Time: s.state.Now()}, lin); err != nil {
			t.Fatal(err)
		}
		s.work()
	}
	runGate()
	s.at(january(1, 7))
	if wait := s.latest("load").Run.Wait; wait != jobs.ForApproval {
		t.Fatalf("the load waits for %q, want approval", wait)
	}
	s.failing = "gate"
	runGate()
	if wait := s.latest("load").Run.Wait; wait != jobs.ForUpstream {
		t.Errorf("the load waits for %q, want the gate's new run", wait)
	}
}
