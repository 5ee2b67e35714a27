package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sluicebot/sluice/e2e/fakescheduler"
	"github.com/sluicebot/sluice/e2e/harness"
	"github.com/sluicebot/sluice/e2e/servers"
)

const besideNight = "2027-01-02T00:30:00Z"

func (p *pipeline) file(name string) string {
	text, _ := os.ReadFile(filepath.Join(p.Dir, name)) // one that is not there yet is empty
	return strings.TrimSpace(string(text))
}

// awaitGone waits for the end of the process whose id a script wrote to a file.
func (p *pipeline) awaitGone(pidFile string) {
	p.t.Helper()
	harness.Eventually(p.t, "the end of the script's child", func() bool {
		stat, err := os.ReadFile("/proc/" + p.file(pidFile) + "/stat")
		return err != nil || strings.Contains(string(stat), ") Z ")
	})
}

// pollUntil moves the clock from poll to poll until the job's run says this.
func (p *pipeline) pollUntil(job, state, reason string) {
	p.t.Helper()
	harness.Eventually(p.t, fmt.Sprintf("%s to be %s (%s)", job, state, reason), func() bool {
		if run := p.Latest(job); run.State == state && strings.Contains(strings.ToLower(run.Reason), reason) {
			return true
		}
		p.Advance(2 * time.Second)
		return false
	})
}

func TestShellAndHTTPAreHandedTheRunThatDidNotPass(t *testing.T) {
	bodies := make(chan []byte, 1)
	ticket := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); r.Header.Get("Authorization") == "Bearer desk-token" {
			bodies <- body
		}
	}))
	t.Cleanup(ticket.Close)
	p := newPipeline(t, besideNight, `
jobs:
  marker:
    schedule: "0 1 * * *"
    wait_file: {source: in, path: "it's $(touch spliced).done", attempts: 1}
    if_not_passed: [note, ticket]
  note:
    notify: [oncall]
    shell:
      run: |
        cat > cause.json
        echo "$SLUICE_CAUSE_REASON" > reason
        echo "token=[$DESK_TOKEN] day=${yyyymmdd} $SLUICE_BIZDATE"
        exit 4
  ticket:
    http: {url: "`+ticket.URL+`", headers: {Authorization: "Bearer ${env:DESK_TOKEN}"}}`)
	p.Env = append(p.Env, "DESK_TOKEN=desk-token")
	p.Start().At("2027-01-02T01:00:00Z")
	cause := p.Await("marker", "not_passed")
	p.Await("ticket", "passed")
	p.Await("note", "failed")
	p.awaitPost("note", "exit status 4", "token=[] day=20270101 2027-01-01")

	for _, given := range [][]byte{<-bodies, []byte(p.file("cause.json"))} {
		var run harness.Run
		if err := json.Unmarshal(given, &run); err != nil || run.ID != cause.ID || run.State != "not_passed" || run.Reason != cause.Reason {
			t.Errorf("given %s, %v", given, err)
		}
	}
	if _, err := os.Stat(filepath.Join(p.Dir, "spliced")); err == nil || p.file("reason") != cause.Reason {
		t.Errorf("the reason did not stay text: %q", p.file("reason"))
	}
}

func TestShellChildrenEndWithATimeoutACancelOrACrash(t *testing.T) {
	const script = `shell: {run: 'echo begun; sleep 600 & echo $! >> "$SLUICE_JOB.pid"; wait'}`
	p := startPipeline(t, "", fmt.Sprintf("jobs:\n  slow: {timeout: 5s, retries: 1, %s}\n  cancelled: {%[1]s}\n  crashed: {retries: 1, %[1]s}", script))
	for _, job := range []string{"slow", "cancelled", "crashed"} {
		p.MustDo("run " + job)
		harness.Eventually(t, job+" to begin", func() bool { return p.file(job+".pid") != "" })
	}
	p.MustDo("cancel cancelled")
	p.awaitGone("cancelled.pid")
	holds(t, p.Await("slow", "interrupted").Reason, "timed out")
	p.awaitGone("slow.pid")
	p.Kill()
	p.awaitGone("crashed.pid")
	p.Start()
	for _, job := range []string{"slow", "cancelled", "crashed"} {
		if run := p.Await(job, "interrupted"); run.Attempt != 1 || strings.Contains(p.file(job+".pid"), "\n") {
			t.Errorf("%s was repeated: %+v", job, run)
		}
	}
}

