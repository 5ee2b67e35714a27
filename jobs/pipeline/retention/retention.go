// Package retention removes old runs and files in small steps, sparing what an open
// run needs.
package retention

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
)

// step is how many records go in one transaction, so that no command waits long behind it.
const step = 200

// receiptsFor outlasts any platform's redelivery.
const receiptsFor = 72 * time.Hour

// Store is what a sweep reads and prunes.
type Store interface {
	flow.History
	LastReleased(job string, before time.Time) (jobs.Run, bool, error)
	OpenRuns() ([]jobs.Run, error)
	Scan(jobs.Query, func(jobs.Brief) bool) error
	PruneCommands(receipts, records time.Time, limit int) (more bool, err error)
}

type applier interface {
	Apply(context.Context, func(*flow.State)) error
}

// Sweep is one pass over the store and the data folder.
type Sweep struct {
	Store   Store
	Engine  applier
	Graph   *graph.Graph
	DataDir string
	Now     time.Time
	Runs    time.Duration // how long runs are kept
	Details time.Duration // how long their files are
	// Owed holds the runs that an undelivered message is about.
	Owed map[jobs.RunID]bool

	view   *flow.View
	needed map[string]time.Time
	// baselines holds, for each job with `change` rules, the oldest slot that they may compare with.
	baselines map[string]time.Time
}

// Run does the sweep.
func (s *Sweep) Run(ctx context.Context) error {
	open, err := s.Store.OpenRuns()
	if err != nil {
		return err
	}
	s.view = flow.NewView(s.Graph, s.Store)
	s.needed = s.view.Needed(open)
	if err := s.findBaselines(); err != nil {
		return fmt.Errorf("find the runs that are baselines: %w", err)
	}
	if err := s.dropRuns(ctx); err != nil {
		return fmt.Errorf("prune runs: %w", err)
	}
	for more := true; more && ctx.Err() == nil; {
		if more, err = s.Store.PruneCommands(s.Now.Add(-receiptsFor), s.Now.Add(-s.Runs), step); err != nil {
			return fmt.Errorf("prune the audit log: %w", err)
		}
	}
	if err := s.removeFiles(ctx); err != nil {
		return fmt.Errorf("prune detail files: %w", err)
	}
	return nil
}

// spared reports whether an open run or a message still needs a run.
func (s *Sweep) spared(run jobs.Run) bool {
	from, needed := s.needed[run.Job]
	return run.Open() || s.Owed[run.ID] || needed && !run.Slot.Before(from)
}

func (s *Sweep) dropRuns(ctx context.Context) error {
	cutoff := s.Now.Add(-s.Runs)
	for q := (jobs.Query{To: cutoff}); ; {
		var briefs []jobs.Brief
		err := s.Store.Scan(q, func(b jobs.Brief) bool {
			briefs = append(briefs, b)
			return len(briefs) < step
		})
		if err != nil || len(briefs) == 0 {
			return err
		}
		var old []jobs.Ref
		for _, b := range briefs {
			// An old slot that was backfilled yesterday is a day old.
			if run, ok := s.view.Run(b.Ref.ID); ok && run.Finished.Before(cutoff) && !s.spared(run) && !s.newest(run) && !s.isBaseline(run) {
				old = append(old, run.Ref())
			}
		}
		if err := cmp.Or(s.view.Err(), s.Engine.Apply(ctx, func(state *flow.State) { state.Drop(old) })); err != nil {
			return err
		}
		q.After = &briefs[len(briefs)-1]
	}
}

// newest reports whether a run is the last of a job that others wait for: however
// old, it is the one that their next slot may need.
func (s *Sweep) newest(run jobs.Run) bool {
	if len(s.Graph.Below(run.Job)) == 0 {
		return false
	}
	last, _ := s.view.Last(run.Job, time.Time{}, time.Time{})
	return last.ID == run.ID
}

// findBaselines allows for a period without a good run, after which a rule falls back on the
// period that ends with the last good one.
func (s *Sweep) findBaselines() error {
	s.baselines = map[string]time.Time{}
	for _, job := range s.Graph.Jobs() {
		days := job.Kind.Traits().BaselineDays
		if days == 0 {
			continue
		}
		from := s.periodStart(days)
		last, found, err := s.Store.LastReleased(job.Name, from)
		if err != nil {
			return err
		}
		if found {
			from = jobs.DayStart(last.Slot.In(s.Graph.Zone), 1-days)
		}
		s.baselines[job.Name] = from
	}
	return nil
}

func (s *Sweep) periodStart(days int) time.Time { return jobs.DayStart(s.Now.In(s.Graph.Zone), -days) }

// isBaseline reports whether a later run of the job may compare its values with this one's.
// A bad run of the current period counts, since it may yet be approved.
func (s *Sweep) isBaseline(run jobs.Run) bool {
	from, compares := s.baselines[run.Job]
	if compares && !run.Released() {
		from = s.periodStart(s.Graph.Job(run.Job).Kind.Traits().BaselineDays)
	}
	return compares && !run.Slot.Before(from)
}

func (s *Sweep) removeFiles(ctx context.Context) error {
	dirs, err := fs.Glob(os.DirFS(s.DataDir), "files/*/*")
	for _, dir := range dirs {
		var ref jobs.Ref
		if _, err := fmt.Sscanf(filepath.Base(dir), "%d.%d", &ref.ID, &ref.Attempt); err != nil {
			continue // not ours
		}
		attempt, found := s.view.Attempt(ref)
		latest, _ := s.view.Run(ref.ID)
		if err := cmp.Or(s.view.Err(), ctx.Err()); err != nil {
			return err
		}
		inUse := s.Owed[ref.ID] || latest.Attempt == ref.Attempt && !latest.Released() && s.spared(latest)
		if !found || attempt.State.Done() && attempt.Finished.Before(s.Now.Add(-s.Details)) && !inUse {
			err = errors.Join(err, os.RemoveAll(filepath.Join(s.DataDir, dir)))
		}
	}
	return err
}
