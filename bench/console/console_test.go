//go:build bench

// Package console measures the console's pages through the built binary:
//
//	go test -tags bench ./bench/console -bench . -benchtime 1x -timeout 30m
package console

import (
	"database/sql"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluicebot/sluice/bench/large"
	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/e2e/harness"
	"github.com/sluicebot/sluice/e2e/servers"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/storage"
)

func TestMain(m *testing.M) { servers.Main(m) }

const (
	watchedTables = 2000
	auditEntries  = 100_000
	fanOut        = 900
	brokenRules   = 100
)

// addHardCases gives each page the most that it has to cut: a watched schema, and a check
// with many broken rules on a wide table, for which many jobs wait.
func addHardCases(b *testing.B, s *harness.Sluice) {
	var script, config strings.Builder
	script.WriteString("begin; create table wide as with recursive n(i) as (select 1 union all select i + 1 from n where i < 40) select i as id")
	config.WriteString("defaults: {project: p007}\njobs:\n  hub:\n    check: {source: dw, tables: [{table: wide, rules: [")
	for i := range brokenRules {
		fmt.Fprintf(&script, ", 'some text of the column %d' as c%[1]d", i)
		fmt.Fprintf(&config, "{length: c%d, max: 3}, ", i)
	}
	script.WriteString(" from n;")
	config.WriteString("]}]}\n")
	for i := range watchedTables {
		fmt.Fprintf(&script, "create table t%d (id integer);", i)
	}
	for i := range fanOut {
		fmt.Fprintf(&config, "  below_%d: {after: [hub], sql: {source: dw, script: select 1}}\n", i)
	}
	s.WriteFile("jobs/hard.yaml", config.String())
	db, err := sql.Open("sqlite", filepath.Join(s.Dir, "dw.db"))
	if err != nil {
		b.Fatal(err)
	}
	defer db.Close()
	if _, err := db.Exec(script.String() + "commit"); err != nil {
		b.Fatal(err)
	}
}

func addRecords(b *testing.B, dir string) {
	store, err := storage.Open(dir, time.UTC)
	if err != nil {
		b.Fatal(err)
	}
	defer store.Close()
	var change jobs.Change
	for i := range auditEntries {
		job := large.JobName(i % 15_000)
		change.Audit = append(change.Audit, jobs.AuditEntry{
			At: time.Now(), Who: "lin", Platform: chat.Slack, Command: "rerun " + job, Job: job, Project: fmt.Sprintf("p%03d", i%15_000/5%380),
			Result: locale.New("cmd_action:rerun_done", "who", "lin", "run", job, "attempt", 2),
		})
	}
	err = store.Commit([]jobs.Change{change})
	for i := 0; i < 100 && err == nil; i++ {
		long := chat.Message{Title: "many alerts", Items: slices.Repeat([]string{strings.Repeat("a long line ", 10)}, 100)}
		err = store.AddLine(chat.Line{Room: "oncall", Key: fmt.Sprint(i), At: time.Now(), Message: long})
	}
	if err != nil {
		b.Fatal(err)
	}
}

const requests = 21

// measure returns the median time in which a page arrives whole, and its size in bytes.
func measure(b *testing.B, client *http.Client, address string) (time.Duration, int) {
	times, size := make([]time.Duration, requests), 0
	for i := range times {
		start := time.Now()
		res, err := client.Get(address)
		if err != nil {
			b.Fatal(err)
		}
		body, err := io.ReadAll(res.Body)
		res.Body.Close()
		if times[i], size = time.Since(start), len(body); err != nil || res.StatusCode != http.StatusOK || !strings.Contains(string(body), "Sign out") {
			b.Fatalf("%s: %s, %v", address, res.Status, err)
		}
	}
	return large.Median(times), size
}

func BenchmarkPages(b *testing.B) {
	s := large.Warehouse(b)
	addHardCases(b, s)
	large.FillStore(b, filepath.Join(s.Dir, "data"))
	addRecords(b, filepath.Join(s.Dir, "data"))
	s.Start()
	s.MustDo("watch on dw.main --project p007")
	s.MustDo("run hub")
	hub := s.Await("hub", "not_passed")
	harness.Eventually(b, "the tables", func() bool { return strings.Contains(s.Do("health").Text, "learning") })
	harness.Eventually(b, "the alert with its workbook", func() bool { return strings.Contains(s.Log(), "❌ hub") })
	rows := strings.Replace(strings.TrimPrefix(hub.Rules[0].File, "/api/v1"), "/files/", "/rows/", 1)
	longAgo := time.Now().AddDate(0, 0, -90).Format(time.DateOnly)

	// Each figure is the worst of its addresses for two people: one sees everything, and one a project.
	clients := []*http.Client{large.SignIn(b, s, s.Token()), large.SignIn(b, s, "lin-token")}
	fmt.Println("| Page | Median | Processor time | Size |\n|---|--:|--:|--:|")
	for _, page := range [][]string{
		{"Overview", "/", "/?all=1", "/?date=" + longAgo, "/?project=p007", "/?q=job_1&page=50", "/?state=waiting"},
		{"A run", "/runs/" + hub.ID, "/runs/" + s.Latest(large.JobName(39)).ID, "/runs/" + s.Latest(large.JobName(37)+" yesterday").ID},
		{"Bad rows", rows},
		{"A job's history", "/job?name=" + large.JobName(38), "/job?page=4&name=" + large.JobName(38)},
		{"Lineage", "/lineage", "/lineage?job=hub", "/lineage?job=" + large.JobName(37), "/lineage?q=nothing", "/lineage?q=job_"},
		{"Health", "/health", "/health?state=learning&q=t1"},
		{"A table", "/table?name=dw.main.t37"},
		{"Chat", "/chat"},
		{"Audit log", "/audit", "/audit?page=5", "/audit?job=" + large.JobName(38)},
	} {
		var slowest, costliest time.Duration
		largest := 0
		for _, path := range page[1:] {
			for _, client := range clients {
				before := large.ProcessorTime(b, s.PID())
				took, size := measure(b, client, s.URL+path)
				slowest, costliest, largest = max(slowest, took), max(costliest, (large.ProcessorTime(b, s.PID())-before)/requests), max(largest, size)
			}
		}
		fmt.Printf("| %s | %.0f ms | %.0f ms | %d KB |\n", page[0], 1000*slowest.Seconds(), 1000*costliest.Seconds(), (largest+999)/1000)
	}
	b.ReportMetric(0, "ns/op")
}
