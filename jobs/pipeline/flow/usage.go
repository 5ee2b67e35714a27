package flow

import (
	"maps"
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
)

// InUse reports whether an attempt in progress started with a job of this graph.
func (s *State) InUse(g *graph.Graph) bool {
	for name, j := range s.memory.jobs {
		job := g.Job(name)
		uses := func(r *liveRun) bool { return r.definition == job }
		if job != nil && (j.step != nil && j.step.Job == job || slices.ContainsFunc(j.runs, uses)) {
			return true
		}
	}
	return false
}

// Leftover returns the attempts of a removed job that are still in progress, each with the job's
// old definition.
func (s *State) Leftover(name string) []Target {
	var running []Target
	if j := s.memory.jobs[name]; j != nil && s.View.Graph.Job(name) == nil {
		for _, r := range j.runs {
			if r.definition != nil {
				running = append(running, withRun(r.definition, r.Run))
			}
		}
	}
	return running
}

// Load holds the counts that the service's metrics show.
type Load struct {
	Running int
	Waiting map[jobs.Wait]int
	Lag     time.Duration      // the longest time that a run has been ready without getting a worker
	Ended   map[jobs.State]int // attempts since the service started
}

// Load counts the open runs.
func (s *State) Load() Load {
	load := Load{Waiting: map[jobs.Wait]int{}, Ended: maps.Clone(s.attempts.ended)}
	for _, r := range s.memory.runs {
		switch r.State {
		case jobs.Running:
			load.Running++
		case jobs.Waiting:
			load.Waiting[r.Wait]++
		}
		if r.rank != nil && r.Backfill == 0 {
			load.Lag = max(load.Lag, s.Now().Sub(r.readyAt))
		}
	}
	return load
}
