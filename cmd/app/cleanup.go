package app

import (
	"context"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/retention"
)

// cleanUp deletes old history a minute after the start and then every hour. It also sends one
// notice when a calendar runs out of dates.
func (s *Service) cleanUp(ctx context.Context) error {
	reported := map[string]bool{}
	for _, gap := range s.config().Graph.CalendarWarnings(s.env.Clock.Now()) {
		reported[gap.String()] = true // already shown in the config's warnings and in `status`
	}
	for wait := time.Minute; jobs.Sleep(ctx, s.env.Clock, s.env.Clock.Now(), wait) == nil; wait = time.Hour {
		if err := s.prune(ctx); err != nil && ctx.Err() == nil {
			s.env.Log.Error("old history could not be pruned", "error", err)
		}
		for _, gap := range s.config().Graph.CalendarWarnings(s.env.Clock.Now()) {
			if !reported[gap.String()] {
				reported[gap.String()] = true
				s.notify(ctx, gap)
			}
		}
	}
	return nil
}

func (s *Service) prune(ctx context.Context) error {
	const batchSize = 200
	config := s.config()
	now := s.env.Clock.Now()
	cutoff := now.Add(-config.Retention.Details)
	for more := true; more && ctx.Err() == nil; {
		var err error
		if more, err = s.store.PruneMessages(cutoff, batchSize); err != nil {
			return err
		}
	}
	if err := config.rooms().Prune(cutoff); err != nil {
		return err
	}
	files, err := s.store.FilesOwed()
	if err != nil {
		return err
	}
	cleanup := retention.Cleanup{
		Store: s.store, Engine: s.engine, Graph: config.Graph, DataDir: config.DataDir, Now: now,
		Runs: config.Retention.Runs, Details: config.Retention.Details, Undelivered: map[jobs.RunID]bool{},
	}
	for ref := range files {
		cleanup.Undelivered[ref.ID] = true
	}
	return cleanup.Run(ctx)
}
