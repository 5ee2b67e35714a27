package e2e

import (
	"database/sql"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sluicebot/sluice/e2e/fakeslack"
	"github.com/sluicebot/sluice/e2e/harness"
)

const (
	watchDay   = 24 * time.Hour
	watchLocal = "sources: {dw: {url: \"sqlite:dw.db\"}}\ngrants: [{who: [wei], can: all, projects: [loans]}]\n"
	watchMain  = "watch: [{source: dw, schema: main, project: loans, owners: [lin], exclude: ['TMP_*']}]\n"
)

// watchedFile is a watchTeam with a SQLite file, whose tables are loaded daily just after midnight.
type watchedFile struct {
	*watchTeam
	db *sql.DB
}

// newWatchedFile gives each table so many days of loads, the last just now.
func newWatchedFile(t *testing.T, config string, days int, tables ...string) *watchedFile {
	t.Parallel()
	w := &watchedFile{watchTeam: newWatchTeam(t)}
	var err error
	if w.db, err = sql.Open("sqlite", filepath.Join(w.Dir, "dw.db")+"?_pragma=busy_timeout(60000)&_pragma=synchronous(off)"); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { w.db.Close() })
	for _, table := range tables {
		w.exec(`create table "` + table + `" (loaded_at timestamp)`)
		for day := range days {
			w.insert(table, 100, w.Now().AddDate(0, 0, -day))
		}
	}
	w.Configure(w.head + watchLocal + config)
	return w
}

// startWatchedFile is newWatchedFile with the service running, once it has read the tables' history.
func startWatchedFile(t *testing.T, config string, days int, tables ...string) *watchedFile {
	w := newWatchedFile(t, config, days, tables...)
	w.Start()
	w.polled()
	if days > 14 && strings.Contains(config, "watch:") {
		polled := time.Now()
		harness.Eventually(t, "a baseline from the load times", func() bool {
			// On a slow machine one poll's time for history runs out, and the rest is left to the next.
			if time.Since(polled) > 5*time.Second {
				w.pass(time.Minute)
				polled = time.Now()
			}
			return !strings.Contains(fmt.Sprint(w.all()), "learning")
		})
	}
	return w
}

func (w *watchedFile) exec(statement string, args ...any) {
	w.t.Helper()
	if _, err := w.db.Exec(statement, args...); err != nil {
		w.t.Fatal(err)
	}
}

func (w *watchedFile) insert(table string, rows int, at time.Time) {
	w.exec(`with recursive n(i) as (select 1 union all select i + 1 from n where i < ?) insert into "`+table+`" select ? from n`, rows, at.Format(time.DateTime))
}

// toMidnight lets the day pass, with a poll of each table shortly before its end.
func (w *watchedFile) toMidnight() {
	year, month, day := w.Now().Date()
	w.tick(time.Date(year, month, day, 23, 1, 0, 0, w.Now().Location()).Sub(w.Now()))
}

// night loads the tables at the coming midnight.
func (w *watchedFile) night(rows int, tables ...string) {
	w.toMidnight()
	for _, table := range tables {
		w.insert(table, rows, w.Now().Add(time.Hour))
	}
	w.tick(time.Hour)
	w.tick(time.Hour)
}

func (w *watchedFile) wantAnswer(who teammate, command string, status int, texts ...string) harness.Answer {
	w.t.Helper()
	answer := w.DoAs(who.token(), command)
	if answer.Status != status || !(shown{text: answer.Text}).has(texts...) {
		w.t.Fatalf("%s: got %d %q; want %d with %q", command, answer.Status, answer.Text, status, texts)
	}
	return answer
}

func TestWatchNeverAlertsWhileLearningAndResumesWhereItStopped(t *testing.T) {
	w := startWatchedFile(t, watchMain, 0, "orders")
	for range 4 {
		w.night(100, "orders")
	}
	w.night(0)
	w.night(1, "orders")
	before := w.want("orders", "learning").Updates
	w.MustDo("watch off dw.main --yes")
	w.pass(10 * watchDay)
	w.MustDo("watch on dw.main")
	w.polled()
	w.night(100, "orders")
	if after := w.want("orders", "learning").Updates; before < 4 || after != before+1 {
		t.Errorf("it had %d updates, and after one more load has %d", before, after)
	}
	w.wantMessages(0, "❌")
}

