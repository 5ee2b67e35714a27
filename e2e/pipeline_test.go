package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/sluicebot/sluice/e2e/harness"
)

func TestDependenciesAcrossPeriodsAreMatchedOnSlots(t *testing.T) {
	p := startPipeline(t, "2027-01-30T23:30:00Z", `
jobs:
  hourly:  {schedule: "0 */12 * * *", GATE}
  daily:   {schedule: "0 1 * * *", after: [hourly], LOAD}
  weekly:  {schedule: "0 2 * * 1", after: [daily], LOAD}
  monthly: {schedule: "0 3 1 * *", after: [daily], LOAD}
  lagging: {schedule: "0 4 * * *", after: [{job: daily, offset: -1d}], LOAD}`)
	p.open("hourly", "01-31")
	p.At("2027-01-31T05:00:00Z")
	p.Await("daily", "passed") // the slots from before hourly was in the config count as met
	p.Await("lagging", "passed")

	p.At("2027-02-01T05:00:00Z") // a Monday, and the first
	p.Await("hourly 2027-02-01T00:00", "not_passed")
	p.Await("lagging 2027-02-01", "passed")
	p.waits("daily", "hourly of 2027-02-01T00:00")
	p.waits("weekly", "daily of 2027-02-01")
	p.waits("monthly", "daily of 2027-02-01")

	// A later slot that passes, however recently, does not stand in for it.
	p.open("hourly", "02-01")
	p.At("2027-02-01T12:00:00Z").Await("hourly 2027-02-01T12:00", "passed")
	p.waits("daily", "hourly of 2027-02-01T00:00")
	p.MustDo("rerun hourly")
	p.Await("weekly", "passed")
	p.Await("monthly", "passed")
	if got := p.posts("daily ·"); len(got) > 0 {
		t.Errorf("a run that only waited alerted: %s", got)
	}
}

func TestAJobThatDependsOnItselfKeepsItsOrder(t *testing.T) {
	p := startPipeline(t, "2027-01-01T00:00:00Z", `
jobs:
  balance: {schedule: "0 1 * * *", after: [{job: balance, offset: -1d}], GATE}`)
	p.open("balance", "01-02")
	p.At("2027-01-02T02:00:00Z").Await("balance 2027-01-01", "not_passed")
	p.waits("balance", "balance of 2027-01-01")
	p.MustDo("approve balance")
	p.Await("balance 2027-01-02", "passed")
}

func TestAnUpstreamSlotOfTodayFromBeforeTheConfigBlocksARunThatIsAskedFor(t *testing.T) {
	p := startPipeline(t, "2027-01-01T10:00:00Z", `
jobs:
  early: {schedule: "0 1 * * *", LOAD}
  late:  {schedule: "0 12 * * *", after: [early], LOAD}`)
	p.MustDo("run late")
	p.waits("late", "early of 2027-01-01")
	button := says(t, p.Do("why late"), 200, "early", "no run").Button("Run it")
	p.confirm(button)
	p.Await("late", "passed")
	says(t, p.Do(button), 409, "stale")
	p.wantJournal("early 01-01 01, late 01-01 12")
}

func TestACycleIsAConfigErrorThatPrintsIt(t *testing.T) {
	p := newPipeline(t, "", "jobs:\n  a: {after: [c], LOAD}\n  b: {after: [a], LOAD}\n  c: {after: [b], LOAD}")
	if got := p.CLI("validate"); got.Code != 3 || !strings.Contains(got.Stderr, "sluice.yaml:7: these jobs wait for each other: a → c → b → a") {
		t.Errorf("got %+v", got)
	}
}

func TestHandlersStartForTheSameSlot(t *testing.T) {
	p := startPipeline(t, "2027-01-01T00:00:00Z", `
jobs:
  bad:     {schedule: "0 1 * * *", if_not_passed: [quarantine], if_failed: [page], GATE}
  bad_too: {schedule: "0 1 * * *", if_not_passed: [quarantine], GATE}
  broken:  {schedule: "0 2 * * *", if_not_passed: [quarantine], if_failed: [page], sql: {source: db, script: "select * from nowhere"}}
  quarantine: {LOAD}
  page:       {LOAD}`)
	p.At("2027-01-01T01:00:00Z").AwaitAttempt("quarantine", 2, "passed") // once for each cause
	p.At("2027-01-01T02:00:00Z").Await("page", "passed")
	p.wantJournal("quarantine 01-01 01, quarantine 01-01 01, page 01-01 02")
}

