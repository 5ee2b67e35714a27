package app

import (
	"context"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/retention"
)

// keepHouse prunes old history soon after the start and then every hour, and says
// once when a calendar runs out.
func (s *Service) keepHouse(ctx context.Context) error {
	said := map[string]bool{}
	for _, gap := range s.config().Graph.Gaps(s.env.Clock.Now()) {
		said[gap.String()] = true // among the config's warnings, and in `status`
	}
	for wait := time.Minute; jobs.Sleep(ctx, s.env.Clock, s.env.Clock.Now(), wait) == nil; wait = time.Hour {
		if err := s.prune(ctx); err != nil && ctx.Err() == nil {
			s.env.Log.Error("old history could not be pruned", "error", err)
		}
		for _, gap := range s.config().Graph.Gaps(s.env.Clock.Now()) {
			if !said[gap.String()] {
				said[gap.String()] = true
				s.notify(ctx, gap)
			}
		}
	}
	return nil
}

func (s *Service) prune(ctx context.Context) error {
	const step = 200
	config, now := s.config(), s.env.Clock.Now()
	for more := true; more && ctx.Err() == nil; {
		var err error
		if more, err = s.store.PruneMessages(now.Add(-config.Retention.Details), step); err != nil {
			return err
		}
	}
	if err := config.rooms().Prune(now.Add(-config.Retention.Details)); err != nil {
		return err
	}
	files, err := s.store.FilesOwed()
	if err != nil {
		return err
	}
	sweep := retention.Sweep{
		Store: s.store, Engine: s.engine, Graph: config.Graph, DataDir: config.DataDir, Now: now,
		Runs: config.Retention.Runs, Details: config.Retention.Details, Owed: map[jobs.RunID]bool{},
	}
	for ref := range files {
		sweep.Owed[ref.ID] = true
	}
	return sweep.Run(ctx)
}
