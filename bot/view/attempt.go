package view

import (
	"fmt"
	"io/fs"
	"net/url"
	"path/filepath"
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
	"github.com/sluicebot/sluice/jobs/watch/lineage"
)

// FileOf returns the path of one of an attempt's files. The attempt must come from Runs.Get.
// A name that the attempt did not record is refused, so it never reaches the file system.
func FileOf(run jobs.Run, dataDir, name string) (string, error) {
	if !slices.Contains(run.Files(), name) {
		return "", fs.ErrNotExist
	}
	return filepath.Join(run.Ref().FilesDir(dataDir), name), nil
}

// Plan renders the paths and SQL of an attempt that Get returned, using the current
// config. They may contain secrets.
func (v *Runs) Plan(run jobs.Run) (jobs.Plan, error) {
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

// Blocker is a slot that keeps a run waiting. It is zero if the viewer may not view its job.
type Blocker struct {
	flow.Target
	Coming bool // it has no run because its time has not come
}

// Blockers returns the chain of slots that keep a run waiting, starting at the root.
func (v *Runs) Blockers(run jobs.Run) (chain []Blocker) {
	t := v.Flow.TargetOf(run)
	if t.Job == nil {
		return nil
	}
	for link := v.Flow.Why(t).Up; link != nil; link = link.Up {
		var b Blocker
		if v.Sees(link.Job) {
			b.Target = link.Target
			if b.Run != nil {
				b.Run = new(v.Filtered(*b.Run))
			} else {
				b.Coming = flow.Coming(v.Flow.JobState(b.Job.Name), b.Time)
			}
		}
		chain = append(chain, b)
	}
	slices.Reverse(chain)
	return chain
}

// Paused returns who paused a job, or nil, and its next slot.
func (v *Runs) Paused(job *jobs.Job) (by *jobs.Decision, next time.Time) {
	if !v.Sees(job) {
		return nil, next
	}
	return v.Flow.JobState(job.Name).Paused, v.Flow.NextSlot(job)
}

// RerunPreview is what `rerun --downstream` would do, as far as the viewer may know.
type RerunPreview struct {
	flow.BulkPlan
	Hidden int    // how many more runs it affects
	Token  string // the code that confirms exactly this rerun
}

// maxPreviewed is the most downstream nodes that a job may have for PreviewRerun to work.
const maxPreviewed = 1000

// PreviewRerun previews rerunning a run that Get returned, with its downstream runs. It reports
// false if there are too many of those to work through while a page loads.
func (v *Runs) PreviewRerun(run jobs.Run) (RerunPreview, bool, error) {
	node := v.Board().Lineage().Job(run.Job)
	if node == nil {
		return RerunPreview{}, false, nil
	}
	if _, more := lineage.Walk(node, lineage.Downstream, maxPreviewed, maxPreviewed); more {
		return RerunPreview{}, false, nil
	}
	reads := v.cachedFlow()
	plan, err := reads.PlanBulk([]flow.Target{reads.TargetOf(run)}, flow.BulkOptions{
		Downstream: true, Now: v.Now, May: func(job *jobs.Job) bool { return v.Owns(job) || v.Granted("rerun", job.Project) },
	})
	r := RerunPreview{Token: flow.Token(plan.ToRun)}
	hidden := func(t flow.Target) bool {
		if !v.Sees(t.Job) {
			r.Hidden++
		}
		return !v.Sees(t.Job)
	}
	r.ToRun = slices.DeleteFunc(plan.ToRun, hidden)
	r.Pending = slices.DeleteFunc(plan.Pending, hidden)
	r.Stale = slices.DeleteFunc(plan.Stale, func(s flow.Stale) bool { return hidden(s.Target) })
	return r, err == nil, reads.Err()
}

// FilePath is where the API serves one of an attempt's files.
func FilePath(ref jobs.Ref, file string) string {
	return fmt.Sprintf("/api/v1/runs/%s/files/%s?attempt=%d", ref.ID, url.PathEscape(file), ref.Attempt)
}
