package watch_test

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluicebot/sluice/e2e/harness"
	"github.com/sluicebot/sluice/e2e/servers"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/watch"
)

// faultySource panics inside its sessions while it is broken.
type faultySource struct {
	warehouse.Source
	broken atomic.Bool
}

func (f *faultySource) Read(ctx context.Context, work func(warehouse.Session) error) error {
	return f.Source.Read(ctx, func(s warehouse.Session) error {
		if f.broken.Load() {
			panic("a bug in a driver")
		}
		return work(s)
	})
}

func TestAPollThatPanicsIsReportedAndTriedAgain(t *testing.T) {
	t.Parallel()
	db := servers.MariaDB(t)
	db.Do(t, "create table t(v int)")
	r := newRig(t, db.URL, db.URL[strings.LastIndexByte(db.URL, '/')+1:])
	source := &faultySource{Source: r.Source}
	r.Source = source
	r.start()
	awaitNotice := func(text string) {
		r.clock.Advance(10 * time.Minute)
		harness.Eventually(t, text, func() bool {
			events, _ := r.store.Events(100)
			return slices.ContainsFunc(events, func(e jobs.Event) bool { return strings.Contains(jobs.PayloadOf[jobs.Notice](e).Text.String(), text) })
		})
	}
	source.broken.Store(true)
	awaitNotice("internal error")
	source.broken.Store(false)
	awaitNotice("being checked again")
}

// faultyStore panics while it is broken, when the service searches the runs for a root cause.
type faultyStore struct {
	watch.Store
	broken atomic.Bool
}

func (f *faultyStore) Scan(q jobs.Query, visit func(jobs.RunSummary) bool) error {
	if f.broken.Load() {
		panic("a bug in the search for a root cause")
	}
	return f.Store.Scan(q, visit)
}

func TestAPanicAfterAPollFailsOnlyThatPollAndLosesNoAlert(t *testing.T) {
	t.Parallel()
	r := sqlite(t)
	r.createDaily("t")
	store := &faultyStore{Store: r.store}
	r.reads = store
	r.start()
	notices := func() (texts []string) {
		events, _ := r.store.Events(100)
		for _, e := range events {
			if e.Kind == jobs.EventSchema {
				texts = append(texts, jobs.PayloadOf[jobs.Notice](e).Text.String())
			}
		}
		return texts
	}

	r.at(day - 10*time.Minute)
	store.broken.Store(true)
	r.clock.Advance(6 * time.Hour)
	harness.Eventually(t, "the table to be unknown", func() bool { return r.table("t").State == watch.Unknown })
	r.asked("")
	for range 3 {
		harness.Eventually(t, "another poll", func() bool {
			r.clock.Advance(time.Minute)
			return r.asked("") > 0
		})
	}
	if got := notices(); len(got) != 1 || !strings.Contains(got[0], "internal error") {
		t.Errorf("got the notices %q, want one of an internal error", got)
	}

	store.broken.Store(false)
	harness.Eventually(t, "a second notice", func() bool {
		r.clock.Advance(time.Minute)
		return len(notices()) == 2
	})
	r.wantAlerts("is late")
}
