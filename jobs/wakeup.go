package jobs

import (
	"context"
	"time"
)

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