func TestWaitSQLHoldsAJobUntilTheBatchIsDone(t *testing.T) {
	t.Parallel()
	db := servers.Postgres(t)
	db.Do(t, "create table batch (dt date, done boolean)", "insert into batch values ('2026-12-31', true), ('2027-01-01', false)")
	p := &pipeline{t: t, Sluice: harness.New(t, `
timezone: UTC
sources: {dw: {url: "`+db.URL+`"}}
jobs:
  batch: {schedule: "0 1 * * *", wait_sql: {source: dw, query: "select done from batch where dt = '${yyyy-mm-dd}'", every: 10s, until: "06:00"}}
  load:  {after: [batch], shell: {run: "echo ${yyyymmdd} >> loaded"}}`)}
	p.At(besideNight).Start().At("2027-01-02T01:00:00Z")
	p.waits("batch", "0, false or NULL")
	p.waits("load", "batch")
	db.Do(t, "update batch set done = true")
	p.pollUntil("load", "passed", "")

	p.At("2027-01-03T06:00:00Z")
	holds(t, p.Await("batch", "not_passed").Reason, "no row", "until 2027-01-03 06:00")
	if got := p.file("loaded"); got != "20270101" {
		t.Errorf("loaded %q", got)
	}
}

func besideEachScheduler(t *testing.T, keys string, test func(*testing.T, *pipeline, *fakescheduler.Server)) {
	t.Parallel()
	for name, start := range fakescheduler.Versions {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			remote := start(t)
			p := &pipeline{t: t, Sluice: harness.New(t, fmt.Sprintf(`
timezone: UTC
sources: {remote: %s}
channels: {oncall: {room: oncall}}
routes: [{to: [oncall]}]
jobs:
  mart:   {schedule: "0 1 * * *", trigger: {source: remote, %s, %s}}
  report: {after: [mart], shell: {run: "echo ${yyyymmdd} >> reported"}}`, remote.Source, remote.Workflow, keys))}
			p.At(besideNight).Start()
			test(t, p, remote)
			holds(t, p.Log(), "!"+fakescheduler.Secret)
		})
	}
}

func onlyRemoteRun(t *testing.T, remote *fakescheduler.Server, rounds int) fakescheduler.Run {
	t.Helper()
	runs := remote.Runs()
	if len(runs) != 1 || runs[0].Rounds != rounds {
		t.Fatalf("the scheduler has %+v, want one run in round %d", runs, rounds)
	}
	return runs[0]
}

// killAtNextCall does something that makes Sluice call the scheduler, kills it while the
// call is unanswered, and starts it again.
func killAtNextCall(p *pipeline, remote *fakescheduler.Server, delivered bool, cause func()) {
	called, killed := make(chan struct{}), make(chan struct{})
	remote.Intercept(func(deliver func()) {
		if delivered {
			deliver()
		}
		close(called)
		<-killed
	})
	defer close(killed)
	cause()
	select {
	case <-called:
	case <-time.After(harness.Patience):
		p.t.Fatal("the scheduler was never called")
	}
	p.Kill()
	p.Start()
}

