// Package retention deletes old runs and their files in small batches. It keeps what open runs,
// undelivered messages and `change` rules still need.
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

const (
	// batchSize is how many records go in one transaction, so that no command waits long behind it.
	batchSize = 200
	// receiptsFor is longer than any chat platform keeps redelivering a command.
	receiptsFor = 72 * time.Hour
)

// Store is what a cleanup reads and prunes.
type Store interface {
	flow.History
	flow.Scanner
	LastReleased(job string, before time.Time) (jobs.Run, bool, error)
	OpenRuns() ([]jobs.Run, error)
	PruneCommands(receipts, records time.Time, limit int) (more bool, err error)
}

type applier interface {
	Apply(context.Context, func(*flow.State)) error
}

// Cleanup is one pass over the store and the data folder.
type Cleanup struct {
	Store   Store
	Engine  applier
	Graph   *graph.Graph
	DataDir string
	Now     time.Time
	Runs    time.Duration // how long runs are kept
	Details time.Duration // how long their files are
	// Undelivered holds the runs that an undelivered message is about.
	Undelivered map[jobs.RunID]bool

	view   *flow.View
	needed map[string]time.Time
	// baselines holds, for each job with `change` rules, the oldest slot that they may compare with.
	baselines map[string]time.Time
}

// Run deletes everything that is past its retention.
func (c *Cleanup) Run(ctx context.Context) error {
	open, err := c.Store.OpenRuns()
	if err != nil {
		return err
	}
	c.view = flow.NewView(c.Graph, c.Store)
	c.needed = c.view.Needed(open)
	if err := c.findBaselines(); err != nil {
		return fmt.Errorf("find the runs that are baselines: %w", err)
	}
	if err := c.dropRuns(ctx); err != nil {
		return fmt.Errorf("prune runs: %w", err)
	}
	for more := true; more && ctx.Err() == nil; {
		if more, err = c.Store.PruneCommands(c.Now.Add(-receiptsFor), c.Now.Add(-c.Runs), batchSize); err != nil {
			return fmt.Errorf("prune the audit log: %w", err)
		}
	}
	if err := c.removeFiles(ctx); err != nil {
		return fmt.Errorf("prune detail files: %w", err)
	}
	return nil
}

// stillNeeded reports whether an open run or a message still needs a run.
func (c *Cleanup) stillNeeded(run jobs.Run) bool {
	from, needed := c.needed[run.Job]
	return run.Open() || c.Undelivered[run.ID] || needed && !run.Slot.Before(from)
}

func (c *Cleanup) dropRuns(ctx context.Context) error {
	cutoff := c.Now.Add(-c.Runs)
	for q := (jobs.Query{To: cutoff}); ; {
		var summaries []jobs.RunSummary
		err := c.Store.Scan(q, func(b jobs.RunSummary) bool {
			summaries = append(summaries, b)
			return len(summaries) < batchSize
		})
		if err != nil || len(summaries) == 0 {
			return err
		}
		var old []jobs.Ref
		for _, b := range summaries {
			// Age counts from when the run finished, so an old slot that was backfilled yesterday is kept.
			if run, ok := c.view.Run(b.Ref.ID); ok && run.Finished.Before(cutoff) && !c.stillNeeded(run) && !c.isNewestUpstream(run) && !c.isBaseline(run) {
				old = append(old, run.Ref())
			}
		}
		if err := cmp.Or(c.view.Err(), c.Engine.Apply(ctx, func(state *flow.State) { state.Drop(old) })); err != nil {
			return err
		}
		q.After = &summaries[len(summaries)-1]
	}
}

// isNewestUpstream reports whether a run is the newest of a job that other jobs wait for. However
// old it is, their next slot may need it.
func (c *Cleanup) isNewestUpstream(run jobs.Run) bool {
	if len(c.Graph.Downstream(run.Job)) == 0 {
		return false
	}
	last, _ := c.view.Last(run.Job, time.Time{}, time.Time{})
	return last.ID == run.ID
}

// findBaselines works out how far back each job's `change` rules may look. If a whole period has no
// released run, a rule falls back on the period that ends with the last released run.
func (c *Cleanup) findBaselines() error {
	c.baselines = map[string]time.Time{}
	for _, job := range c.Graph.Jobs() {
		days := job.Kind.Traits().BaselineDays
		if days == 0 {
			continue
		}
		from := c.periodStart(days)
		last, found, err := c.Store.LastReleased(job.Name, from)
		if err != nil {
			return err
		}
		if found {
			from = jobs.DayStart(last.Slot.In(c.Graph.Zone), 1-days)
		}
		c.baselines[job.Name] = from
	}
	return nil
}

func (c *Cleanup) periodStart(days int) time.Time {
	return jobs.DayStart(c.Now.In(c.Graph.Zone), -days)
}

// isBaseline reports whether a later run of the job may compare its values with this one's.
// A run of the current period counts even if it did not pass, because it may still be approved.
func (c *Cleanup) isBaseline(run jobs.Run) bool {
	from, compares := c.baselines[run.Job]
	if compares && !run.Released() {
		from = c.periodStart(c.Graph.Job(run.Job).Kind.Traits().BaselineDays)
	}
	return compares && !run.Slot.Before(from)
}

func (c *Cleanup) removeFiles(ctx context.Context) error {
	dirs, err := fs.Glob(os.DirFS(c.DataDir), "files/*/*")
	for _, dir := range dirs {
		var ref jobs.Ref
		if _, err := fmt.Sscanf(filepath.Base(dir), "%d.%d", &ref.ID, &ref.Attempt); err != nil {
			continue // Sluice did not make this folder
		}
		attempt, found := c.view.Attempt(ref)
		latest, _ := c.view.Run(ref.ID)
		if err := cmp.Or(c.view.Err(), ctx.Err()); err != nil {
			return err
		}
		inUse := c.Undelivered[ref.ID] || latest.Attempt == ref.Attempt && !latest.Released() && c.stillNeeded(latest)
		if !found || attempt.State.Done() && attempt.Finished.Before(c.Now.Add(-c.Details)) && !inUse {
			err = errors.Join(err, os.RemoveAll(filepath.Join(c.DataDir, dir)))
		}
	}
	return err
}
