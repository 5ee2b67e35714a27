//go:build linux

package campaign

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluicebot/sluice/e2e/fakeslack"
	"github.com/sluicebot/sluice/e2e/fakewecom"
	"github.com/sluicebot/sluice/e2e/harness"
	"github.com/sluicebot/sluice/e2e/servers"
)

const days = 60

var dayOne = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)

// night is one pipeline on one day.
type night struct{ chain, day int }

func nightOf(run harness.Run) (stage string, n night) {
	stage = strings.TrimRight(run.Job, "0123456789")
	fmt.Sscanf(strings.TrimLeft(run.Job[len(stage):], "0"), "%d", &n.chain) //nolint:errcheck // no digits left is chain 0
	n.day = int(harness.Time(run.Slot).Sub(dayOne).Hours()) / 24
	return stage, n
}

func (n night) date() string { return dayOne.AddDate(0, 0, n.day).Format(time.DateOnly) }

// world is the service, all that it talks to, and the truth about the data.
type world struct {
	*harness.Sluice
	*rand.Rand
	t *testing.T

	postgres          *servers.DatabaseServer
	db                servers.Database
	ftp               *servers.FileServer
	toDB, toFTP       *servers.Proxy
	slack             *fakeslack.Server
	wecom             *fakewecom.Server
	group             *fakewecom.Chat
	now               atomic.Pointer[time.Time]
	config            string
	badRows           map[night]int64 // as planted
	mended, noMarker  map[night]bool
	faults            map[string]int
	commands, tapped  int
	acknowledged      []effect
	judged            map[string]harness.Run // finished attempts, by id and number
	lastTroubled      []harness.Run
	databaseIsStopped bool
}

func newWorld(t *testing.T) *world {
	w := &world{
		Sluice: harness.New(t, ""), Rand: rand.New(rand.NewPCG(*seed, 0)), t: t,
		postgres: servers.OwnPostgres(t), ftp: servers.FTP(t), slack: fakeslack.New(t), wecom: fakewecom.New(t, fakewecom.LongConnection),
		badRows: map[night]int64{}, mended: map[night]bool{}, noMarker: map[night]bool{}, faults: map[string]int{}, judged: map[string]harness.Run{},
	}
	w.db, w.group = w.postgres.Database(t), w.wecom.Group("wrData")
	w.db.SetMaxIdleConns(0) // the server is restarted under it
	address := fmt.Sprintf("127.0.0.1:%d", w.postgres.Port)
	w.toDB, w.toFTP = servers.NewProxy(t, address, time.Millisecond), servers.NewProxy(t, w.ftp.Addr, 5*time.Millisecond)
	w.plant()
	w.config = fmt.Sprintf(`timezone: UTC
slack: %s
%s
sources:
  dw: {url: %q}
  partner: %s
channels:
  data: {slack: %s}
  group: {wecom: %s}
people:
  lin: {slack: U0LIN00001, token: lin-token}
  eve: {slack: U0EVE00001}
grants: [{who: [lin], can: [all]}]
jobs:
`, w.slack.HTTPConfig(), w.wecom.Config(), strings.Replace(w.db.URL, address, w.toDB.Addr, 1), w.ftp.Source("url", w.ftp.Via(w.toFTP)), fakeslack.Channel, w.group.ID)
	for i := range *chains {
		w.config += fmt.Sprintf(`  marker%03[1]d: {schedule: "%[2]d %[3]d * * *", wait_file: {source: partner, path: "/out/%[1]d.$[yyyy-MM-dd]", every: 10m, attempts: 3}}
  check%03[1]d: {after: [marker%03[1]d], check: {source: dw, tables: [{table: orders, where: "chain = %[1]d and day = '$[yyyy-MM-dd]'", rules: [not_null: customer, unique: id]}]}}
  load%03[1]d: {after: [check%03[1]d], sql: {source: dw, script: "insert into journal select %[1]d, '$[yyyy-MM-dd]' from pg_sleep(0.02)"}}
`, i, 1+i%59, i*7%24)
	}
	w.Configure(w.config)
	w.now.Store(&dayOne)
	clock := func() time.Time { return *w.now.Load() }
	w.slack.LiftRateLimits() // the campaign's own 429s stand in for them
	w.wecom.SetClock(clock)
	w.SetClock(dayOne)
	w.Start()
	return w
}

// plant makes one marker in ten never come, and one load in four bad.
func (w *world) plant() {
	var bad []string
	for chain := range *chains {
		for day := range days {
			n := night{chain, day}
			if w.noMarker[n] = w.IntN(10) == 0; !w.noMarker[n] {
				w.ftp.Put(w.t, fmt.Sprintf("out/%d.%s", chain, n.date()), "")
			}
			if w.IntN(4) == 0 {
				w.badRows[n] = 1 + w.Int64N(5)
				bad = append(bad, fmt.Sprintf("(%d, date '%s', %d)", chain, n.date(), w.badRows[n]))
			}
		}
	}
	w.db.Do(w.t, "create table journal (chain int, day date)",
		fmt.Sprintf("create table orders as select chain, date '2027-01-01' + d as day, id, id as customer from generate_series(0, %d) chain, generate_series(0, %d) d, generate_series(1, 20) id", *chains, days),
		"create index on orders (chain, day)",
		"update orders o set customer = null from (values "+strings.Join(bad, ",")+") b (chain, day, n) where (o.chain, o.day) = (b.chain, b.day) and id <= n")
}

func (w *world) pass(d time.Duration) {
	w.now.Store(new(w.Now().Add(d)))
	if w.Now().After(dayOne.AddDate(0, 0, days-1)) {
		w.t.Fatal("the campaign has outlasted its data")
	}
	w.Advance(d)
}
