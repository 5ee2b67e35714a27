package e2e

import (
	"path/filepath"
	"strings"
	"testing"
)

// nightly is a check, a load that waits for it, and a report that waits for the load.
const nightly = `jobs:
  gate:   {schedule: "0 1 * * *", GATE}
  load:   {schedule: "0 2 * * *", after: [gate], LOAD}
  report: {schedule: "0 5 * * *", after: [load], LOAD}`

// edited returns a config with each old text replaced by the new one that follows it.
func edited(config string, oldNew ...string) string {
	return pipelineConfig(strings.NewReplacer(oldNew...).Replace(config))
}

// startNightly starts nightly before its first slot, with data that passes under either name of the gate.
func startNightly(t *testing.T) *pipeline {
	p := startPipeline(t, "2027-01-01T00:00:00Z", nightly)
	p.open("gate", "01-01")
	p.open("door", "01-01", "01-02")
	return p
}

func TestAGateThatIsAddedAfterItsTimeRunsForTheJobThatWaits(t *testing.T) {
	p := startPipeline(t, "2027-01-01T01:30:00Z", "jobs:\n  load: {schedule: '0 2 * * *', LOAD}")
	p.Reload(pipelineConfig(nightly))
	p.At("2027-01-01T02:00:00Z").Await("gate", "not_passed")
	p.wantJournal("")
	p.open("gate", "01-01")
	p.MustDo("rerun gate")
	p.Await("load", "passed")
}

func TestALoadThatIsAddedAfterItsTimeAsksBeforeItRuns(t *testing.T) {
	p := startPipeline(t, "2027-01-01T03:00:00Z", nightly)
	p.At("2027-01-01T05:00:00Z")
	p.awaitPost("1 slot missed", "load", "from before")
	p.MustDo("approve load --missed --yes")
	p.Await("report", "passed")
	p.wantJournal("report 01-01 05")
}

func TestRenamingAHealthyJobNeedsNobody(t *testing.T) {
	for name, oldNew := range map[string][]string{
		"gate":            {"gate", "door"},
		"load":            {"load", "fill"},
		"load, and later": {"load", "fill", "0 2 ", "0 4 "},
	} {
		t.Run(name, func(t *testing.T) {
			p := startNightly(t)
			p.At("2027-01-01T03:00:00Z").Await("load", "passed")
			p.Reload(edited(nightly, oldNew...))
			p.At("2027-01-01T05:00:00Z").Await("report", "passed")
			p.wantJournal("load 01-01 02, report 01-01 05")
		})
	}
}

func TestARenamedGateAnswersForTheSlotThatItNeverReached(t *testing.T) {
	config := strings.Replace(nightly, "0 1 ", "0 3 ", 1)
	p := startPipeline(t, "2027-01-01T00:00:00Z", config)
	p.At("2027-01-01T02:00:00Z")
	p.waits("load", "gate")
	p.Reload(edited(config, "gate", "door"))
	p.At("2027-01-01T03:00:00Z").Await("door", "not_passed")
	p.wantJournal("")
	p.open("door", "01-01")
	p.MustDo("rerun door")
	p.Await("load", "passed")
}

func TestAHeldDayFollowsItsJobToANewName(t *testing.T) {
	p := startPipeline(t, "2027-01-01T00:00:00Z", nightly)
	p.At("2027-01-01T02:30:00Z").Await("gate", "not_passed")
	p.Reload(edited(nightly, "load", "fill", "0 2 ", "0 3 ", " after: [gate],", ""))
	p.At("2027-01-01T05:00:00Z")
	p.awaitPost("1 slot missed", "fill", "load under a new name")
	p.MustDo("rerun fill --missed --yes")
	p.waits("fill", "gate")
	p.MustDo("approve gate")
	p.Await("report", "passed")
	p.wantJournal("fill 01-01 03, report 01-01 05")
}

