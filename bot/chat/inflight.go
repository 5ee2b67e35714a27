package chat

import (
	"context"
	"sync"
)

// InFlight counts the work in progress, so that a shutdown can wait for it. Unlike a WaitGroup, it
// can be waited for with a deadline, and while more work begins.
type InFlight struct {
	mu    sync.Mutex
	count int
	idle  chan struct{} // closed when count falls to zero
}

// Begin counts a piece of work until the function that it returns is called.
func (b *InFlight) Begin() (end func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.count++
	if b.count == 1 {
		b.idle = make(chan struct{})
	}
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.count--
		if b.count == 0 {
			close(b.idle)
		}
	}
}

// Wait returns when no work is in progress, or when the context ends.
func (b *InFlight) Wait(ctx context.Context) {
	b.mu.Lock()
	idle := b.idle
	b.mu.Unlock()
	if idle != nil {
		select {
		case <-idle:
		case <-ctx.Done():
		}
	}
}
