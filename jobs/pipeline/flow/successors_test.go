package flow_test

import (
	"strings"
	"testing"

	"github.com/sluicebot/sluice/jobs/pipeline/flow"
)

func (s *scenario) restart(config string) {
	state, err := flow.Open(s.store, s.graph(config), s.state.Now())
	if err != nil {
		s.Fatal(err)
	}
	s.state = state
	s.work()
}

func (s *scenario) wantMissed(job string) {
	s.Helper()
	if run := s.latest(job).Run; !run.Missed || !run.Unresolved() {
		s.Fatalf("%s is not reported as missed: %+v", job, run)
	}
}

const morningLoad = `
  load: {schedule: "0 6 * * *", write: {}}`

const eveningReport = `
  report: {schedule: "0 20 * * *", after: [load], read: {}}`

func TestARenamedLoadNeverRepeatsItsDay(t *testing.T) {
	for name, edits := range map[string][][]string{
		"moved as it is renamed":     {{"load", "fill", "0 6 ", "0 9 "}},
		"moved after it was renamed": {{"load", "fill"}, {"0 6 ", "0 9 "}},
		"moved at its second rename": {{"load", "pour"}, {"pour", "fill", "0 6 ", "0 9 "}},
	} {
		t.Run(name, func(t *testing.T) {
			config := morningLoad
			s := newScenario(t, "none", config)
			s.at(january(1, 7))
			for _, edit := range edits {
				config = strings.NewReplacer(edit...).Replace(config)
				s.reload(config)
			}
			s.restart(config)
			s.at(january(1, 10))
			s.wantPassed("load")
			s.at(january(2, 10))
			s.wantPassed("load", "fill")
		})
	}
}

func TestALoadThatGetsItsNameBackDoesNotRepeatTheDay(t *testing.T) {
	config := strings.Replace(morningLoad, "0 6 ", "0 9 ", 1)
	s := newScenario(t, "none", config)
	s.reload(strings.Replace(morningLoad, "load", "fill", 1))
	s.at(january(1, 7))
	s.reload(config)
	s.at(january(1, 10))
	s.wantPassed("fill")
	s.wantMissed("load")
}

func TestTheOldNameAnswersForASkippedDayAfterARestart(t *testing.T) {
	s := newScenario(t, "none", morningLoad+eveningReport)
	s.at(january(1, 7))
	config := strings.NewReplacer("load", "fill", "0 6 ", "0 9 ").Replace(morningLoad + eveningReport)
	s.reload(config)
	s.restart(config)
	s.at(january(1, 21))
	s.wantPassed("load", "report")
}

func TestLoadsThatAreRenamedAndMovedTogetherAskBeforeTheyRepeatADay(t *testing.T) {
	config := morningLoad + strings.Replace(morningLoad, "load", "load2", 1)
	s := newScenario(t, "none", config)
	s.at(january(1, 7))
	if err := s.state.Pause(s.state.View.Graph.Job("load2"), lin); err != nil {
		t.Fatal(err)
	}
	s.reload(strings.NewReplacer("load", "fill", "0 6 ", "0 9 ").Replace(config))
	s.at(january(1, 10))
	s.wantPassed("load", "load2")
	s.wantMissed("fill")
	s.wantMissed("fill2")
	if s.state.View.JobState("fill2").Paused == nil {
		t.Error("the pause of load2 was lost")
	}
}

func TestLoadsThatAreRenamedTogetherKeepTheSlotsThatAreStillToCome(t *testing.T) {
	config := morningLoad + `
  load2: {schedule: "0 9 * * *", write: {}}
  load3: {schedule: "0 9 * * *", write: {}}`
	s := newScenario(t, "none", config)
	s.at(january(1, 7))
	s.reload(strings.ReplaceAll(config, "load", "fill"))
	s.at(january(1, 10))
	s.wantPassed("load", "fill2", "fill3")
}

func TestAnUnrelatedLoadDoesNotLoseItsFirstDayUnseen(t *testing.T) {
	s := newScenario(t, "none", morningLoad)
	s.at(january(1, 7))
	s.reload(strings.NewReplacer("load", "export", "0 6 ", "0 9 ").Replace(morningLoad))
	s.at(january(1, 10))
	s.wantMissed("export")
	s.do(s.state.Rerun, s.latest("export"))
	s.wantPassed("load", "export")
}

func TestAnEarlySlotThatWouldPostOrStartAHandlerAsksFirst(t *testing.T) {
	for name, keys := range map[string]string{"post": "post: {}", "handler": "read: {}, if_not_passed: purge"} {
		t.Run(name, func(t *testing.T) {
			s := newScenario(t, "none", `
  purge: {write: {}}
  gate: {schedule: "0 1 * * *", `+keys+`}
  load: {schedule: "0 6 * * *", after: [gate], write: {}}`)
			s.at(january(1, 7))
			s.wantPassed()
			s.wantMissed("gate")
		})
	}
}

func TestEarlySlotsOpenAllTheWayUp(t *testing.T) {
	s := newScenario(t, "none", `
  marker: {schedule: "0 1 * * *", read: {}}
  gate: {after: [marker], read: {}}
  load: {schedule: "0 6 * * *", after: [gate], write: {}}`)
	s.at(january(1, 7))
	s.wantPassed("marker", "gate", "load")
}
