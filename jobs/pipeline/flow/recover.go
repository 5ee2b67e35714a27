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
	s, open, err := load(store, g, now)
	if err != nil {
		return nil, err
	}
	for _, r := range open {
		s.steps.resumeCancel(r)
		s.steps.recover(r)
	}
	s.settle()
	return s, s.Err()
}

// Reopen returns the state as it was last stored, to replace one that an input left half changed.
// g is the config at the time of that commit. inProgress holds the steps that had started and had
// not returned by then. Unlike after a restart, those steps continue.
func (s *State) Reopen(g *graph.Graph, inProgress []*Work) (*State, error) {
	fresh, open, err := load(s.store, g, s.Now())
	if err != nil {
		return nil, err
	}
	fresh.attempts.ended = maps.Clone(s.attempts.ended)
	for _, w := range inProgress {
		fresh.memory.job(w.Job.Name).step = w
		if w.pool != nil {
			w.pool = fresh.queue.poolFor(w.Job)
			w.pool.busy++
		}
	}
	for _, r := range open {
		step := r.owner.step
		if step == nil || step.Ref.ID != r.ID {
			fresh.steps.resumeCancel(r)
		}
		switch before := s.memory.runs[r.ID]; {
		case r.State.Done():
		case r.inStep():
			r.continueWith(step.Job)
		case r.Wait == jobs.ForSignal && before != nil && before.Ref() == r.Ref() && before.definition != nil:
			// Between two polls, the attempt keeps the definition that it started with.
			r.continueWith(before.definition)
			r.resumed = before.resumed
		default:
			fresh.steps.recover(r)
		}
	}
	fresh.settle()
	return fresh, fresh.Err()
}

// load reads the stored state. It also returns the open runs, which the caller must recover.
func load(store Store, g *graph.Graph, now time.Time) (*State, []*liveRun, error) {
	states, statesErr := store.Marks()
	runs, runsErr := store.OpenRuns()
	lastRun, lastBackfill, idsErr := store.LastIDs()
	if err := cmp.Or(statesErr, runsErr, idsErr); err != nil {
		return nil, nil, err
	}
	s := newState(store, g, now)
	s.attempts.lastID = lastRun
	s.lastBackfill = lastBackfill
	for _, state := range states {
		s.memory.job(state.Job).state = state
	}
	open := make([]*liveRun, len(runs))
	for i, run := range runs {
		open[i] = s.memory.load(run)
	}
	s.applyConfig(g)
	return s, open, nil
}

// recover decides how an attempt continues that was open when the service stopped.
func (s *steps) recover(r *liveRun) {
	job := s.configured(r.Job)
	switch {
	case r.State.Done():
		return
	case r.Started.IsZero():
		if r.Retry > 0 && job != nil && hasEffects(job) && r.owner.occupant == nil {
			r.owner.occupant = r
		}
		return
	case job == nil:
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