func TestWatchOffCollectsAndSendsNothingAndOnUsesTheBaselineAtOnce(t *testing.T) {
	w := startWatchedFile(t, watchMain+"routes: [{to: data}, {to: data, events: unhealthy, after: 20h}]\n", 20, "orders", "late")
	w.night(100, "orders")
	w.tick(8 * time.Hour)
	w.wantMessages(1, "❌", "dw.main.late") // and its escalation is to come

	w.wantAnswer(theOwner, "watch off dw.main", http.StatusForbidden, "watch right")
	preview := w.wantAnswer(theLead, "watch off dw.main", http.StatusOK, "2 tables, 1 of them unhealthy")
	w.want("orders", "healthy")
	w.wantAnswer(theLead, preview.Button("Confirm"), http.StatusOK, "stopped watching")
	checked := w.all().Schemas[0].LastCheck
	for range 3 {
		w.pass(watchDay)
		w.wantMessages(1, "❌")
	}
	w.wantMessages(0, "Recovered")
	if all := w.all(); len(all.Tables) > 0 || all.Schemas[0].LastCheck != checked {
		t.Errorf("while off: %+v", all)
	}

	w.exec("drop table late")
	w.wantAnswer(theLead, "watch on dw.main", http.StatusOK, "started watching")
	w.polled()
	w.want("orders", "healthy") // though it has had no load for days
	w.wantAnswer(theLead, preview.Button("Confirm"), http.StatusConflict, "Nothing was done")
	w.night(100, "orders")
	w.night(10, "orders")
	w.tick(2 * time.Hour)
	if got := w.want("orders", "unhealthy"); got.Anomalies[0].Cause != "thin" {
		t.Errorf("got %+v", got)
	}
	w.wantAnswer(theLead, "audit", http.StatusOK, "watch on dw.main", "watch off dw.main")
}

func TestWatchRebuildsABaselineAfterThirtyDaysOff(t *testing.T) {
	w := startWatchedFile(t, watchMain, 20, "orders")
	w.MustDo("watch off dw.main --yes")
	w.pass(31 * watchDay)
	w.MustDo("watch on dw.main")
	w.polled()
	w.night(5, "orders")
	if got := w.want("orders", "learning"); got.Updates > 1 {
		t.Errorf("got %+v", got)
	}
	w.wantMessages(0, "❌")
}

func TestWatchDowntimeIsNoLateness(t *testing.T) {
	w := startWatchedFile(t, watchMain, 20, "orders")
	w.tick(time.Hour)
	w.Stop()
	w.pass(3*watchDay + 8*time.Hour)
	w.Start()
	w.polled()
	w.want("orders", "healthy")
	w.wantMessages(0, "❌")
	w.night(0)
	w.tick(12 * time.Hour)
	w.wantMessages(1, "❌", "dw.main.orders")
}

func TestWatchSwitchesOutlastReloadsAndRestarts(t *testing.T) {
	w := startWatchedFile(t, "", 20, "orders")
	w.wantAnswer(theLead, "watch on nowhere.main", http.StatusNotFound, "SOURCE.SCHEMA")
	w.wantAnswer(theLead, "监控 开启 dw.main", http.StatusOK, "started watching")
	w.wantAnswer(theLead, "watch on DW.Main", http.StatusConflict, "already")
	restart := func(config string) {
		if !w.Reload(w.head + watchLocal + config) {
			t.Fatal(w.Log())
		}
		w.Kill()
		w.Start()
	}
	restart("")
	harness.Eventually(t, "the table", func() bool { return w.table("orders").State == "healthy" })
	w.wantAnswer(theLead, "health", http.StatusOK, "100% healthy", "dw.main.orders: healthy", "every 1d")
	w.wantAnswer(theLead, "watch off main --yes", http.StatusOK)
	restart(watchMain)
	w.wantAnswer(theLead, "health", http.StatusOK, "switched off by wei")
}

func TestWatchTakesNewTablesAndReportsOneThatStaysGoneOnce(t *testing.T) {
	w := startWatchedFile(t, watchMain, 20, "orders", "remade", "dropped", "muted", "tmp_orders")
	w.wantAnswer(theOwner, "mute muted", http.StatusOK, "until someone unmutes it")
	w.exec("create table fresh (id int); drop table dropped; alter table remade rename to tmp_remade")
	w.tick(20 * time.Minute)
	w.want("fresh", "learning")
	w.want("remade", "unknown")
	w.want("tmp_orders", "")
	w.exec("alter table tmp_remade rename to remade; drop table fresh")
	for range 9 {
		w.night(100, "orders", "remade")
	}
	w.want("remade", "healthy")
	w.want("dropped", "")
	w.wantMessages(1, "❌", "dw.main.dropped", "gone")
	w.wantMessages(0, "Recovered")
	if !w.want("muted", "unhealthy").Muted {
		t.Error("the table is not shown as muted")
	}
	w.wantAnswer(theOwner, "unmute", http.StatusOK, "dw.main.muted")
	w.wantMessages(2, "❌", "dw.main.muted")
}

