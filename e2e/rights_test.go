package e2e

import (
	"database/sql"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sluicebot/sluice/bot/command"
	"github.com/sluicebot/sluice/e2e/harness"
)

// planted is in every name and text of the project that mei has no rights in. It cannot
// be part of a hash or a token.
const planted = "zq_"

const twoProjectsConfig = `
timezone: UTC
sources:
  dw: {url: "sqlite:dw.db"}
  zq_db: {url: "sqlite:other.db"}
channels:
  shop: {room: shop}
  shared: {webhook: "HOOK/shared"}
  zq_pager: {webhook: "HOOK/other"}
routes:
  - {projects: [shop], to: [shop, shared]}
  - {projects: [zq_project], to: [shared, zq_pager]}
people:
  mei: {token: mei-token}
  hong: {token: other-token}
  wei: {token: both-token}
grants:
  - {who: [wei], can: [all], projects: [shop, zq_project]}
  - {who: [mei], can: [all], projects: [shop]}
  - {who: [hong], can: [all], projects: [zq_project]}
watch:
  - {source: dw, schema: main, project: shop}
  - {source: zq_db, schema: main, project: zq_project, owners: [hong]}
defaults: {project: shop}
jobs:
  marker: {schedule: "0 1 * * *", sql: {source: dw, script: "select 1"}}
  orders: {after: [marker], check: {source: dw, tables: [{table: sales, rules: [{not_null: customer}]}]}}
  zq_payroll:
    project: zq_project
    owners: [hong]
    after: [marker]
    check: {source: zq_db, tables: [{table: zq_salaries, rules: [{not_null: zq_amount}]}]}
  zq_broken: {project: zq_project, after: [marker], sql: {source: zq_db, script: "select * from zq_missing"}}
  zq_gate:   {project: zq_project, after: [marker], sql: {source: zq_db, script: "select * from zq_absent"}}
  zq_export: {project: zq_project, after: [orders], reads: [dw.main.sales], sql: {source: zq_db, script: "select 1"}}
  report:    {after: [zq_payroll], due: "02:00", sql: {source: dw, script: "select 1"}}
  coupons:   {after: [zq_gate], sql: {source: dw, script: "select 1"}}
`

// twoProjects is a service on a night when checks of both projects did not pass, and the
// webhooks refused every message.
type twoProjects struct {
	*harness.Sluice
	mu       sync.Mutex
	restored bool
	arrived  string // what the webhooks took once they were restored
}

