package e2e

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/sluicebot/sluice/e2e/fakescheduler"
	"github.com/sluicebot/sluice/e2e/harness"
)

func TestALateTapOnTheStartQuestionDecidesNothingAboutTheVerdict(t *testing.T) {
	p := startPipeline(t, "2027-01-01T00:00:00Z", "jobs:\n  pay: {schedule: '0 1 * * *', approval: true, GATE}\n  below: {after: [pay], LOAD}")
	p.At("2027-01-01T01:00:00Z")
	p.waits("pay", "approve")
	question := p.MustDo("status pay")
	p.MustDo(question.Button("Approve"))
	p.Await("pay", "not_passed")
	for _, label := range []string{"Approve", "Reject"} {
		says(t, p.Do(question.Button(label)), 409, "already approved its start")
	}
	p.waits("below", "pay")

	p.MustDo(p.MustDo("status pay").Button("Approve"))
	p.Await("below", "passed")

	// When it asks which run is meant, each choice is as strictly bound.
	p.MustDo("rerun pay")
	p.At("2027-01-02T01:00:00Z")
	p.waits("pay 2027-01-02", "approve")
	choice := says(t, p.Do("approve pay"), 409, "Which one?").Button("2027-01-02")
	p.MustDo(choice)
	p.Await("pay 2027-01-02", "not_passed")
	says(t, p.Do(choice), 409, "already approved its start")
}

func TestAnApprovalJobAsksAgainWhenItsUpstreamIsRerun(t *testing.T) {
	p := startPipeline(t, "2027-01-01T00:00:00Z", "jobs:\n  check: {schedule: '0 1 * * *', HANG}\n  pay: {after: [check], approval: true, LOAD}")
	p.open("check", "01-01")
	p.At("2027-01-01T01:00:00Z")
	p.awaitPost("pay ·", "approve its start")
	question := p.MustDo("status pay")

	p.shut("check", "01-01")
	p.MustDo("rerun check --downstream --yes")
	p.waits("pay", "check")
	says(t, p.Do(question.Button("Approve")), 409, "does not wait for approval")
	says(t, p.Do("approve pay"), 409, "upstream")

	asked := len(p.posts("pay ·", "approve its start"))
	p.waits("check", "absent")
	p.MustDo("approve check")
	harness.Eventually(t, "the question again", func() bool { return len(p.posts("pay ·", "approve its start")) > asked })
	p.wantJournal("")
}

func TestABackfillThatWaitsForMissingRunsCanIgnoreThem(t *testing.T) {
	p := startPipeline(t, "2027-01-10T12:00:00Z", `
jobs:
  marker: {schedule: "0 1 * * *", GATE}
  load:   {after: [marker], LOAD}`)
	says(t, p.Do("backfill load 2027-01-02 2027-01-03 --yes"), 200, "add --ignore-upstream")
	says(t, p.Do("backfill load 2027-01-02 2027-01-03 --ignore-upstream --yes"), 200, "B2", "2 runs")
	p.Await("load 2027-01-03", "passed")
	p.wantJournal("load 01-02 01, load 01-03 01")
}

func TestCancellingABackfillNeedsTheRightOnAllThatItStops(t *testing.T) {
	p := startPipeline(t, "2027-01-10T12:00:00Z", `
people: {lin: {token: lin-token}, wu: {token: wu-token}}
grants: [{who: [wu], can: [audit], projects: [bank]}]
jobs:
  load:   {schedule: "0 1 * * *", owners: [lin], LOAD}
  ledger: {after: [load], project: bank, HANG}`)
	p.MustDo("backfill load 2027-01-02 2027-01-03 --downstream --yes")
	p.waits("ledger 2027-01-03", "absent")
	says(t, p.DoAs("lin-token", "cancel B1"), 403, "cancel right", "!ledger", "!bank")
	says(t, p.Do("cancel B1"), 200, "2 runs stopped")
	says(t, p.DoAs("wu-token", "audit"), 200, "cancel B1 → done", "cancel B1 → refused", "!load")

	// Nobody judged the runs that it stopped, so they can still be released.
	says(t, p.Do("approve ledger --date 2027-01-03"), 200, "admin approved ledger")
}

func TestWhyFindsTheSlotThatHoldsTheTurnEvenAfterARestart(t *testing.T) {
	p := startPipeline(t, "2027-01-01T00:30:00Z", `
jobs:
  load: {schedule: "0 * * * *", retries: 1, retry_delay: 5h, sql: {source: db, script: "insert into nowhere values (1)"}}`)
	p.At("2027-01-01T01:00:00Z")
	p.waits("load", "retry 1")
	p.At("2027-01-01T03:00:00Z")
	p.waits("load 2027-01-01T03:00", "its turn")
	p.Stop()
	p.Start()
	why := says(t, p.Do("why load"), 200, "01:00 (bizdate 2026-12-31): waiting (attempt 2) · retry 1 of 1", "↳ load · 2027-01-01 02:00")
	p.MustDo(why.Button("Cancel"))
	p.waits("load 2027-01-01T02:00", "retry 1")
}

