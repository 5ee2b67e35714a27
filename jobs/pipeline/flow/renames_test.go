package flow_test

import (
	"strings"
	"testing"
	"time"

	"github.com/sluicebot/sluice/jobs/pipeline/graph"
)

const unrelatedLoad = `
  export: {schedule: "0 22,23 * * *", write: {}}`

func TestAnUnrelatedJobBetweenTheTwoEditsOfARenameChangesNothing(t *testing.T) {
	t.Run("the day is not repeated", func(t *testing.T) {
		s := newScenario(t, "none", morningLoad)
		s.at(january(1, 7))
		s.reload(unrelatedLoad)
		s.reload(unrelatedLoad + strings.NewReplacer("load", "fill", "0 6 ", "0 9 ").Replace(morningLoad))
		s.at(january(1, 10))
		s.wantPassed("load")
		s.wantMissed("fill")
	})
	t.Run("the run stays held", func(t *testing.T) {
		const gate = "\n  gate: {schedule: '0 18,20 * * *', read: {}}"
		s := newScenario(t, "gate", eveningGate)
		s.at(january(1, 23))
		s.reload(gate + unrelatedLoad)
		s.reload(gate + unrelatedLoad + "\n  fill: {schedule: '0 1 * * *', write: {}}")
		s.at(january(2, 2))
		s.wantPassed()
	})
}

func TestAJobAddedAfterAFinishedRenameIsNotTakenForTheOldName(t *testing.T) {
	for name, config := range map[string]string{
		"one was renamed":  morningLoad,
		"two were renamed": morningLoad + strings.Replace(morningLoad, "load", "load2", 1),
	} {
		t.Run(name, func(t *testing.T) {
			s := newScenario(t, "none", config)
			s.at(january(1, 7))
			s.passed = nil
			config = strings.ReplaceAll(config, "load", "fill")
			s.reload(config)
			s.reload(config + "\n  export: {schedule: '0 9 * * *', write: {}}")
			s.at(january(1, 10))
			s.wantPassed("export")
		})
	}
}

func TestJobsThatAreRenamedAndMovedTogetherKeepTheirFormerGate(t *testing.T) {
	for name, moved := range map[string]int{"both move": 2, "one moves": 1} {
		t.Run(name, func(t *testing.T) {
			config := eveningGate + `
  load2: {schedule: "0 1 * * *", after: [gate], write: {}}`
			s := newScenario(t, "gate", config)
			s.at(january(1, 21))
			config = strings.ReplaceAll(config, "gate", "door")
			s.reload(config)
			s.reload(strings.Replace(strings.ReplaceAll(config, "load", "fill"), "0 1 ", "0 2 ", moved))
			s.at(january(2, 3))
			s.wantPassed()
		})
	}
}

func TestARenamedLoadDoesNotRepeatASlotThatRanAheadOfItsTime(t *testing.T) {
	const config = "\n  load: {schedule: '0 6,18 * * *', write: {}}"
	s := newScenario(t, "none", config)
	if _, err := s.state.Start(graph.Slot{Job: s.job("load"), Time: january(1, 6)}, lin); err != nil {
		t.Fatal(err)
	}
	s.work()
	s.reload(strings.Replace(config, "load", "fill", 1))
	s.at(january(1, 7))
	s.wantPassed("load")
	s.wantMissed("fill")
	s.at(january(1, 19))
	s.wantPassed("load", "fill")
}

func TestARenamedLoadDoesNotRepeatItsDayWhenTheClockIsSetBack(t *testing.T) {
	const config = "\n  load: {schedule: '50 23 * * *', write: {}}"
	s := newScenario(t, "none", config)
	midnight := january(2, 0)
	s.at(midnight)
	s.reload(strings.Replace(config, "load", "fill", 1))
	for range 2 {
		s.at(midnight.Add(-20 * time.Minute))
		s.at(midnight)
		s.wantPassed("load")
	}
}
