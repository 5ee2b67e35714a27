package flow_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
)

// usedSlot reports whether a slot depends on the given one, at any distance, by the schedules alone.
func usedSlot(g *graph.Graph, slot, used graph.Slot, known map[graph.Slot]bool) bool {
	if _, done := known[slot]; !done {
		known[slot] = false
		for _, need := range g.Needs(slot) {
			if need == used || !need.Time.Before(january(1, 5)) && usedSlot(g, need, used, known) {
				known[slot] = true
			}
		}
	}
	return known[slot]
}

func TestTheStaleRunsOfAPeriodAreThoseThatUsedAWithdrawnRun(t *testing.T) {
	schedules := []string{"0 6,18 * * *", "0 7 * * *", "0 8 * * 1,4", "0 9,21 * * 1"}
	for _, gateSchedule := range schedules {
		t.Run(gateSchedule, func(t *testing.T) {
			config := fmt.Sprintf("\n  gate: {schedule: %q, read: {}}\n  chain: {after: [gate, {job: chain, offset: -1w}], read: {}}", gateSchedule)
			for i, schedule := range schedules {
				for j, offset := range []string{"0", "-1d", "-30h"} {
					config += fmt.Sprintf("\n  load%d%d: {schedule: %q, after: [{job: gate, offset: %s}], read: {}}", i, j, schedule, offset)
					config += fmt.Sprintf("\n  report%d%d: {schedule: '0 23 * * *', after: [load%[1]d%[2]d], read: {}}", i, j)
				}
			}
			s := newScenario(t, "none", config)
			s.at(january(20, 23))
			run, _ := s.state.View.Last("gate", time.Time{}, january(5, 0))
			withdrawn := s.state.View.Subject(run)
			s.failing = "gate"
			s.do(s.state.Rerun, withdrawn)

			g := s.state.View.Graph
			passed := jobs.Query{States: []jobs.State{jobs.Passed}}
			stale, err := flow.NewView(g, s.store).StaleFinder().Passed(s.store, passed, func(*jobs.Job) bool { return true })
			if err != nil || len(stale) < 20 {
				t.Fatalf("found %d stale runs: %v", len(stale), err)
			}
			known := map[graph.Slot]bool{}
			_ = s.store.Scan(passed, func(b jobs.RunSummary) bool {
				if want := usedSlot(g, graph.Slot{Job: g.Job(b.Job), Time: b.Slot}, withdrawn.Slot, known); stale[b.Ref.ID] != want {
					t.Errorf("%s of %s: stale is %v, want %v", b.Job, b.Slot, !want, want)
				}
				return true
			})
		})
	}
}