func TestASlotThatWasRunEarlyIsNotTheNext(t *testing.T) {
	p := startPipeline(t, "2027-01-01T00:30:00Z", "jobs:\n  load: {schedule: '0 9 * * *', LOAD}")
	p.MustDo("run load")
	says(t, p.Do("status load"), 200, "Next slot 2027-01-02 09:00")
}

func TestAHiddenJobStaysUnnamedOnceItIsNoLongerUpstream(t *testing.T) {
	const config = `
people: {lin: {token: lin-token}}
jobs:
  merger: {schedule: "0 1 * * *", project: board, GATE}
  load:   {schedule: "0 1 * * *", owners: [lin], `
	p := startPipeline(t, "2027-01-01T00:30:00Z", config+"after: [merger], LOAD}")
	p.At("2027-01-01T01:00:00Z")
	p.waits("load", "merger")
	p.Reload(pipelineConfig(config + "LOAD}"))
	says(t, p.DoAs("lin-token", "why load"), 200, "a job that you may not view", "!merger")
	p.Await("merger", "not_passed")
	p.MustDo("approve merger")
	run := p.Await("load", "passed")
	_, body := p.Request("lin-token", "GET", "/api/v1/runs/"+run.ID, "")
	holds(t, string(body), "waiting for an upstream job of 2027-01-01", "!merger")
}

func TestRetentionSparesWhatAJobsNextSlotWillNeed(t *testing.T) {
	p := startPipeline(t, "2027-01-01T00:00:00Z", `
retention: {runs: 10d, details: 2d}
jobs:
  alone:   {schedule: "0 1 5 * *", LOAD}
  part:    {schedule: "0 1 1,5,15 * *", LOAD}
  monthly: {schedule: "0 2 1 * *", after: [part], LOAD}`)
	p.At("2027-01-05T01:00:00Z")
	p.Await("alone", "passed")
	p.Await("part 2027-01-05", "passed")
	p.At("2027-01-15T01:00:00Z")
	p.Await("part 2027-01-15", "passed")
	p.At("2027-01-17T00:00:00Z")
	harness.Eventually(t, "a run that nothing needs to go", func() bool {
		p.Advance(10 * time.Minute)
		return p.Latest("alone").ID == ""
	})
	p.At("2027-02-01T02:00:00Z")
	p.Await("monthly 2027-02-01", "passed")
}

func TestAWorkflowThatTimedOutInADowntimeIsStoppedAndTheJobGoesOn(t *testing.T) {
	t.Parallel()
	remote := fakescheduler.Versions[slices.Min(slices.Collect(maps.Keys(fakescheduler.Versions)))](t)
	p := &pipeline{t: t, Sluice: harness.New(t, fmt.Sprintf(`
timezone: UTC
sources: {remote: %s}
jobs:
  mart: {schedule: "0 1 * * *", timeout: 1h, trigger: {source: remote, %s}}`, remote.Source, remote.Workflow))}
	p.At(besideNight).Start()
	p.At("2027-01-02T01:00:00Z")
	p.pollUntil("mart", "waiting", "is running")
	p.Stop()
	p.At("2027-01-02T03:00:00Z").Start()
	p.Await("mart", "interrupted")
	harness.Eventually(t, "the remote run to stop", func() bool { return onlyRemoteRun(t, remote, 1).State == fakescheduler.Stopped })
	p.At("2027-01-03T01:00:00Z")
	p.pollUntil("mart 2027-01-03", "waiting", "is running")
}

func TestARunOfARemovedJobCanStillBeCancelled(t *testing.T) {
	const rest = `
people: {lin: {token: lin-token}}
grants: [{who: [lin], can: [status]}]
jobs:
  other: {LOAD}
`
	p := startPipeline(t, "2027-01-01T00:30:00Z", rest+"  gone: {HANG}")
	p.MustDo("run gone")
	p.waits("gone", "absent")
	p.Reload(pipelineConfig(rest))
	says(t, p.DoAs("lin-token", "status"), 200, "gone 2027-01-01T00:30: waiting")
	says(t, p.DoAs("lin-token", "cancel gone"), 403, "cancel right")
	says(t, p.Do("cancel gone --date yesterday"), 409, "gone has no run under way")
	says(t, p.Do("cancel gone"), 200, "cancelled 1 run")
	p.Await("gone", "interrupted")
	says(t, p.Do("cancel gone"), 409, "no longer in the config")
}

func TestAClockSetBackDelaysNoPoll(t *testing.T) {
	p := startPipeline(t, "2027-01-01T05:00:00Z", "jobs:\n  marker: {HANG}")
	p.MustDo("run marker")
	p.waits("marker", "absent")
	p.At("2027-01-01T02:00:00Z")
	p.MustDo("pause marker") // it reads the clock now, and the attempt goes on
	p.open("marker", "01-01")
	p.At("2027-01-01T02:01:00Z")
	p.Await("marker", "passed")
}
