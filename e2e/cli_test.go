package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluicebot/sluice/e2e/harness"
)

func wantExit(t *testing.T, got harness.Result, code int, texts ...string) {
	t.Helper()
	if got.Code != code {
		t.Errorf("exit %d, want %d:\n%s%s", got.Code, code, got.Stdout, got.Stderr)
	}
	holds(t, got.Stdout+got.Stderr, texts...)
}

func TestDemoOncePlaysTheStory(t *testing.T) {
	t.Parallel()
	s := harness.New(t, "")
	for range 2 { // again in the same folder
		wantExit(t, s.CLI("demo", "--once", "--dir", "d"), 0, "25 of 5,000 rows", "3 of 5,000 rows", ".xlsx", "Rerun]", "build_mart was released",
			"dw.main.payments: late", "dw.main.page_views: healthy")
	}
	wantExit(t, s.CLI("demo", "--once", "--dir", "."), 2, "is not the demo's")
}

func TestDemoTakesTypedCommands(t *testing.T) {
	t.Parallel()
	cmd := harness.New(t, "").Command(t.Context(), "demo")
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil || inErr != nil || outErr != nil {
		t.Fatal(err, inErr, outErr)
	}
	lines := bufio.NewScanner(out)
	for _, turn := range [][2]string{{"Type a command", "why mart"}, {"It waits because of this", "approve orders_quality known gap"}, {"build_mart was released", "quit"}} {
		for !strings.Contains(lines.Text(), turn[0]) {
			if !lines.Scan() {
				t.Fatalf("it ended before %q", turn[0])
			}
		}
		fmt.Fprintln(in, turn[1])
	}
	if err := cmd.Wait(); err != nil {
		t.Error(err)
	}
}

func TestValidateReportsEveryErrorAtOnce(t *testing.T) {
	t.Parallel()
	s := harness.New(t, `timezone: Beijing
include: [more.yaml]
sources:
  dw: {url: "postgres://dq:hunter2@db/dw", pasword: x}
  in: {url: "fpt://files"}
  ok: {url: "file:in"}
chanels: {}
jobs:
  marker:
    schedule: "0 * * * *"
    owners: [nobody]
    wait_file: {source: ok, path: "${yyyymmdd}_${x}", until: "06:00"}
slack: {bot_token: "${env:SLUICE_NOT_SET}", signing_secret: abcdef}`)
	s.WriteFile("more.yaml", "jobs:\n  marker: {shell: {run: 'true'}}\n  b: {after: [markr], shell: {}}")
	wantExit(t, s.CLI("validate"), 3, "sluice.yaml:1: timezone", `sluice.yaml:4: unknown key "pasword"; did you mean "password"?`, `sluice.yaml:5: unknown kind of source "fpt"; did you mean "ftp"?`,
		`sluice.yaml:7: unknown key "chanels"`, `sluice.yaml:11: unknown person "nobody"`, "sluice.yaml:12: ${x}", "more than once a day", "sluice.yaml:13: the environment variable SLUICE_NOT_SET",
		"more.yaml:2: the job \"marker\" is already defined at sluice.yaml:9", `more.yaml:3: unknown job "markr"`, "more.yaml:3: shell needs `run`", "!hunter2")
	wantExit(t, s.CLI("validate", "-c", "none.yaml"), 3, "none.yaml: cannot read")
	wantExit(t, s.CLI("valdate"), 3, "validate")
	wantExit(t, s.CLI("version"), 0, "sluice ")
}

func TestRunNeedsNoServiceAndExitsByTheVerdict(t *testing.T) {
	p := newPipeline(t, "", `
slack: {bot_token: "${env:SLUICE_NOT_SET}"}
jobs:
  load:   {schedule: "0 1 * * *", LOAD}
  empty:  {after: [load], check: {source: db, rules: [{bad_rows: "select * from journal", name: nothing loaded}]}}
  broken: {check: {source: db, rules: [{scalar: "select nope"}]}}`)
	wantExit(t, p.CLI("run", "empty"), 0, "PASS", "nothing loaded")
	wantExit(t, p.CLI("run", "broken"), 2, "FAILED", "nope")
	wantExit(t, p.CLI("run", "emty", "--date", "soon"), 3, `did you mean "empty"`, "not a date")
	result := p.CLI("run", "load", "empty", "--bizdate", "20270101", "--json", "--out", "bad")
	var got struct{ Runs []harness.Run }
	if err := json.Unmarshal([]byte(result.Stdout), &got); err != nil || result.Code != 1 || len(got.Runs) != 2 {
		t.Fatalf("%v: %+v", err, result)
	}
	run := got.Runs[1]
	if _, err := os.Stat(filepath.Join(p.Dir, run.Rules[0].File)); err != nil || run.Slot != "2027-01-02T01:00:00Z" || run.BizDate != "2027-01-01" || run.Rules[0].Bad != 1 {
		t.Errorf("%v: %+v", err, run)
	}
	if _, err := os.Stat(filepath.Join(p.Dir, "data")); err == nil {
		t.Error("it made a store")
	}
}

