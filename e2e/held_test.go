package e2e

import (
	"archive/zip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluicebot/sluice/e2e/harness"
)

// gated is a check that runs twice a day, and a daily load that waits for yesterday's checks.
const gated = `jobs:
  gate: {schedule: "0 6,18 * * *", GATE}
  load: {schedule: "0 1 * * *", after: [gate], LOAD}`

// gateEdits are changes to gated after which the config no longer has load wait for the runs that gate made.
var gateEdits = map[string]*strings.Replacer{
	"rename":      strings.NewReplacer("gate", "door"),
	"offset":      strings.NewReplacer("[gate]", "[{job: gate, offset: -1w}]"),
	"drop after":  strings.NewReplacer(" after: [gate],", ""),
	"remove gate": strings.NewReplacer(" after: [gate],", "", `  gate: {schedule: "0 6,18 * * *", GATE}`, ""),
	"daily gate":  strings.NewReplacer("0 6,18 * * *", "0 0 * * *"),
}

// failGate starts gated, and lets the evening check of 1 January alone not pass.
func failGate(t *testing.T, rest string) *pipeline {
	p := startPipeline(t, "2027-01-01T05:00:00Z", gated+rest)
	p.open("gate", "01-01")
	p.At("2027-01-01T06:00:00Z").Await("gate", "passed")
	p.shut("gate", "01-01")
	p.open("gate", "01-02")
	p.At("2027-01-01T18:00:00Z").Await("gate 2027-01-01T18:00", "not_passed")
	p.At("2027-01-01T18:30:00Z")
	return p
}

// releaseByButton checks that load is held by gate's evening run, and releases it as the person on call would.
func (p *pipeline) releaseByButton(load string) {
	p.t.Helper()
	p.waits(load, "gate")
	p.awaitPost(load, "Held", "gate")
	p.wantJournal("")
	says(p.t, p.Do("status gate --date 2027-01-01"), 200, "Not passed")
	p.confirm(says(p.t, p.Do("why "+load), 200, "gate · 2027-01-01 18:00", "not passed").Button("Approve"))
	p.Await(load, "passed")
	p.wantJournal(load + " 01-02 01")
}

func TestNoEditReleasesAHeldRun(t *testing.T) {
	for name, edit := range gateEdits {
		t.Run(name, func(t *testing.T) {
			p := failGate(t, "")
			p.At("2027-01-02T01:00:00Z")
			p.waits("load", "gate")
			p.Reload(pipelineConfig(edit.Replace(gated)))
			p.Stop()
			p.Start()
			p.releaseByButton("load")
		})
	}
}

func TestASlotThatOpensAfterAnEditWaitsForTheOldGate(t *testing.T) {
	for name, edit := range gateEdits {
		t.Run(name, func(t *testing.T) {
			p := failGate(t, "")
			p.Stop()
			p.Configure(pipelineConfig(edit.Replace(gated)))
			p.Start().At("2027-01-02T01:00:00Z")
			p.releaseByButton("load")
		})
	}
	t.Run("rename both", func(t *testing.T) {
		p := failGate(t, "")
		p.Reload(pipelineConfig(strings.NewReplacer("gate", "door", "load", "fill").Replace(gated)))
		p.At("2027-01-02T01:00:00Z")
		p.releaseByButton("fill")
	})
}

