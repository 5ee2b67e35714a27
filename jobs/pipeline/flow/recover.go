package flow

import (
	"cmp"
	"maps"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
)

// Open loads the stored state, and recovers the attempts that were open when the service stopped.
func Open(store Store, g *graph.Graph, now time.Time) (*State, error) {
	s := newState(store, g, now)
	return s, s.load(nil, nil)
}

// Reopen returns the state as it was last stored, to replace one that an input left half changed.
// g is the config at the time of that commit. inProgress holds the steps that had started and had
// not returned by then. Unlike after a restart, those steps continue.
func (s *State) Reopen(g *graph.Graph, inProgress []*Work) (*State, error) {
	fresh := newState(s.store, g, s.Now())
	fresh.attempts.ended = maps.Clone(s.attempts.ended)
	return fresh, fresh.load(s.memory.runs, inProgress)
}

// load fills a new State from the store. Its arguments are empty, except for Reopen.
func (s *State) load(previous map[jobs.RunID]*liveRun, inProgress []*Work) error {
	states, statesErr := s.store.JobStates()
	runs, runsErr := s.store.OpenRuns()
	lastRun, lastBackfill, idsErr := s.store.LastIDs()
	if err := cmp.Or(statesErr, runsErr, idsErr); err != nil {
		return err
	}
	s.attempts.lastID = lastRun
	s.lastBackfill = lastBackfill
	for _, state := range states {
		s.memory.job(state.Job).state = state
	}
	open := make([]*liveRun, len(runs))
	for i, run := range runs {
		open[i] = s.memory.load(run)
	}
	s.applyConfig(s.View.Graph)
	for _, w := range inProgress {
		s.memory.job(w.Job.Name).step = w
		if w.pool != nil {
			w.pool = s.queue.poolFor(w.Job)
			w.pool.busy++
		}
	}
	for _, r := range open {
		step := r.owner.step
		if step == nil || step.Ref.ID != r.ID {
			s.steps.resumeCancel(r)
		}
		switch before := previous[r.ID]; {
		case r.State.Done():
		case r.inStep():
			r.continueWith(step.Job)
		case r.Wait == jobs.ForSignal && before != nil && before.Ref() == r.Ref() && before.definition != nil:
			// Between two polls, the attempt keeps the definition that it started with.
			r.continueWith(before.definition)
			r.resumed = before.resumed
		default:
			s.steps.recover(r)
		}
	}
	s.settle()
	return s.Err()
}

// recover decides how an attempt continues that was open when the service stopped.
func (s *steps) recover(r *liveRun) {
	job := s.configured(r.Job)
	if r.Started.IsZero() {
		if r.Retry > 0 && job != nil && hasEffects(job) && r.owner.occupant == nil {
			r.owner.occupant = r
		}
		return
	}
	if job == nil {
		s.attempts.finish(r, jobs.Interrupted, locale.New("run:job_removed"))
		return
	}
	running := r.State == jobs.Running
	switch traits := job.Kind.Traits(); {
	case running && traits.Lingers:
		s.attempts.finish(r, jobs.Interrupted, locale.New("run:stopped_during_statement"))
	case running && traits.Effects && !traits.Resumable:
		s.attempts.finish(r, jobs.Interrupted, locale.New("run:stopped_outcome_unknown"))
	case running && !traits.Effects && r.Checkpoints.Current == nil:
		r.State = jobs.Waiting
		r.Started = time.Time{}
		s.log(&r.Run, locale.New("run:stopped_starts_again"))
		s.touch(r)
	default:
		r.definition = job
		r.resumed = true
		if running {
			s.waitForNextStep(r, locale.New("run:resumed"), time.Time{})
			s.save(r)
		}
		if occupant := r.owner.occupant; traits.Effects && (occupant == nil || occupant.Started.IsZero()) {
			r.owner.occupant = r
		}
	}
}
