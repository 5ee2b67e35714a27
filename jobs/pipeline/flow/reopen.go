package flow

import (
	"maps"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
)

// Reopen returns the state as it was last stored, to replace one that an input left half
// changed. g is the config of that moment, and underWay holds the steps that had been
// started and had not come back. Unlike after a restart, those steps go on.
func (s *State) Reopen(store Store, g *graph.Graph, underWay []*Work) (*State, error) {
	fresh, open, err := load(store, g, s.now)
	if err != nil {
		return nil, err
	}
	fresh.ended = maps.Clone(s.ended)
	for _, w := range underWay {
		fresh.adoptStep(w)
	}
	for _, l := range open {
		step := l.lane.step
		if step == nil || step.ref.ID != l.ID {
			fresh.resumeStop(l)
		}
		switch before := s.runs[l.ID]; {
		case l.State.Done():
		case l.lane.stepping(l):
			l.adopt(step.Job)
		case l.Wait == jobs.ForSignal && before != nil && before.Ref() == l.Ref() && before.job != nil:
			// Between two polls, the attempt keeps the job that it started with.
			l.adopt(before.job)
			l.resumed = before.resumed
		default:
			fresh.recover(l)
		}
	}
	fresh.settle()
	return fresh, fresh.Err()
}

// adoptStep has a step that is under way occupy its job and its worker again.
func (s *State) adoptStep(w *Work) {
	s.lane(w.Job.Name).step = w
	if w.pool != nil {
		w.pool = s.poolFor(w.Job.Kind.Traits())
		w.pool.busy++
	}
}

// adopt lets an attempt that has started go on with a job.
func (l *live) adopt(job *jobs.Job) {
	l.job = job
	if job.Kind.Traits().Effects {
		l.lane.holder = l
	}
}
