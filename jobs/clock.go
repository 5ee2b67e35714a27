package jobs

import (
	"context"
	"time"
)

// Clock is the time of schedules, waits, mutes and backoff. I/O deadlines use real time.
type Clock interface {
	Now() time.Time
	// At returns a channel that is closed once Now has reached t, and a function that cancels the
	// timer.
	At(t time.Time) (reached <-chan struct{}, stop func())
}

// ClockCheckInterval is how often a waiting goroutine reads the clock again. Timers count elapsed
// time, so they do not notice when the wall clock is set.
const ClockCheckInterval = 5 * time.Second

// SystemClock is the machine's wall clock.
type SystemClock struct{}

// Now implements Clock. It drops the monotonic reading, so that comparisons use the wall clock.
func (SystemClock) Now() time.Time { return time.Now().Round(0) }

// At implements Clock.
func (c SystemClock) At(t time.Time) (<-chan struct{}, func()) {
	reached := make(chan struct{})
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		for left := t.Sub(c.Now()); left > 0; left = t.Sub(c.Now()) {
			select {
			case <-time.After(min(left, ClockCheckInterval)):
			case <-ctx.Done():
				return
			}
		}
		close(reached)
	}()
	return reached, stop
}

// Sleep pauses until d has passed since a time, or until the context ends. It also returns if the
// clock is set back to before that time, because the pause would otherwise get longer.
func Sleep(ctx context.Context, clock Clock, since time.Time, d time.Duration) error {
	reached, stop := clock.At(since.Add(d))
	defer stop()
	for checks := time.Tick(ClockCheckInterval); !clock.Now().Before(since); {
		select {
		case <-reached:
			return nil
		case <-checks:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// Wakeup tells a loop that it has work to do. Several that are sent before the loop waits count as one.
type Wakeup chan struct{}

// NewWakeup returns a Wakeup that has not been sent.
func NewWakeup() Wakeup { return make(Wakeup, 1) }

// Send never blocks.
func (w Wakeup) Send() {
	select {
	case w <- struct{}{}:
	default:
	}
}

// Wait returns when the Wakeup is sent, the clock reaches a time, or the context ends.
func (w Wakeup) Wait(ctx context.Context, clock Clock, until time.Time) {
	reached, stop := clock.At(until)
	defer stop()
	select {
	case <-w:
	case <-reached:
	case <-ctx.Done():
	}
}