func TestARemovedGateIsDecidedWithTheRightsOfItsProject(t *testing.T) {
	const rights = `
people: {lin: {token: lin-token-0123456789}, wang: {token: wang-token-0123456789}}
grants:
  - {who: [lin], can: [approve, reject], projects: [core]}
  - {who: [wang], can: [approve, reject], projects: [default]}
  - {who: [wang], can: [rerun], projects: [core]}
`
	config := rights + strings.Replace(gated, "GATE", "project: core, GATE", 1)
	p := startPipeline(t, "2027-01-01T17:00:00Z", config)
	p.At("2027-01-01T18:00:00Z").Await("gate", "not_passed")
	p.At("2027-01-01T18:30:00Z").Reload(pipelineConfig(gateEdits["rename"].Replace(config)))
	p.At("2027-01-02T01:00:00Z")
	newVisitor(t, p.URL, p.Token()).get("/").want(t, 200, "Needs attention", "approve gate")
	says(t, p.DoAs("wang-token-0123456789", "approve gate"), 403, "core")
	says(t, p.Do("rerun gate"), 409, "no longer in the config")
	says(t, p.DoAs("lin-token-0123456789", "reject gate"), 200, "go on waiting")
	p.waits("load", "gate")
	// No rerun can open the question again, so a rejection must not be final.
	p.confirm(says(t, p.Do("why load"), 200, "rejected by lin").Button("Approve"))
	p.Await("load", "passed")
}

func TestASlotThatARemovedGateNeverReachedStillHolds(t *testing.T) {
	const load = "\n  load: {schedule: '0 1 * * *', after: [gate], LOAD}"
	const config = "jobs:\n  gate: {schedule: '0 6 * * *', GATE}" + load
	p := startPipeline(t, "2027-01-01T00:00:00Z", config)
	p.At("2027-01-01T01:00:00Z")
	p.Reload(pipelineConfig("jobs:" + strings.Replace(load, " after: [gate],", "", 1)))
	p.awaitPost("load", "Held", "gate")
	p.waits("load", "gate")

	p.Reload(pipelineConfig(config))
	p.open("gate", "01-01")
	p.At("2027-01-01T06:00:00Z").Await("load", "passed")
}

func TestSwitchingApprovalOffDoesNotStartARunThatWaitsForIt(t *testing.T) {
	const config = "jobs:\n  load: {schedule: '0 1 * * *', approval: true, LOAD}"
	p := startPipeline(t, "2027-01-01T00:00:00Z", config)
	p.At("2027-01-01T01:00:00Z").MustDo("pause load")
	p.Reload(pipelineConfig(strings.Replace(config, " approval: true,", "", 1)))
	p.MustDo("resume load")
	p.waits("load", "approve")
	newVisitor(t, p.URL, p.Token()).get("/").want(t, 200, "Needs attention", "approve load")
	p.At("2027-01-02T01:00:00Z").Await("load 2027-01-02", "passed")
	p.MustDo("approve load")
	p.Await("load 2027-01-01", "passed")
}

func TestJobsThatWereBrieflyMissingGoOnWhereTheyWere(t *testing.T) {
	const config = `jobs:
  gate:   {schedule: "0 1 * * *", GATE}
  held:   {after: [gate], LOAD}
  due:    {schedule: "0 3 * * *", LOAD}
  paused: {schedule: "0 3 * * *", LOAD}`
	p := startPipeline(t, "2027-01-01T00:00:00Z", config)
	p.MustDo("pause paused")
	p.At("2027-01-01T02:50:00Z").Await("gate", "not_passed")
	p.Reload(pipelineConfig(""))
	p.Stop()
	p.At("2027-01-01T03:05:00Z").Start().Reload(pipelineConfig(config))
	p.Await("due", "passed")
	p.waits("paused", "paused by admin")
	p.waits("held", "gate")
	p.MustDo("approve gate")
	p.Await("held", "passed")
	p.wantJournal("due 01-01 03, held 01-01 01")
}

func TestRenamingAJobBackRepeatsNothing(t *testing.T) {
	const config = "jobs:\n  load: {schedule: '0 3 * * *', LOAD}"
	p := startPipeline(t, "2027-01-01T02:00:00Z", config)
	p.Reload(pipelineConfig(strings.Replace(config, "load", "fill", 1)))
	p.At("2027-01-01T03:00:00Z").Await("fill", "passed")
	p.Reload(pipelineConfig(config))
	p.awaitPost("1 slot missed", "load", "not in the config")
	p.MustDo("approve load --missed --yes")
	p.wantJournal("fill 01-01 03")
}

