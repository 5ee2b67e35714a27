//go:build linux

package campaign

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluicebot/sluice/e2e/fakescheduler"
	"github.com/sluicebot/sluice/e2e/fakeslack"
	"github.com/sluicebot/sluice/e2e/fakewecom"
	"github.com/sluicebot/sluice/e2e/harness"
	"github.com/sluicebot/sluice/e2e/servers"
)

// world is the service, everything that it talks to, and what the campaign knows. Except for the
// atomic fields, only the test's own goroutine uses it.
type world struct {
	*harness.Sluice
	*rand.Rand
	t     *testing.T
	stage string // the fault under way, for a failure to name

	postgres            *servers.DatabaseServer
	db                  servers.Database
	ftp                 *servers.FileServer
	mailpit             *servers.Mailpit
	toDB, toFTP, toMail *servers.Proxy
	slack               *fakeslack.Server
	wecom               *fakewecom.Server
	schedulers          []*fakescheduler.Server

	latest, end time.Time    // the furthest that the clock has been, and the last slot that counts
	elapsed     atomic.Int64 // the platforms' time, which never goes back
	edition     int          // of the config

	truth
	crowd
	ledger
	history
	watched
	inboxes
	figures figures
}

func newWorld(t *testing.T) *world {
	w := &world{
		Sluice: harness.New(t, ""), Rand: rand.New(rand.NewPCG(*seed, 0)), t: t, stage: "the start", latest: dayOne,
		postgres: servers.OwnPostgres(t), ftp: servers.FTP(t), mailpit: servers.StartMailpit(t, "--max", "0"),
		slack: fakeslack.New(t), wecom: fakewecom.New(t, fakewecom.LongConnection),
		schedulers: []*fakescheduler.Server{fakescheduler.Dolphin(t, "3.2"), fakescheduler.Airflow(t, 3)},
		ledger:     newLedger(), history: newHistory(), figures: newFigures(),
	}
	w.db = w.postgres.Database(t)
	w.toDB = servers.NewProxy(t, w.databaseAddress(), 0)
	w.toFTP, w.toMail = servers.NewProxy(t, w.ftp.Addr, 0), servers.NewProxy(t, w.mailpit.SMTP, 0)
	w.slack.LiftRateLimits() // the campaign's own 429s stand in for them
	w.wecom.SetClock(func() time.Time { return dayOne.Add(time.Duration(w.elapsed.Load())) })
	w.wecom.CallBack(w.URL)
	w.openInboxes()
	w.SetClock(dayOne)
	w.createTruth()
	w.createWatched()
	w.Configure(w.config())
	w.Start()
	w.signIn()
	t.Cleanup(w.dismiss)
	return w
}

func (w *world) databaseAddress() string { return fmt.Sprint("127.0.0.1:", w.postgres.Port) }

func (w *world) fail(format string, args ...any) {
	w.t.Helper()
	w.t.Fatalf("after %q, at %s: %s", w.stage, w.Now().Format(time.DateTime), fmt.Sprintf(format, args...))
}

func (w *world) minutes(least, most int) time.Duration {
	return time.Duration(least+w.IntN(most-least+1)) * time.Minute
}

func (w *world) milliseconds(most int) time.Duration {
	return time.Duration(w.Int64N(int64(most) * int64(time.Millisecond)))
}

// pass moves the clock, and lets the remote workflows end.
func (w *world) pass(d time.Duration) {
	w.finishWorkflows()
	// A minute is all that WeCom's rate limits need, and a jump would expire the uploads under way.
	w.elapsed.Add(int64(min(d.Abs(), time.Minute)))
	if w.Advance(d); w.Now().After(w.latest) {
		w.latest = w.Now()
	}
}

// until keeps the clock going, for backoffs and rate limits, until a condition holds.
func (w *world) until(what string, holds func() bool, explain ...func() any) {
	w.t.Helper()
	for deadline := time.Now().Add(2 * harness.Patience); !holds(); {
		if time.Now().After(deadline) {
			for _, more := range explain {
				what += fmt.Sprintf(": %.3000s", fmt.Sprint(more()))
			}
			w.fail("gave up waiting for %s", what)
		}
		w.pass(2 * time.Minute)
		time.Sleep(100 * time.Millisecond)
	}
}

// metrics returns those that have no labels.
func (w *world) metrics() map[string]float64 {
	_, page := w.Request("", http.MethodGet, "/metrics", "")
	all := map[string]float64{}
	for line := range strings.Lines(string(page)) {
		var name string
		var value float64
		if _, err := fmt.Sscan(line, &name, &value); err == nil {
			all[name] = value
		}
	}
	if all["sluice_jobs"] == 0 {
		w.fail("no metrics in %s", page)
	}
	return all
}

func pick[T any](w *world, all []T) T { return all[w.IntN(len(all))] }
