package app

import (
	"context"
	"fmt"
	"time"

	"github.com/sourcegraph/conc/panics"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// loop is a part of the service that runs in the background until its context ends.
type loop func(context.Context) error

// stopOnPanic runs a loop whose state in memory cannot be trusted after a panic. It notifies the
// operators and returns an error, so that the service shuts down and its supervisor restarts it.
func (s *Service) stopOnPanic(ctx context.Context, name string, run loop) error {
	panicked, err := s.catchPanic(ctx, name, run)
	if !panicked {
		return err
	}
	s.reportPanic(ctx, locale.New("service:panic_stopping", "part", name))
	return fmt.Errorf("internal error in the %s; the log has the details for a bug report", name)
}

// restartOnPanic runs a loop that can safely start again, so that jobs go on after a panic in it.
func (s *Service) restartOnPanic(ctx context.Context, name string, run loop) error {
	const restartAfter, remindAfter = time.Minute, time.Hour
	var notified time.Time
	for {
		panicked, err := s.catchPanic(ctx, name, run)
		if !panicked {
			return err
		}
		now := s.env.Clock.Now()
		if now.Sub(notified) >= remindAfter {
			notified = now
			s.reportPanic(ctx, locale.New("service:panic_restarting", "part", name))
		}
		if jobs.Sleep(ctx, s.env.Clock, now, restartAfter) != nil {
			return nil //nolint:nilerr // the service is stopping
		}
	}
}

// catchPanic sends a panic to the log, which masks it. The runtime would print it unmasked.
func (s *Service) catchPanic(ctx context.Context, name string, run loop) (panicked bool, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel() // stops the goroutines that the loop started
	caught := panics.Try(func() { err = run(ctx) })
	if caught != nil {
		s.env.Log.Error("a background loop panicked", "loop", name, "panic", caught.Value, "stack", string(caught.Stack))
	}
	return caught != nil, err
}

// reportPanic bypasses the outbox, which may be the part that has panicked.
func (s *Service) reportPanic(ctx context.Context, text locale.Text) {
	_, _ = s.catchPanic(context.WithoutCancel(ctx), "report of a panic", func(ctx context.Context) error {
		s.directNotice(text).send(ctx)
		return nil
	})
}
