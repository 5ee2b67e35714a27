package e2e

import (
	"bytes"
	"fmt"
	"image/png"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluicebot/sluice/e2e/fakeslack"
	"github.com/sluicebot/sluice/e2e/harness"
	"github.com/sluicebot/sluice/e2e/servers"
)

type watchedTable struct {
	Table, Schema, State, Error string
	Updates                     int
	Rows                        int64
	Muted                       bool
	Anomalies                   []struct{ Kind, Cause string }
	RootCause                   struct{ Table, Job string } `json:"root_cause"`
	Impact                      struct{ Tables, Jobs, Owners []string }
}

type watchedTables struct {
	Tables  []watchedTable
	Schemas []struct {
		On        bool
		Error     string
		LastCheck string `json:"last_check"`
	}
}

// watchTeam is a service that watches, and the Slack to which it posts.
type watchTeam struct {
	*harness.Sluice
	t     *testing.T
	slack *fakeslack.Server
	head  string // the config's part on chat
	clock atomic.Pointer[time.Time]
}

func newWatchTeam(t *testing.T) *watchTeam {
	w := &watchTeam{t: t, slack: fakeslack.New(t), Sluice: harness.New(t, "").At("2027-03-01T00:01:00+08:00")}
	w.clock.Store(new(w.Now()))
	w.slack.SetClock(func() time.Time { return *w.clock.Load() })
	w.head = "timezone: Asia/Shanghai\nslack: " + w.slack.HTTPConfig() + "\nchannels: {data: {slack: " + fakeslack.Channel + "}}\npeople:\n"
	for _, who := range theTeam() {
		w.head += who.entry()
	}
	return w
}

func (w *watchTeam) pass(d time.Duration) {
	w.clock.Store(new(w.Now().Add(d)))
	w.Advance(d)
}

func (w *watchTeam) all() (all watchedTables) {
	w.t.Helper()
	w.Get("/api/v1/tables", &all)
	return all
}

// polled waits until every schema that is on has been read at the present time.
func (w *watchTeam) polled() {
	w.t.Helper()
	harness.Eventually(w.t, "a poll at "+w.Now().String(), func() bool {
		for _, s := range w.all().Schemas {
			if s.On && (s.LastCheck == "" || !harness.Time(s.LastCheck).Equal(w.Now().Truncate(time.Second))) {
				return false
			}
		}
		return true
	})
}

// tick moves the clock by enough for a poll, and waits for it.
func (w *watchTeam) tick(d time.Duration) {
	w.t.Helper()
	w.pass(d)
	w.polled()
}

func (w *watchTeam) table(name string) watchedTable {
	w.t.Helper()
	for _, table := range w.all().Tables {
		if strings.HasSuffix(table.Table, "."+name) {
			return table
		}
	}
	return watchedTable{}
}

func (w *watchTeam) want(name, state string) watchedTable {
	w.t.Helper()
	table := w.table(name)
	if table.State != state {
		w.t.Fatalf("at %s, %s is %+v; want it %s", w.Now(), name, table, state)
	}
	return table
}

// messages returns the bot's messages that hold a text, once there are n and a later one
// shows that no more are on their way.
func (w *watchTeam) messages(n int, text string) []fakeslack.Message {
	w.t.Helper()
	holding := func(text string) []fakeslack.Message {
		return slices.DeleteFunc(w.slack.Messages(fakeslack.Channel), func(m fakeslack.Message) bool { return m.File != nil || !m.Has(text) })
	}
	await := func(n int, text string) {
		harness.Eventually(w.t, fmt.Sprintf("%d messages with %q", n, text), func() bool {
			w.pass(250 * time.Millisecond) // Slack's rate limit runs on this clock
			return len(holding(text)) >= n
		})
	}
	await(n, text)
	marker := fmt.Sprint("marker ", w.Now().UnixMilli())
	w.Request(w.Token(), "POST", "/api/v1/alerts", `{"title": "`+marker+`", "severity": "warning"}`)
	await(1, marker)
	return holding(text)
}

func (w *watchTeam) wantMessages(n int, text string, more ...string) []fakeslack.Message {
	w.t.Helper()
	found := w.messages(n, text)
	if len(found) != n || n > 0 && !found[n-1].Has(more...) {
		for _, m := range w.slack.All() {
			w.t.Log(m.Text)
		}
		w.t.Fatalf("got %d messages with %q; want %d, the last with %q", len(found), text, n, more)
	}
	return found
}

type restartable interface {
	Database(testing.TB) servers.Database
	Start(testing.TB)
	Stop()
}

// watchedEngine is what differs between the servers.
type watchedEngine struct {
	start               func(*testing.T) restartable
	schema              func(database string) string
	series, flush       string
	resetStats, analyze string
}

