package e2e

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluicebot/sluice/e2e/fakescheduler"
	"github.com/sluicebot/sluice/e2e/harness"
)

func TestACancelledWorkflowIsStoppedThroughACrash(t *testing.T) {
	besideEachScheduler(t, "", func(t *testing.T, p *pipeline, remote *fakescheduler.Server) {
		p.At("2027-01-02T01:00:00Z")
		p.pollUntil("mart", "waiting", "is running")
		remote.Outage(true)
		p.MustDo("cancel mart")
		p.Kill()
		remote.Outage(false)
		p.Start()
		harness.Eventually(t, "the remote run to stop", func() bool { return onlyRemoteRun(t, remote, 1).State == fakescheduler.Stopped })
		if run := p.Latest("mart"); run.State != "interrupted" || run.Attempt != 1 {
			t.Errorf("got %+v", run)
		}
	})
}

func TestSlotsThatAClockAheadPassedOverRunWhenTheyCome(t *testing.T) {
	p := startPipeline(t, "2027-01-01T00:30:00Z", `
jobs:
  hourly: {schedule: "0 * * * *", monitor: {source: db, query: "select 1 where false"}}
  daily:  {schedule: "0 2 * * *", LOAD}`)
	p.At("2027-01-01T08:30:00Z").Await("hourly 2027-01-01T08:00", "passed")
	p.Await("daily", "passed")
	p.Await("hourly 2027-01-01T02:00", "interrupted")
	p.At("2027-01-01T01:30:00Z").MustDo("approve hourly --date 2027-01-01T03:00") // it reads the clock now
	says(t, p.Do("status hourly"), 200, "Next slot 2027-01-01 02:00")
	p.At("2027-01-01T02:00:00Z").AwaitAttempt("hourly 2027-01-01T02:00", 2, "passed")
	p.At("2027-01-01T03:00:00Z").MustDo("pause daily")
	if decided := p.Latest("hourly 2027-01-01T03:00"); decided.Attempt != 1 {
		t.Errorf("a slot that was decided about ran: %+v", decided)
	}
	p.wantJournal("daily 01-01 02")
}

func TestAClockSetBackDoesNotSilenceTheHeartbeat(t *testing.T) {
	p, h := newPipeline(t, "2027-01-01T08:00:00Z", ""), newHook(t)
	p.Configure(pipelineConfig("heartbeat: " + h.URL + "/alive"))
	p.Start()
	harness.Eventually(t, "a beat", func() bool { return h.count("/alive") == 1 })
	p.At("2027-01-01T00:00:00Z")
	harness.Eventually(t, "another beat", func() bool { return h.count("/alive") == 2 })
}

func TestADamagedStoreSaysSoAndCanBeRestored(t *testing.T) {
	p := startPipeline(t, "", "jobs:\n  bad: {check: {source: db, rules: [{bad_rows: 'select 1 as n'}]}}")
	p.MustDo("run bad")
	p.awaitPost("bad")
	p.Stop()
	p.CLI("backup", "saved.zip")
	whole := p.file("data/sluice.db")
	for _, damaged := range []string{whole[:9000], whole[:8192] + strings.Repeat("\x00", len(whole))} {
		p.WriteFile("data/sluice.db", damaged)
		holds(t, p.CLI("serve").Stderr, "seems damaged", "sluice restore", "!goroutine")
		holds(t, p.CLI("restore", "saved.zip").Stdout, "restored")
	}
	p.Start().Await("bad", "not_passed")
	if kept, _ := filepath.Glob(filepath.Join(p.Dir, "data", "rooms", "*", "*")); len(kept) != 1 {
		t.Errorf("the room has the files %q, want its one", kept)
	}
}

func TestAReloadThatTakesARestartSaysSo(t *testing.T) {
	p := startPipeline(t, "", "timezone: UTC")
	p.Reload(pipelineConfig("timezone: Asia/Shanghai"))
	p.awaitPost("config was refused", "timezone, which takes a restart")
}

func TestAReasonMayStandWhereTheJobIsLeftOut(t *testing.T) {
	p := startPipeline(t, "2027-01-01T00:30:00Z", "jobs:\n  watch: {schedule: '0 * * * *', monitor: {source: db, query: 'select 1 where false'}}")
	p.At("2027-01-01T03:30:00Z").Await("watch", "passed")
	says(t, p.Do("approve --missed wacth"), 404, "did you mean watch")
	says(t, p.Do("approve --missed 2027-01-01"), 400, "--date 2027-01-01")
	says(t, p.Do("approve --missed planned downtime --yes"), 404, `no job "planned"`)
	p.MustDo(says(t, p.Do("approve --missed planned downtime"), 200, "2 missed slots").Button("Confirm"))
	says(t, p.Do("history watch --date 2027-01-01T01:00"), 200, "approved by admin", "· planned downtime")
}

func TestResendingAnotherProjectsAlertNeedsTheRightThere(t *testing.T) {
	gone := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(gone.Close)
	p := newPipeline(t, "", "")
	p.Configure(withHook(`
people: {lin: {token: lin-token}}
grants: [{who: [lin], can: [resend], projects: [default]}]
jobs:
  load: {LOAD}`, gone.URL))
	p.Start().Request(p.Token(), http.MethodPost, "/api/v1/alerts", `{"key": "disk", "title": "Disk full", "project": "infra"}`)
	p.awaitPost("could not be delivered")
	says(t, p.DoAs("lin-token", "resend"), 403, "resend right")
	says(t, p.Do("resend"), 200, "1 dead letter")
}