func startTwoProjects(t *testing.T) *twoProjects {
	t.Parallel()
	s := &twoProjects{}
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		switch {
		case s.restored:
			var body json.RawMessage
			_ = json.NewDecoder(r.Body).Decode(&body) // a bad body lacks what the test waits for
			s.arrived += string(body)
		case r.URL.Path == "/other":
			http.Error(w, "zq_error", http.StatusNotFound)
		default:
			http.Error(w, "gone", http.StatusNotFound)
		}
	}))
	t.Cleanup(hook.Close)
	s.Sluice = harness.New(t, strings.ReplaceAll(twoProjectsConfig, "HOOK", hook.URL))
	for file, rows := range map[string]string{
		"dw.db":    "create table sales (customer text); insert into sales values (null)",
		"other.db": "create table zq_salaries (zq_amount integer); insert into zq_salaries values (null)",
	} {
		db, err := sql.Open("sqlite", filepath.Join(s.Dir, file))
		if err == nil {
			_, err = db.Exec(rows)
			db.Close()
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	s.At("2027-01-15T00:30:00Z").Start().Advance(150 * time.Minute)
	s.Await("orders", "not_passed")
	s.Await("zq_payroll", "not_passed")
	s.Await("zq_broken", "failed")
	s.Await("zq_gate", "failed")
	harness.Eventually(t, "dead letters of both projects", func() bool {
		s.Advance(10 * time.Second)
		letters := newVisitor(t, s.URL, s.Token()).get("/audit").body
		return strings.Count(letters, ">zq_payroll<") >= 2 && strings.Contains(letters, ">orders<")
	})
	return s
}

func (s *twoProjects) asOther(t *testing.T, commands ...string) {
	t.Helper()
	for _, text := range commands {
		says(t, s.DoAs("other-token", text), http.StatusOK)
	}
}

func TestNoAnswerNamesAnotherProject(t *testing.T) {
	s := startTwoProjects(t)
	s.Request("other-token", http.MethodPost, "/api/v1/alerts", `{"key": "zq_key", "title": "zq_title", "project": "zq_project"}`)
	s.asOther(t, "approve zq_gate zq_reason", "ack zq_payroll zq_note", "mute zq_broken 1h", "pause zq_export")
	s.Await("coupons", "passed")
	s.MustDo("rerun zq_payroll --downstream --yes")
	s.MustDo("rerun --failed --project zq_project --downstream --yes")
	s.MustDo("backfill marker 2027-01-13 2027-01-14 --downstream --yes")
	s.MustDo("backfill zq_gate 2027-01-10 2027-01-10 --downstream --yes")
	s.DoAs("other-token", "rerun orders")
	s.DoAs("other-token", "rerun zq_payrol")
	s.Await("zq_payroll 2027-01-14", "not_passed")

	search := func(where, answer, typed string) {
		t.Helper()
		if typed != "" {
			answer = strings.ReplaceAll(answer, typed, "")
		}
		if at := strings.Index(answer, planted); at >= 0 {
			t.Errorf("%s shows mei the other project: …%s…", where, answer[max(at-200, 0):min(at+200, len(answer))])
		}
	}
	mei := newVisitor(t, s.URL, "mei-token")
	read := func() {
		for path, page := range mei.crawl() {
			search(path, page.body, "")
		}
		paths := []string{"/tables", "/backup"}
		for _, run := range s.Runs("") {
			paths = append(paths, "/runs/"+run.ID, "/runs/"+run.ID+"?attempt=1")
		}
		for _, path := range paths {
			_, answer := s.Request("mei-token", http.MethodGet, "/api/v1"+path, "")
			search(path, string(answer), "")
		}
		seen := 0
		for page := (struct{ Next string }{}); seen == 0 || page.Next != ""; seen++ {
			_, answer := s.Request("mei-token", http.MethodGet, "/api/v1/runs?limit=1&cursor="+page.Next, "")
			if err := json.Unmarshal(answer, &page); err != nil {
				t.Fatal(err)
			}
			cursor, _ := base64.RawURLEncoding.DecodeString(page.Next)
			search("a page of runs", string(answer)+string(cursor), "")
		}
		if _, all := s.Request("mei-token", http.MethodGet, "/api/v1/runs", ""); seen != strings.Count(string(all), `"job"`) {
			t.Errorf("%d pages of one run each, for %s", seen, all)
		}
	}
	read()

	// Counts are of her own project too. Of the backfill's runs, 8 are hers and 8 are not.
	holds(t, s.DoAs("mei-token", "status").Text, "Not delivered to shared", "1 not passed", "!failed")
	holds(t, s.DoAs("mei-token", "status B1").Text, "of 8 done")

	// What she may not look at reads exactly as what does not exist.
	for _, pair := range [][2]string{{"status zq_payroll", "status zq_unknown"}, {"resend zq_pager", "resend zq_other"}, {"health zq_salaries", "health zq_unknown"}} {
		var answers [2]string
		for i, text := range pair {
			answer := s.DoAs("mei-token", text)
			answers[i] = fmt.Sprint(answer.Status, strings.ReplaceAll(answer.Text, strings.Fields(text)[1], ""))
		}
		if answers[0] != answers[1] {
			t.Errorf("%q are answered differently: %q", pair, answers)
		}
	}

	ask := func(text, typed string) {
		t.Helper()
		search(text, fmt.Sprint(s.DoAs("mei-token", text)), typed)
	}
	for _, name := range command.Names() {
		for _, own := range []string{"", "marker", "orders", "report", "coupons", "shop", "shared", "sales", "dw.main", "B1", "B2", "payroll", "salaries"} {
			ask(name+" "+own, "")
		}
		for _, typed := range []string{"zq_payroll", "zq_payrol", "zq_project", "zq_pager", "zq_salarie", "zq_key", "zq_db.main"} {
			ask(name+" "+typed, typed)
		}
	}
	for _, text := range []string{
		"rerun marker --downstream --date today", "rerun --failed --downstream", "rerun --missed", "rerun --message M1", "ack --message M1",
		"approve --missed", "backfill marker 2027-01-01 2027-01-02 --downstream", "backfill report 2027-01-01 2027-01-02",
		"backfill report 2027-01-01 2027-01-02 --ignore-upstream", "history report --date today", "digest 7d", "audit --page 2",
		"rerun marker --downstream --date today --yes", "backfill marker 2027-01-01 2027-01-02 --downstream --yes", "cancel B3",
	} {
		ask(text, "")
	}
	for _, text := range []string{"watch off zq_db.main", "watch on zq_db.main"} {
		ask(text, "zq_db.main")
	}
	ask("rerun --source zq_db", "zq_db")
	ask("status --project zq_project", "zq_project")
	for _, text := range []string{"status", "why report", "digest", "audit", "lineage orders"} {
		inRoom := mei.form(text)
		inRoom.Set("room", "shop")
		search(text+" in the room", mei.post("/do", inRoom).want(t, http.StatusOK).body, "")
	}

	// The room reads the answer, so what the asker may see of other projects does not count.
	wei := newVisitor(t, s.URL, "both-token")
	for _, text := range []string{"status", "whoami", "why report", "audit", "status B1", "digest"} {
		inRoom := wei.form(text)
		inRoom.Set("room", "shop")
		search(text+" in the room, from someone in both projects", wei.post("/do", inRoom).want(t, http.StatusOK).body, "")
	}

	// Nor does the other project's audit log hold what mei was told of her own.
	says(t, s.DoAs("mei-token", "rerun zq_gate"), http.StatusNotFound)
	for page := "audit"; page != ""; {
		answer := s.DoAs("other-token", page)
		holds(t, answer.Text, "!marker", "!shop", "!coupons", "!report")
		page = answer.Button("Next page")
	}
}

func TestResendOnASharedChannelSendsOnlyOnesOwnLetters(t *testing.T) {
	s := startTwoProjects(t)
	s.mu.Lock()
	s.restored = true
	s.mu.Unlock()
	arrived := func(text string) (all string) {
		harness.Eventually(t, text+" to arrive", func() bool {
			s.Advance(10 * time.Second)
			s.mu.Lock()
			defer s.mu.Unlock()
			all = s.arrived
			return strings.Contains(all, text)
		})
		return all
	}
	says(t, s.DoAs("mei-token", "resend shared"), http.StatusOK, "mei is sending", "!"+planted)
	holds(t, arrived("orders"), "!zq_payroll")
	holds(t, s.DoAs("mei-token", "status").Text, "!dead letter")
	says(t, s.DoAs("mei-token", "resend shared"), http.StatusConflict, "no dead letters")
	says(t, s.DoAs("mei-token", "audit"), http.StatusOK, "resend shared → done")
	says(t, s.DoAs("mei-token", "audit orders"), http.StatusOK, "resend shared → done")
	says(t, s.DoAs("other-token", "audit"), http.StatusOK, "!resend")

	holds(t, s.DoAs("other-token", "status").Text, "Not delivered to shared", "Not delivered to zq_pager")
	s.asOther(t, "resend shared")
	arrived("zq_payroll")
}