func TestAPauseFollowsARename(t *testing.T) {
	const config = "jobs:\n  load: {schedule: '0 3 * * *', LOAD}"
	p := startPipeline(t, "2027-01-01T02:00:00Z", config)
	p.MustDo("pause load")
	p.Reload(pipelineConfig(strings.Replace(config, "load", "fill", 1)))
	p.At("2027-01-01T03:00:00Z")
	p.waits("fill", "paused by admin")
	p.awaitPost("resume fill")
}

func TestAGroupCanDecideAboutARemovedGateThatItsRouteNamed(t *testing.T) {
	const config = `
people: {lin: {token: lin-token-0123456789}}
grants: [{who: [lin], can: [approve]}]
routes: [{jobs: [gate, load], to: [oncall]}]
` + gated
	p := startPipeline(t, "2027-01-01T17:00:00Z", config)
	p.At("2027-01-01T18:30:00Z").Await("gate", "not_passed")
	p.Reload(pipelineConfig(gateEdits["rename"].Replace(config)))
	p.At("2027-01-02T01:00:00Z")
	p.awaitPost("load", "Held", "Blocked by gate", "no longer in the config")

	lin := newVisitor(t, p.URL, "lin-token-0123456789")
	inRoom := lin.form("approve gate --date 2027-01-01T18:00 --attempt 1")
	inRoom.Set("room", "oncall")
	lin.post("/do", inRoom).want(t, 200)
	p.Await("load", "passed")
}

// restoreFixture puts a stored backup in place as the service's data folder.
func (p *pipeline) restoreFixture(path string) {
	p.t.Helper()
	archive, err := zip.OpenReader(path)
	if err != nil {
		p.t.Fatal(err)
	}
	defer archive.Close()
	if err := os.CopyFS(filepath.Join(p.Dir, "data"), archive); err != nil {
		p.t.Fatal(err)
	}
}

// heldFixture was written by the first release, with `-run HeldRunsOf -fixture held`.
const heldFixture = "testdata/held/format-1.zip"

const besideGated = `
  paused: {schedule: "0 1 * * *", LOAD}
  asks:   {schedule: "0 1 * * *", approval: true, LOAD}`

// writeHeldFixture leaves load held by two runs of gate, of which its reason names only the first.
func writeHeldFixture(t *testing.T) {
	p := startPipeline(t, "2027-01-01T05:00:00Z", gated+besideGated)
	p.MustDo("pause paused")
	p.At("2027-01-02T01:00:00Z")
	harness.Eventually(t, "both checks", func() bool { return len(p.Runs("state=not_passed")) == 2 })
	p.waits("load", "gate")
	p.Stop()
	path, err := filepath.Abs(heldFixture)
	if result := p.CLI("backup", path); err != nil || result.Code != 0 {
		t.Fatal(err, result.Stderr)
	}
}

func TestHeldRunsOfTheFirstReleaseSurviveAnUpgradeWithAnEdit(t *testing.T) {
	if *newFixture == "held" {
		writeHeldFixture(t)
		return
	}
	edits := map[string]*strings.Replacer{"none": strings.NewReplacer()}
	for name, edit := range gateEdits {
		edits[name] = edit
	}
	for name, edit := range edits {
		t.Run(name, func(t *testing.T) {
			p := newPipeline(t, "2027-01-02T01:30:00Z", edit.Replace(gated)+strings.Replace(besideGated, " approval: true,", "", 1))
			p.restoreFixture(heldFixture)
			p.Start()
			if name == "daily gate" {
				p.MustDo("run gate")
			}
			p.waits("paused", "paused by admin")
			p.waits("asks", "approve")
			p.MustDo("approve gate --date 2027-01-01T06:00")
			p.waits("load", "gate")
			p.wantJournal("")
			if name == "daily gate" {
				p.Await("gate 2027-01-02", "not_passed")
				p.MustDo("approve gate --date 2027-01-02")
				p.waits("load", "gate")
			}
			p.MustDo("approve gate --date 2027-01-01T18:00")
			p.Await("load", "passed")
			p.wantJournal("load 01-02 01")
		})
	}
}
