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
