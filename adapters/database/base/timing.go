package base

import (
	"context"
	"sync"
	"time"
)

const (
	// ConnectTimeout limits one attempt to connect and log in.
	ConnectTimeout = 15 * time.Second
	// CleanupTimeout limits the statements that are sent after the caller's context may have ended.
	CleanupTimeout = 5 * time.Second
	// IdleTimeout is short, so that a waiting job holds no connection.
	IdleTimeout = 5 * time.Second
	// DrainTimeout is how long the unwanted rest of a result is read before its statement is
	// stopped. Reading a few rows is cheaper than stopping a statement.
	DrainTimeout = 50 * time.Millisecond
)

// CleanupContext returns a context for work that must be done even if ctx has ended.
func CleanupContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), CleanupTimeout)
}

// Sleep pauses, and reports false if the context ended first.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// Background runs f in a goroutine. Calling stop cancels the context of f, and waits for f to return.
func Background(ctx context.Context, f func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { f(ctx) })
	return func() {
		cancel()
		running.Wait()
	}
}