func TestWhyWalksToTheRootAndOffersItsButtons(t *testing.T) {
	p := startPipeline(t, "2027-01-01T00:00:00Z", `
jobs:
  slow:   {schedule: "0 1 * * *", HANG}
  source: {schedule: "0 1 * * *", GATE}
  middle: {after: [source], LOAD}
  mart:   {after: [slow, middle], LOAD}`)
	p.At("2027-01-01T01:00:00Z").Await("source", "not_passed")
	why := says(t, p.Do("why mart"), 200, "source · 2027-01-01 01:00 (bizdate 2026-12-31): not passed", "↳ middle", "also waits for: 1")
	says(t, p.Do("approve mart"), 409, "why mart")
	p.confirm(why.Button("Approve"))
	p.Await("middle", "passed")

	// Approving a wait ends it as if the file had come.
	p.waits("slow", "")
	p.confirm(says(t, p.Do("why mart"), 200, "slow").Button("Approve"))
	p.Await("mart", "passed")
	if run := p.Latest("source"); run.State != "not_passed" || run.ApprovedBy != "admin" {
		t.Errorf("the verdict must stay, with who approved: %+v", run)
	}
}

func TestRejectClosesTheQuestionAndARerunWithdrawsAnApproval(t *testing.T) {
	p := startPipeline(t, "2027-01-01T00:00:00Z", "jobs:\n  gate: {schedule: '0 1 * * *', GATE}\n  mart: {schedule: '0 5 * * *', after: [gate], LOAD}")
	p.At("2027-01-01T01:00:00Z").Await("gate", "not_passed")
	p.MustDo("reject gate the partner resends tomorrow")
	says(t, p.Do("approve gate"), 409, "already rejected")
	p.MustDo("rerun gate")
	p.AwaitAttempt("gate", 2, "not_passed")
	p.MustDo("approve gate")
	p.MustDo("rerun gate")
	p.AwaitAttempt("gate", 3, "not_passed")
	p.At("2027-01-01T05:00:00Z")
	p.waits("mart", "gate")
	says(t, p.Do("history gate --date today"), 200, "attempt 3", "approved by admin", "rejected by admin", "the partner resends tomorrow")
}

func TestPausedSlotsWaitAndThenRunOldestFirst(t *testing.T) {
	p := startPipeline(t, "2027-01-01T00:30:00Z", "jobs:\n  load: {schedule: '0 * * * *', LOAD}")
	p.MustDo("pause load")
	p.Kill()
	p.Start().At("2027-01-01T03:00:00Z")
	p.waits("load", "paused by admin")
	says(t, p.Do("resume load"), 200, "3 runs")
	p.Await("load", "passed")
	p.wantJournal("load 01-01 01, load 01-01 02, load 01-01 03")
	says(t, p.Do("history load"), 200, "2027-01-01 03:00 (bizdate 2026-12-31): passed", "2027-01-01 01:00")
}

func TestAnApprovalJobWaitsForAPersonEachTime(t *testing.T) {
	p := startPipeline(t, "2027-01-01T00:00:00Z", "jobs:\n  pay: {schedule: '0 1 * * *', approval: true, LOAD}\n  after: {after: [pay], LOAD}")
	p.At("2027-01-01T01:00:00Z")
	p.awaitPost("pay ·")
	p.MustDo("run pay")
	p.waits("pay", "approve")
	p.MustDo("approve pay")
	p.Await("after", "passed")
	if run := p.Latest("pay"); run.ApprovedBy != "" {
		t.Errorf("letting it start released it: %+v", run)
	}
	p.MustDo("rerun pay")
	p.waits("pay", "approve")
	p.MustDo("reject pay")
	p.Await("pay", "interrupted")
	p.wantJournal("pay 01-01 01, after 01-01 01")
}

func TestPriorityOrdersOneSourcesWork(t *testing.T) {
	p := newPipeline(t, "2027-01-01T00:00:00Z", "")
	p.Configure(strings.Replace(pipelineConfig(`
defaults: {schedule: "0 1 * * *"}
jobs:
  a: {priority: low, LOAD}
  b: {LOAD}
  c: {priority: 5, LOAD}`), "'sqlite:db'", "'sqlite:db', max_queries: 1", 1))
	p.Start().At("2027-01-01T01:00:00Z").Await("a", "passed")
	p.wantJournal("c 01-01 01, b 01-01 01, a 01-01 01")
}

func TestRetriesAreSilentUntilTheLast(t *testing.T) {
	p := startPipeline(t, "2027-01-01T00:00:00Z", `
defaults: {schedule: "0 1 * * *", retries: 2, retry_delay: 10m}
jobs:
  mends: {sql: {source: db, script: "select * from later"}}
  never: {sql: {source: db, script: "select * from nowhere"}}
  bad:   {GATE}`)
	p.At("2027-01-01T01:00:00Z")
	p.waits("mends", "retry 1 of 2 starts at 01:10")
	p.waits("never", "retry 1")
	p.exec("create table later (n)")
	p.At("2027-01-01T01:10:00Z").AwaitAttempt("mends", 2, "passed")
	p.waits("never", "retry 2")
	p.At("2027-01-01T01:20:00Z").AwaitAttempt("never", 3, "failed")
	p.awaitPost("never ·", "nowhere")
	p.AwaitAttempt("bad", 1, "not_passed")
	if got := len(p.posts("never ·")) + len(p.posts("mends ·")); got != 1 {
		t.Errorf("got %d posts about the retried jobs, want 1", got)
	}
}