var watchedEngines = map[string]watchedEngine{
	"postgres": {
		start:  func(t *testing.T) restartable { return servers.OwnPostgres(t) },
		schema: func(string) string { return "public" },
		series: "select * from generate_series(1, %d)", flush: "; select pg_stat_force_next_flush()",
		resetStats: "select pg_stat_reset()", analyze: "analyze",
	},
	"mariadb": {
		start:  func(t *testing.T) restartable { return servers.OwnMariaDB(t) },
		schema: func(database string) string { return database },
		series: "select seq from seq_1_to_%d", resetStats: "flush tables", analyze: "analyze table orders, payments, rates",
	},
}

const watchedPipeline = `
sources: {dw: {url: %q}}
watch: [{source: dw, schema: %s, project: loans, owners: [lin]}]
jobs:
  build_sales: {project: loans, owners: [wei], reads: [paid_orders], writes: [sales], sql: {source: dw, script: select 1}}
  audit_payments: {project: loans, owners: [mei], check: {source: dw, tables: [{table: payments, rules: [{not_null: id}]}]}}
`

func TestWatchFindsOneLateAndOneThinLoadInWeeksOfNoise(t *testing.T) {
	t.Parallel()
	for name, engine := range watchedEngines {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			watchWeeks(t, engine)
		})
	}
}

func watchWeeks(t *testing.T, engine watchedEngine) {
	server, w := engine.start(t), newWatchTeam(t)
	db := server.Database(t)
	db.SetMaxIdleConns(0)
	address, _ := url.Parse(db.URL)
	schema := engine.schema(strings.TrimPrefix(address.Path, "/"))
	full := func(table string) string { return "dw." + schema + "." + table }
	insert := func(table string, rows int) string {
		return "insert into " + table + " " + fmt.Sprintf(engine.series, rows)
	}
	do := func(statement string) { db.Do(t, statement+engine.flush) }
	do("create table orders (id int); create table payments (id int); create table sales (id int); create table rates (id int); " +
		"create view paid_orders as select o.id from orders o where o.id > 0")
	w.Configure(w.head + fmt.Sprintf(watchedPipeline, db.URL, schema))
	w.Start()
	w.polled()

	const lateDay, thinDay = 22, 25
	for day := range 28 {
		start, size := w.Now(), 1000+day*37%50
		until := func(at time.Duration) { w.tick(start.Add(at).Sub(w.Now())) }
		payments := map[bool]int{false: size, true: size / 5}[day == thinDay]
		until(110 * time.Minute)
		do(insert("payments", payments) + "; truncate table rates; " + insert("rates", 300+day%3))
		if day != lateDay {
			do(insert("orders", size) + "; " + insert("sales", size/2))
		}
		until(2 * time.Hour)
		until(3 * time.Hour)
		switch day {
		case 5:
			w.want("orders", "learning")
		case 16:
			w.want("orders", "healthy")
			do("begin; " + insert("orders", 5000) + "; rollback")
		case 17:
			do(engine.analyze)
		case 18, lateDay:
			do(engine.resetStats)
		case 19:
			server.Stop()
			w.pass(20 * time.Minute)
			harness.Eventually(t, "the tables to be unknown", func() bool { return w.table("orders").State == "unknown" })
			server.Start(t)
		case 20: // as dbt does
			do("create table rates_new as select * from rates; drop table rates; alter table rates_new rename to rates")
		case 23:
			w.Kill()
			w.Start()
		}
		until(6 * time.Hour)
		until(12 * time.Hour)
		switch day {
		case lateDay:
			if sales := w.want("sales", "unhealthy"); sales.RootCause.Table != full("orders") || sales.Anomalies[0].Kind != "freshness" {
				t.Errorf("sales is %+v; want it late because of orders", sales)
			}
			w.wantMessages(1, "❌", full("orders"), "Root cause: unknown", full("paid_orders"), full("sales"), "build_sales", "wei")
			do(insert("orders", size) + "; " + insert("sales", size/2))
		case thinDay:
			if got := w.want("payments", "unhealthy"); got.Anomalies[0].Cause != "thin" || !slices.Equal(got.Impact.Jobs, []string{"audit_payments"}) {
				t.Errorf("payments is %+v; want it thin, with its check below it", got)
			}
			w.wantMessages(2, "❌", full("payments"), fmt.Sprint(payments), "audit_payments", "mei")
		}
		until(13 * time.Hour)
		until(24 * time.Hour)
	}

	alerts := w.wantMessages(2, "❌")
	w.wantMessages(2, "Recovered", full("payments"))
	for _, alert := range alerts {
		if len(alert.Buttons) != 1 || !slices.Equal(alert.Pings, []string{theOwner.slack()}) {
			t.Errorf("want one button and the owner pinged in %+v", alert)
		}
		if _, err := png.Decode(bytes.NewReader(w.slack.WaitFiles(alert, 1)[0].Data)); err != nil {
			t.Errorf("the chart: %v", err)
		}
	}
	for _, table := range w.all().Tables {
		var rows int64
		if err := db.QueryRow("select count(*) from " + strings.TrimPrefix(table.Table, full(""))).Scan(&rows); err != nil || table.State != "healthy" || table.Rows != rows {
			t.Errorf("at the end: %+v; it has %d rows (%v)", table, rows, err)
		}
	}
}