func TestDo(t *testing.T) {
	p := newPipeline(t, "2027-01-01T00:00:00Z", "people: {lin: {token: lin-token}}\njobs:\n  gate: {schedule: '0 1 * * *', owners: [lin], GATE}")
	wantExit(t, p.CLI("do", "status"), 2, "sluice serve")
	p.Start()
	wantExit(t, p.CLI("do", "run", "gate", "--wait"), 1, "not passed")
	wantExit(t, p.CLI("do", "status", "gat"), 0, "[Rerun]  sluice do rerun gate --date 2027-01-01 --attempt 1")
	wantExit(t, p.CLI("do", "rerun", "gate", "--downstream", "--wait"), 3, "--yes")
	wantExit(t, p.CLI("do", "rerun gate --attempt 7"), 3, "no attempt 7")
	p.open("gate", "01-01")
	wantExit(t, p.CLI("-c", "sluice.yaml", "do", "--json", "rerun", "gate", "--date", "today", "--wait"), 0, `"attempt": 2`, `"state": "passed"`)
	if info, err := os.Stat(filepath.Join(p.Dir, "data", "admin.token")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("admin.token: %v, %v", info, err)
	}
	p.Env = []string{"SLUICE_TOKEN=lin-token"}
	wantExit(t, p.CLI("do", "-c", "none.yaml", "--server", p.URL, "approve", "gate"), 3, "You lack the approve right in the project default")
}

func TestTheAPI(t *testing.T) {
	p := startPipeline(t, "2027-01-01T00:30:00Z", `
people: {lin: {token: lin-token}}
grants: [{who: [lin], can: [status], projects: [mine]}]
jobs:
  mine:   {schedule: "0 * * * *", project: mine, GATE}
  secret: {schedule: "0 * * * *", LOAD}`)
	p.At("2027-01-01T03:00:00Z").Await("secret", "passed")
	p.Await("mine", "not_passed")
	for _, c := range []struct {
		token, method, path, body string
		status                    int
		want                      string
	}{
		{"", "GET", "/healthz", "", 200, "ok"},
		{"", "GET", "/api/v1/runs", "", 401, `"error"`},
		{"wrong-token", "POST", "/api/v1/commands", `{"text": "status"}`, 401, `"error"`},
		{"lin-token", "POST", "/api/v1/commands", `{"text": "help"}`, 200, `"buttons":[]`},
		{"lin-token", "POST", "/api/v1/commands", `status`, 400, "JSON"},
		{"lin-token", "POST", "/api/v1/commands", `{"text": "` + strings.Repeat("a", 1<<20) + `"}`, 413, "1 MB"},
		{"lin-token", "POST", "/api/v1/commands", `{"text": "rerun mine --date 2027-01-01T01:00"}`, 403, "rerun"},
		{"lin-token", "POST", "/api/v1/commands", `{"text": "status secre"}`, 404, "!secret"},
		{"lin-token", "GET", "/api/v1/runs", "", 200, "!secret"},
		{"lin-token", "GET", "/api/v1/runs?job=secret", "", 200, `{"runs":[],"next":""}`},
		{"lin-token", "GET", "/api/v1/runs?state=bad", "", 400, "not_passed"},
		{"lin-token", "GET", "/api/v1/runs?date=soon", "", 400, "not a date"},
		{"lin-token", "GET", "/api/v1/runs?cursor=!", "", 400, "cursor"},
		{"lin-token", "GET", "/api/v1/runs/" + p.Latest("secret").ID, "", 404, "!secret"},
		{"lin-token", "GET", "/api/v1/runs/" + p.Latest("mine").ID, "", 200, "mine.01-01 is absent"},
		{"lin-token", "GET", "/api/v1/runs/" + p.Latest("mine").ID + "/files/..%2f..%2fadmin.token", "", 404, "error"},
		{"lin-token", "GET", "/api/v1/backup", "", 403, "admin.token"},
		{"lin-token", "GET", "/api/v1/commands", "", 405, "GET"},
	} {
		status, body := p.Request(c.token, c.method, c.path, c.body)
		says(t, harness.Answer{Status: status, Text: c.path + " → " + string(body)}, c.status)
		holds(t, string(body), c.want)
	}
	var slots []string
	for cursor, first := "", true; first || cursor != ""; first = false {
		var page struct {
			Runs []harness.Run
			Next string
		}
		p.Get("/api/v1/runs?limit=2&date=2027-01-01&cursor="+cursor, &page)
		for _, run := range page.Runs {
			slots = append(slots, run.Slot[11:13])
		}
		cursor = page.Next
	}
	if got := strings.Join(slots, " "); got != "03 03 02 02 01 01" {
		t.Errorf("paged through %s", got)
	}
}

func TestACommandSentAgainTakesEffectOnceEvenAcrossACrash(t *testing.T) {
	p := startPipeline(t, "2027-01-01T00:00:00Z", "jobs:\n  load: {schedule: '0 1 * * *', LOAD}")
	for range 3 {
		req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, p.URL+"/api/v1/commands", strings.NewReader(`{"text": "run load"}`))
		req.Header.Set("Authorization", "Bearer "+p.Token())
		req.Header.Set("Idempotency-Key", "one")
		req.Close = true
		res, err := http.DefaultClient.Do(req)
		if err != nil || res.Body.Close() != nil || res.StatusCode != http.StatusOK {
			t.Fatal(res, err)
		}
		p.AwaitAttempt("load", 1, "passed")
		p.Kill()
		p.Start()
	}
	p.wantJournal("load 01-01 01")
	if got := p.MustDo("audit load").Text; strings.Count(got, "run load") != 1 {
		t.Errorf("got %s", got)
	}
}
