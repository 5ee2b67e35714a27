package base

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// conflict is the reason why a session gave way to a load. It matches warehouse.ErrDropped, so the
// session's work stops and is called again from the start.
type conflict string

// The conflicts between a session and a load.
const (
	ErrLocked   conflict = "a load has locked a table that it reads"
	errBlocking conflict = "a load was waiting for a table that it reads"
	ErrReplaced conflict = "a load replaced a table that it had read"
	// ErrNotRefilled also matches ErrLocked, because a reader waits for both in the same way.
	ErrNotRefilled conflict = "a load has emptied a table that it reads, and has not filled it yet"
)

func (c conflict) Error() string { return string(c) }

func (c conflict) Is(target error) bool {
	return target == warehouse.ErrDropped || c == ErrNotRefilled && target == ErrLocked
}

// IsConflict reports whether an error means that a session gave way to a load.
func IsConflict(err error) bool {
	_, ok := errors.AsType[conflict](err)
	return ok
}

const (
	// maxRestarts limits how often a load may undo a session's work. Finding a table locked does
	// not count: that is waiting, which only the caller's context limits.
	maxRestarts = 20

	firstPause = 5 * time.Millisecond
	// longestPause is how long a reader may take to notice that a load has ended, unless each try
	// takes longer.
	longestPause = time.Second
)

// retryConflicts calls try until it returns no conflict. Its own errors do not wrap a conflict,
// because a caller that works in another session would mistake it for a conflict of that session.
func retryConflicts(ctx context.Context, try func() error) error {
	var last conflict
	restarts := 0
	for pause := firstPause; ; pause = min(pause*3/2, longestPause) {
		began := time.Now()
		err := try()
		found, ok := errors.AsType[conflict](err)
		if last != "" && !ok && err != nil && ctx.Err() != nil {
			return cancelledAfter(ctx, last)
		}
		if !ok {
			return err
		}
		last = found
		// The jitter keeps the tries out of step with a loader that runs at a fixed rate.
		wait := pause/2 + rand.N(pause/2) //nolint:gosec // not a secret
		if errors.Is(found, ErrLocked) {
			// A try may run for a long time before it finds a lock. Waiting equally long limits the
			// load on the server.
			wait = max(wait, min(time.Since(began), time.Minute))
		} else {
			restarts++
		}
		if restarts == maxRestarts {
			return &jobs.Caused{Cause: warehouse.Reloading, Err: fmt.Errorf(
				"it gave way to loads %d times, the last time because %s; run it after the load, or when the table is not being replaced", restarts, found.Error())}
		}
		if !Sleep(ctx, wait) {
			return cancelledAfter(ctx, found)
		}
	}
}

func cancelledAfter(ctx context.Context, last conflict) error {
	return fmt.Errorf("%w, after giving way because %s", context.Cause(ctx), last.Error())
}