func TestSIGKILLAroundAStartNeverStartsAWorkflowTwice(t *testing.T) {
	t.Run("the scheduler got it", func(t *testing.T) {
		besideEachScheduler(t, `params: {day: "${yyyymmdd}"}`, func(t *testing.T, p *pipeline, remote *fakescheduler.Server) {
			killAtNextCall(p, remote, true, func() { p.At("2027-01-02T01:00:00Z") })
			p.pollUntil("mart", "waiting", "is running")
			remote.Finish(onlyRemoteRun(t, remote, 1).ID, "load_orders")
			p.pollUntil("mart", "failed", "")
			p.awaitPost("mart", "failed tasks: load_orders")

			killAtNextCall(p, remote, true, func() { p.MustDo("rerun mart") })
			p.pollUntil("mart", "waiting", "is running")
			remote.Finish(onlyRemoteRun(t, remote, 2).ID)
			p.pollUntil("report", "passed", "")
			// DolphinScheduler gets the slot as it is written, whatever the zone of its machine.
			if run := onlyRemoteRun(t, remote, 2); run.Params["day"] != "20270101" || run.Date.Format(time.DateTime) != "2027-01-02 01:00:00" {
				t.Errorf("started %+v", run)
			}
		})
	})
	t.Run("the scheduler did not", func(t *testing.T) {
		besideEachScheduler(t, "", func(t *testing.T, p *pipeline, remote *fakescheduler.Server) {
			killAtNextCall(p, remote, false, func() { p.At("2027-01-02T01:00:00Z") })
			// Airflow takes a run's name once, so there it is safe to ask again.
			if strings.Contains(remote.Source, "dolphinscheduler") {
				if p.pollUntil("mart", "interrupted", "may have been lost"); len(remote.Runs()) > 0 {
					t.Fatal("it was started on a guess")
				}
				p.MustDo("rerun mart")
			}
			p.pollUntil("mart", "waiting", "is running")
			p.MustDo("cancel mart")
			harness.Eventually(t, "the remote run to stop", func() bool { return onlyRemoteRun(t, remote, 1).State == fakescheduler.Stopped })
		})
	})
}

func TestFollowGivesAnotherSchedulersRunARerunButton(t *testing.T) {
	besideEachScheduler(t, "follow: true", func(t *testing.T, p *pipeline, remote *fakescheduler.Server) {
		p.At("2027-01-02T01:00:00Z")
		p.waits("mart", "has not started")
		id := remote.Add(fakescheduler.Run{Date: p.Now(), Scheduled: true})
		remote.Finish(id, "load_orders")
		p.pollUntil("mart", "failed", "load_orders")
		p.waits("report", "mart")

		p.MustDo(p.MustDo("status mart").Button("Rerun"))
		p.pollUntil("mart", "waiting", "is running")
		remote.Finish(id)
		p.pollUntil("report", "passed", "")
		onlyRemoteRun(t, remote, 2)
	})
}

func TestGateInsideAnotherSchedulerSurvivesARestart(t *testing.T) {
	p := startPipeline(t, "2027-01-02T03:00:00Z", "jobs:\n  gate: {schedule: '0 1 * * *', wait_file: {source: in, path: 'gate.$[MM-dd]', attempts: 2, every: 1h}}")
	// As a worker has it: no config, only an address and a token.
	p.Env = append(p.Env, "SLUICE_TOKEN="+p.Token())
	task := func(bizdate, wait string) func() harness.Result {
		return p.Background("do", "run", "gate", "--bizdate", bizdate, wait, "--server", p.URL, "-c", "nowhere.yaml")
	}
	verdict, released := task("20270101", "--wait"), task("20261231", "--wait=released")
	p.waits("gate 2027-01-02", "absent")
	p.waits("gate 2027-01-01", "absent")
	p.Kill()
	p.Start().Advance(time.Hour)
	if result := verdict(); result.Code != 1 {
		t.Errorf("--wait: %+v", result)
	}

	p.Await("gate 2027-01-01", "not_passed")
	p.Stop()
	p.open("gate", "01-01")
	p.Start().MustDo("rerun gate --date 2027-01-01")
	if result := released(); result.Code != 0 || p.Latest("gate 2027-01-01").Attempt != 2 || p.Latest("gate 2027-01-02").Attempt != 1 {
		t.Errorf("--wait=released: %+v, with the runs %+v", result, p.Runs("job=gate"))
	}

	released = task("20270101", "--wait=released")
	p.AwaitAttempt("gate 2027-01-02", 2, "waiting")
	p.MustDo("approve gate --date 2027-01-02 the partner confirmed it")
	if result := released(); result.Code != 0 {
		t.Errorf("--wait=released after approve: %+v", result)
	}
}
