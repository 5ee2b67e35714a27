package watch_test

import (
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluicebot/sluice/e2e/harness"
	"github.com/sluicebot/sluice/jobs"
)

func TestTablesAreSavedInPartsAndAStopInBetweenLosesNoAlert(t *testing.T) {
	t.Parallel()
	r := sqlite(t)
	r.createDaily("a", "b", "c")
	r.budget.CommitBytes = 1
	var stopped atomic.Bool
	r.beforeSave = func(change jobs.Change) error {
		if len(change.TableStates) > 1 {
			t.Errorf("one commit has %d tables, although each is over the limit", len(change.TableStates))
		}
		if len(change.Events) > 0 && stopped.CompareAndSwap(false, true) {
			return errors.New("the service stopped")
		}
		return nil
	}
	r.start().at(day - 10*time.Minute)
	r.do(values("a", "null", 5), values("b", "null", 5), values("c", "null", 50))
	r.clock.Advance(40 * time.Minute)
	harness.Eventually(t, "the service to stop", stopped.Load)
	r.wantAlerts()

	r.start()
	r.wantAlerts("main.a[the load is too small", "main.b[the load is too small")
	r.want("c", 1100, 22)
}
