package view

import (
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
	"github.com/sluicebot/sluice/jobs/watch/lineage"
)

// FileOf returns the path of one of the files of an attempt that Run gave. Only a name
// that the attempt itself recorded ever reaches the file system.
func FileOf(run jobs.Run, dataDir, name string) (string, error) {
	if !slices.Contains(run.Files(), name) {
		return "", fs.ErrNotExist
	}
	return filepath.Join(run.Ref().FilesDir(dataDir), name), nil
}

// Plan renders the paths and SQL of an attempt that Run gave, by the config now in
// force. They may hold secrets.
func (v *View) Plan(run jobs.Run) (jobs.Plan, error) {
	job := v.Graph.Job(run.Job)
	if job == nil {
		return nil, nil
	}
	at := run.Started
	if at.IsZero() {
		at = run.Slot
	}
	next := graph.Slot{Job: job, Time: run.Slot}.Next().Time
	return job.Kind.Plan(jobs.Attempt{Job: job.Name, Run: run.ID, Number: run.Attempt, Slot: run.Slot, NextSlot: next, Started: at, Now: at})
}

// Blocker is a slot that holds a run back. It is zero if the viewer may not look at its job.
type Blocker struct {
	flow.Target
	Coming bool // it has no run because its time has not come
}

// Blockers returns what holds a run back, from the root of its wait down.
func (v *View) Blockers(run jobs.Run) (chain []Blocker) {
	t := v.Flow.TargetOf(run)
	if t.Job == nil {
		return nil
	}
	for link := v.Flow.Why(t).Up; link != nil; link = link.Up {
		var b Blocker
		if v.Sees(link.Job) {
			if b.Target = link.Target; b.Run != nil {
				b.Run = new(v.Filtered(*b.Run))
			} else {
				b.Coming = flow.Coming(v.Flow.Mark(b.Job.Name), b.Time)
			}
		}
		chain = append(chain, b)
	}
	slices.Reverse(chain)
	return chain
}

// Paused returns who paused a job, or nil, and its next slot.
func (v *View) Paused(job *jobs.Job) (by *jobs.Decision, next time.Time) {
	if !v.Sees(job) {
		return nil, next
	}
	return v.Flow.Mark(job.Name).Paused, v.Flow.NextSlot(job)
}

// Reach is what `rerun --downstream` would do, as far as the viewer may look.
type Reach struct {
	flow.Sweep
	Hidden int    // how many more runs it touches
	Token  string // confirms exactly this
}

// MaxReach is the most nodes below a job for which Reach works the answer out.
const MaxReach = 1000

// Reach previews rerunning a run that Run gave, and all below it. It reports false
// where too much lies below to look through for a page.
func (v *View) Reach(run jobs.Run) (Reach, bool, error) {
	node := v.Board().Lineage().Job(run.Job)
	if node == nil {
		return Reach{}, false, nil
	}
	if _, more := lineage.Walk(node, lineage.Downstream, MaxReach, MaxReach); more {
		return Reach{}, false, nil
	}
	reads := v.remembering()
	sweep, err := reads.Sweep([]flow.Target{reads.TargetOf(run)}, flow.Reach{
		Downstream: true, Now: v.Now, May: func(job *jobs.Job) bool { return v.Owns(job) || v.Granted("rerun", job.Project) },
	})
	r := Reach{Token: flow.Token(sweep.Again)}
	hidden := func(t flow.Target) bool {
		if !v.Sees(t.Job) {
			r.Hidden++
		}
		return !v.Sees(t.Job)
	}
	r.Again, r.Pending = slices.DeleteFunc(sweep.Again, hidden), slices.DeleteFunc(sweep.Pending, hidden)
	r.Stale = slices.DeleteFunc(sweep.Stale, func(s flow.Stale) bool { return hidden(s.Target) })
	return r, err == nil, reads.Err()
}