func TestWatchSaysOnceThatASchemaCannotBeRead(t *testing.T) {
	w := startWatchedFile(t, watchMain, 20, "orders")
	w.exec("drop table orders")
	w.pass(20 * time.Minute)
	harness.Eventually(t, "the table to be unknown", func() bool { return w.table("orders").State == "unknown" })
	for range 2 {
		w.pass(watchDay)
		w.wantMessages(1, "have not been checked since")
	}
	w.exec("create table orders (loaded_at timestamp); insert into orders values (null)")
	w.tick(time.Hour)
	w.wantMessages(1, "are being checked again")
	w.wantMessages(0, "The load is late")
}

func TestWatchMakesOneAlertOfFortyTablesBehindAFailedJob(t *testing.T) {
	var tables []string
	for i := range 40 {
		tables = append(tables, fmt.Sprintf("t%02d", i))
	}
	w := startWatchedFile(t, watchMain+`routes: [{projects: loans, to: data}, {events: alert, to: data}]
jobs:
  build: {project: loans, writes: [`+strings.Join(tables, ", ")+`], sql: {source: dw, script: select * from nowhere}}
  payroll: {project: salaries, reads: [t00], writes: [hr.pay], sql: {source: dw, script: select 1}}
`, 20, tables...)
	w.MustDo("run build")
	w.Await("build", "failed")
	w.night(0)
	w.tick(8 * time.Hour)
	alert := w.wantMessages(1, "❌", "Root cause: the job build", "39 more tables", "2 not shown here")[0]
	if w.want("t39", "unhealthy").RootCause.Job != "build" || len(alert.Buttons) != 3 {
		t.Errorf("got %+v; want Rerun, Approve and This is expected", alert)
	}
	w.wantAnswer(theLead, "lineage t00", http.StatusOK, "↑1 build (job, failed)", "2 that you may not view")
	w.wantAnswer(theLead, "lineage hr.pay", http.StatusNotFound)
	w.wantAnswer(theApprover, "health t00", http.StatusNotFound)
	if _, answer := w.Request(theApprover.token(), "GET", "/api/v1/tables", ""); strings.Contains(string(answer), "main") {
		t.Errorf("someone of no project got %s", answer)
	}
	for i, table := range tables {
		if w.insert(table, 100, w.Now()); i%20 == 19 {
			w.tick(time.Hour)
			w.wantMessages(i/39, "Recovered")
		}
	}
	w.wantMessages(0, "pay")
}

func TestWatchLearnsWhatIsExpected(t *testing.T) {
	const name = "Order Items <!channel>"
	w := startWatchedFile(t, watchMain+"routes: [{to: data}, {to: data, events: unhealthy, after: 6h}]\n", 20, name, "acked")
	w.night(20, name, "acked")
	w.tick(time.Hour)
	alert := w.wantMessages(2, "❌")[0]
	if !alert.Has("Order Items") || len(alert.Pings) != 1 {
		t.Fatalf("got %+v", alert)
	}
	w.wantAnswer(theOwner, "health acked", http.StatusOK, "too few rows", "+20 rows (expected")
	w.wantAnswer(theOwner, "ack acked", http.StatusOK, "acknowledged")
	tap := func(who teammate) fakeslack.Message {
		return w.slack.User(w.URL, who.slack(), fakeslack.Channel).Tap(alert, "This is expected").Answer()
	}
	w.pass(time.Minute)
	if refusal := tap(theApprover); !refusal.Has("expected right") {
		t.Errorf("got %+v", refusal)
	}
	w.pass(time.Minute)
	tap(theOwner)
	harness.Eventually(t, "the feedback to be applied", func() bool { return w.table(name).State == "healthy" })
	w.wantMessages(1, "the baseline has learned")
	w.tick(8 * time.Hour)
	w.wantMessages(0, "Escalated")
	w.night(20, name)
	w.tick(time.Hour)
	w.want(name, "healthy")
	w.wantMessages(3, "❌") // the other table is now late too, which its ack does not cover
	w.tick(7 * time.Hour)
	w.wantMessages(1, "Escalated", "dw.main.acked")
}
