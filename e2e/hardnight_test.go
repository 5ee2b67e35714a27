package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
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
	p.WriteFile("data/sluice.db", "")
	holds(t, p.CLI("serve").Stderr, "is empty", "sluice restore")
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
	says(t, p.DoAs("lin-token", "resend"), 409, "no dead letters", "!infra")
	says(t, p.Do("resend"), 200, "1 dead letter")
}

func TestDamageUnderARunningServiceIsReportedAndReplacesNoBackup(t *testing.T) {
	p, h := newPipeline(t, "2027-01-01T00:00:00Z", ""), newHook(t)
	p.Configure(withHook("jobs:\n  load: {LOAD}", h.URL))
	p.Start().MustDo("backfill load 2026-12-01 2026-12-31 --yes")
	harness.Eventually(t, "the backfill to end", func() bool { return h.count("31 of 31") > 0 })
	p.CLI("backup", "saved.zip")
	saved := p.file("saved.zip")
	store, err := os.OpenFile(filepath.Join(p.Dir, "data", "sluice.db"), os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	if _, err := store.WriteAt(make([]byte, 1<<20), 2*int64(os.Getpagesize())); err != nil {
		t.Fatal(err)
	}
	if result := p.CLI("backup", "saved.zip"); result.Code == 0 || p.file("saved.zip") != saved {
		t.Errorf("the good backup was replaced: %+v", result)
	}
	p.CLI("do", "history", "load")
	harness.Eventually(t, "the notice", func() bool { return h.count("seems damaged") > 0 })
	p.Kill()
}

func TestAfterARestoreNoOldNumberOrRunAskedAboveRepeatsWork(t *testing.T) {
	p := startPipeline(t, "2027-01-02T00:00:00Z", "jobs:\n  gate: {schedule: '0 1 * * *', GATE}\n  load: {after: [gate], LOAD}")
	p.CLI("backup", "saved.zip")
	p.open("gate", "12-28")
	p.MustDo("run gate --date 2026-12-28")
	lost := p.Await("load", "passed")
	says(t, p.Do("backfill gate 2026-12-01 2026-12-01 --yes"), 200, "B1 ")
	says(t, p.Do("status B1"), 200, "Backfill B1", "of 1 done")
	p.Stop()
	p.CLI("restore", "saved.zip")
	p.Start().MustDo("run gate --date 2026-12-28")
	if again := p.Await("load", "interrupted"); again.ID == lost.ID {
		t.Errorf("the run number %s was given twice", again.ID)
	}
	p.wantJournal("load 12-28 01")
	says(t, p.Do("backfill load 2026-12-02 2026-12-02 --yes --ignore-upstream"), 200, "!B1 ")
	p.Await("load 2026-12-02", "passed")
}

func TestWordsThatMeantAnotherRunAreNoReason(t *testing.T) {
	p := startPipeline(t, "2027-01-02T00:00:00Z", "jobs:\n  gate: {schedule: '0 1 * * *', GATE}\n  other: {GATE}")
	p.At("2027-01-02T01:00:00Z").Await("gate", "not_passed")
	for _, words := range []string{"bizdate 2026-12-25 known gap", "date=2026-12-31", "Date: yesterday", "12-31", "日期2026-12-31", "12月31日 已知"} {
		says(t, p.Do("approve gate "+words), 400, "--bizdate")
	}
	says(t, p.Do("approve gate other"), 400, "one job at a time")
	says(t, p.Do("approve gate date column was late, other too"), 200, "approved")
}

func TestAWaitShowsNoPartOfASecretThatLooksLikeAnAddress(t *testing.T) {
	p := newPipeline(t, "", `jobs: {ready: {wait_sql: {source: db, query: "select [${env:WORD}]", attempts: 1}}}`)
	p.Env = append(p.Env, "WORD=p@ssw0rd-tail.net")
	p.Start().MustDo("run ready")
	holds(t, p.Await("ready", "failed").Reason, "[secret]", "!ssw0rd")
}