func TestTheOldNameOfALoadAnswersForTheDayThatItRan(t *testing.T) {
	p := startNightly(t)
	p.exec("alter table journal rename to away")
	p.At("2027-01-01T05:00:00Z").Await("load", "failed")
	p.exec("alter table away rename to journal")
	p.Reload(edited(nightly, "load", "fill"))
	p.MustDo("approve load")
	p.Await("report", "passed")
	p.wantJournal("report 01-01 05")
}

func TestARenameDuringADowntimeLosesNoSlot(t *testing.T) {
	p := startNightly(t)
	p.At("2027-01-01T05:00:00Z").Await("report", "passed")
	p.Stop()
	p.Configure(edited(nightly, "gate", "door", "load", "fill"))
	p.At("2027-01-02T02:30:00Z").Start()
	p.awaitPost("1 slot missed", "fill")
	p.Await("door", "passed")
	p.MustDo("rerun fill --missed --yes")
	p.Await("fill", "passed")
	p.wantJournal("load 01-01 02, report 01-01 05, fill 01-02 02")
}

func TestAPauseSurvivesTheRenamingOfSeveralJobs(t *testing.T) {
	const config = "jobs:\n  ods_a: {schedule: '0 3 * * *', LOAD}\n  ods_b: {schedule: '0 3 * * *', LOAD}"
	p := startPipeline(t, "2027-01-01T02:00:00Z", config)
	p.MustDo("pause ods_a")
	p.Reload(edited(config, "ods_", "dw_"))
	p.At("2027-01-01T03:00:00Z")
	p.waits("dw_a", "paused by admin")
	p.awaitPost("resume dw_a")
}

func TestARunStaysStaleWhenTheJobBetweenIsRenamed(t *testing.T) {
	p := startNightly(t)
	p.At("2027-01-01T05:00:00Z").Await("report", "passed")
	p.shut("gate", "01-01")
	p.MustDo("rerun gate")
	p.Await("gate", "not_passed")
	p.Reload(edited(nightly, "load", "fill"))
	says(t, p.Do("status report"), 200, "Stale: gate")
}

func TestABackfillCanBeCancelledAfterItsJobIsRenamed(t *testing.T) {
	p := startPipeline(t, "2027-01-03T00:00:00Z", nightly)
	p.MustDo("backfill gate 2027-01-01 2027-01-01 --downstream --yes")
	p.Await("gate", "not_passed")
	p.Reload(edited(nightly, "gate", "door"))
	says(t, p.Do("status B1"), 200, "gate 2027-01-01")
	says(t, p.Do("cancel B1"), 200, "2 runs stopped")
}

func TestStatusListsARemovedGateThatHoldsARun(t *testing.T) {
	p := startPipeline(t, "2027-01-01T00:00:00Z", nightly)
	p.At("2027-01-01T02:00:00Z").Await("gate", "not_passed")
	p.open("door", "01-01")
	p.Reload(edited(nightly, "gate", "door"))
	p.confirm(says(t, p.Do("status"), 200, "Needing a person: 1", "gate 2027-01-01").Button("Approve"))
	p.Await("load", "passed")
}

func TestMissedSlotsAfterARestoreSayThatTheyMayHaveRun(t *testing.T) {
	const config = "jobs:\n  load: {schedule: '0 2 * * *', LOAD}"
	p := startPipeline(t, "2027-01-01T00:00:00Z", config)
	backup := filepath.Join(p.Dir, "backup.zip")
	if result := p.CLI("backup", backup); result.Code != 0 {
		t.Fatal(result.Stderr)
	}
	p.Reload(edited(config, "load", "fill"))
	p.At("2027-01-01T03:00:00Z").Await("fill", "passed")
	p.Stop()
	if result := p.CLI("restore", backup); result.Code != 0 {
		t.Fatal(result.Stderr)
	}
	p.Start()
	p.awaitPost("1 slot missed", "fill")
	holds(t, p.posts("1 slot missed")[0], "may have run", "!did not run")
	p.wantJournal("fill 01-01 02")
}