func TestTimeoutAndCancel(t *testing.T) {
	const endless = `sql: {source: db, script: "with recursive n(i) as (select 1 union all select i + 1 from n) select count(*) from n"}`
	p := startPipeline(t, "2027-01-01T00:00:00Z", "jobs:\n  wait: {timeout: 2h, HANG}\n  write: {timeout: 200ms, retries: 3, "+endless+"}\n  long: {"+endless+"}")
	p.MustDo("run wait")
	p.MustDo("run write")
	holds(t, p.AwaitAttempt("write", 1, "interrupted").Reason, "timed out", "unknown")
	p.Advance(2 * time.Hour)
	holds(t, p.Await("wait", "interrupted").Reason, "timed out after 2h")
	p.MustDo("run long")
	p.Await("long", "running")
	says(t, p.Do("rerun long"), 409, "has not finished")
	p.MustDo("cancel long")
	holds(t, p.Await("long", "interrupted").Reason, "cancelled by admin")
	p.MustDo("rerun long")
	p.AwaitAttempt("long", 2, "running") // so the first did stop: a job takes one step at a time

	p.Kill()
	holds(t, p.Start().AwaitAttempt("long", 2, "interrupted").Reason, "unknown")
	p.awaitPost("long ·", "unknown")
}

func TestDueAndADayOfWaitingEachAlertOnceWithTheRootBlocker(t *testing.T) {
	p := startPipeline(t, "2027-01-03T00:00:00Z", `
jobs:
  source: {schedule: "0 1 * * 0", GATE}
  middle: {after: [source], LOAD}
  mart:   {after: [middle], due: "07:00", LOAD}
  prompt: {schedule: "0 1 * * 0", due: "07:00", LOAD}`)
	p.At("2027-01-03T01:00:00Z").Await("source", "not_passed")
	p.Await("prompt", "passed")
	p.At("2027-01-03T07:00:00Z")
	p.awaitPost("mart", "source")
	p.Stop()
	p.Start().At("2027-01-03T08:00:00Z")
	p.At("2027-01-04T01:00:00Z")
	p.awaitPost("middle 2027-01-03: waiting", "Blocked by source")
	if got := p.posts("mart", "Blocked by"); len(got) > 2 || len(p.posts("prompt")) > 0 {
		t.Errorf("want one alert for being due and one for the day, got %s", got)
	}
}

func TestManyWaitsHoldNoWorker(t *testing.T) {
	var each []string
	for i := range 300 {
		each = append(each, fmt.Sprintf("{n: %d}", i))
	}
	p := startPipeline(t, "2027-01-01T00:00:00Z", `
jobs:
  wait: {schedule: "0 1 * * *", for_each: [`+strings.Join(each, ", ")+`], HANG}
  gate: {GATE}`)
	p.At("2027-01-01T01:00:00Z").MustDo("run gate")
	p.Await("gate", "not_passed")
	harness.Eventually(t, "all to wait", func() bool { return len(p.Runs("state=waiting")) == 300 })
	next := says(t, p.Do("status"), http.StatusOK, "1 not passed", "Page 1 of 16").Button("Next page")
	says(t, p.Do(next), http.StatusOK, "Page 2 of 16", "!gate 2027")
}

func TestRunMeansTodaysSlotAndCreatesItsFollowers(t *testing.T) {
	p := startPipeline(t, "2027-01-02T00:10:00Z", `
jobs:
  load:   {schedule: "0 1 * * *", LOAD}
  mart:   {after: [load], LOAD}
  weekly: {schedule: "0 1 * * 1", LOAD}
  adhoc:  {LOAD}
  then:   {after: [adhoc], LOAD}`)
	says(t, p.Do("run load --date tomorrow"), 409, "later day")
	says(t, p.Do("run weekly"), 409, "no slot", "2026-12-28")
	says(t, p.Do("run load"), 200, "2027-01-02 01:00 (bizdate 2027-01-01)")
	p.Await("mart", "passed")
	p.At("2027-01-02T01:00:00Z").MustDo("run adhoc")
	p.Await("then", "passed")
	p.MustDo("run load --bizdate 2026-12-30")
	p.Await("mart 2026-12-31", "passed")
	p.wantJournal("load 01-02 01, mart 01-02 01, adhoc 01-02 01, then 01-02 01, load 12-31 01, mart 12-31 01")
}
