package chat

import (
	"sync"
	"time"
)

// Limit allows at most Count calls in any period of length Per.
type Limit struct {
	Count int
	Per   time.Duration
}

// Window counts calls against sliding limits, as the platforms do. A token bucket would allow both
// its burst and its refill in the same minute.
type Window struct {
	limits []Limit
	mu     sync.Mutex
	calls  []time.Time
}

// NewWindow returns a Window that enforces all the limits.
func NewWindow(limits ...Limit) *Window { return &Window{limits: limits} }

// Take counts one call at now, or returns a *RetryAfter if there is no room for it.
func (w *Window) Take(now time.Time) error { return w.TakeShare(now, 100) }

// TakeShare is Take for a call that may fill only this percentage of each limit, so
// that a flood of posts leaves room for answers to people.
func (w *Window) TakeShare(now time.Time, percent int) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	// After the clock is set back, calls that are now in the future would block all others.
	for i := len(w.calls) - 1; i >= 0 && w.calls[i].After(now); i-- {
		w.calls[i] = now
	}
	var wait time.Duration
	keep := 0
	for _, limit := range w.limits {
		keep = max(keep, limit.Count)
		if oldest := len(w.calls) - max(limit.Count*percent/100, 1); oldest >= 0 {
			wait = max(wait, w.calls[oldest].Add(limit.Per).Sub(now))
		}
	}
	if wait > 0 {
		return &RetryAfter{Wait: wait}
	}
	w.calls = append(w.calls, now)
	w.calls = w.calls[max(len(w.calls)-keep, 0):]
	return nil
}
