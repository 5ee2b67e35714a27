package flow_test

import (
	"strings"
	"testing"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
)

func jobNames(targets []flow.Target) string {
	var names []string
	for _, t := range targets {
		names = append(names, t.Job.Name)
	}
	return strings.Join(names, " ")
}

func TestAPreviewSaysWhatARunHoldsAndWhatApprovingItReleases(t *testing.T) {
	const config = `
  gate: {schedule: "0 6 * * *", read: {}}
  gate2: {schedule: "0 6 * * *", read: {}}
  report: {after: [load], read: {}}
  load: {after: [gate], write: {}}
  merge: {after: [gate, gate2], write: {}}
  evening: {schedule: "0 20 * * *", after: [gate], read: {}}
  cancelled: {after: [gate], write: {}}`
	s := newScenario(t, "gate", config)
	s.at(january(1, 7))
	s.do(s.state.Cancel, s.latest("cancelled"))
	check := func(wantHeld, wantReleased string) {
		t.Helper()
		view := flow.NewView(s.state.View.Graph, s.store)
		if got := jobNames(view.HeldBy(s.latest("gate"), s.state.Now())); got != wantHeld {
			t.Errorf("the gate holds %q, want %q", got, wantHeld)
		}
		if got := jobNames(view.ReleasedBy(s.latest("gate"), s.state.Now())); got != wantReleased {
			t.Errorf("approving the gate releases %q, want %q", got, wantReleased)
		}
	}
	check("load merge evening report", "load evening")

	// The runs that were already waiting stay held by the gate's old name.
	s.reload(strings.NewReplacer("gate:", "door:", "[gate]", "[door]", "[gate,", "[door,", `"0 20 * * *", after: [gate]`, `"0 20 * * *"`).Replace(config))
	s.failing = "none"
	check("load merge report", "load")
	s.do(s.state.Approve, s.latest("gate"))
	s.wantPassed("door", "load", "report")
}

// countedReads counts the runs that are read by their slot.
type countedReads struct {
	flow.History
	count int
}

func (c *countedReads) Last(job string, from, to time.Time) (jobs.Run, bool, error) {
	c.count++
	return c.History.Last(job, from, to)
}

func TestAPreviewReadsEachRunOnce(t *testing.T) {
	s := newScenario(t, "gate", `
  gate: {schedule: "0 6 * * *", read: {}}
  a: {after: [gate], write: {}}
  b: {after: [gate], write: {}}
  c: {after: [gate], write: {}}
  merge: {after: [a, b, c], write: {}}`)
	s.at(january(1, 7))
	for name, preview := range map[string]func(*flow.View, flow.Target, time.Time) []flow.Target{
		"HeldBy": (*flow.View).HeldBy, "ReleasedBy": (*flow.View).ReleasedBy,
	} {
		reads := &countedReads{History: s.store}
		preview(flow.NewView(s.state.View.Graph, reads), s.latest("gate"), s.state.Now())
		if reads.count != 4 {
			t.Errorf("%s made %d reads of 4 runs", name, reads.count)
		}
	}
}
