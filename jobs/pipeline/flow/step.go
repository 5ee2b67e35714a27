package flow

import (
	"bytes"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
)

// Work is one step to run. Each that is started must come back through Done.
type Work struct {
	Job     *jobs.Job
	Attempt jobs.Attempt // all but its Dir, History and Progress
	Cancel  bool         // call the kind's Cancel instead of Step

	ref  jobs.Ref
	pool *pool
}

// Ref names the attempt that the step belongs to.
func (w *Work) Ref() jobs.Ref { return w.ref }

func (s *State) startStep(l *live, p *pool) {
	s.unready(l)
	l.job = s.jobOf(l)
	traits := l.job.Kind.Traits()
	// A poll stays "waiting", and so costs no write. A step that must not be repeated
	// is always stored as running first.
	if l.Started.IsZero() || traits.Effects && !traits.Resumable {
		l.State, l.Wait, l.Reason, l.Started = jobs.Running, "", locale.Text{}, earliest(l.Started, s.now)
		l.Gate.Holds = nil
		s.dirty[l] = true
	}
	if traits.Effects {
		l.lane.holder = l
	}
	l.lane.step = &Work{Job: l.job, Attempt: s.attemptOf(l), ref: l.Ref(), pool: p}
	l.resumed = false
	p.busy++
	s.effects.Start = append(s.effects.Start, l.lane.step)
	s.setAlarm(l)
}

func (s *State) attemptOf(l *live) jobs.Attempt {
	a := jobs.Attempt{
		Job: l.Job, Run: l.ID, Number: l.Attempt, Slot: l.Slot, NextSlot: graph.Slot{Job: l.job, Time: l.Slot}.Next().Time,
		Started: l.Started, Now: s.now, Checkpoint: l.Checkpoints.Current, Previous: l.Checkpoints.Previous, Resumed: l.resumed,
	}
	if l.Asked != nil {
		a.Asked = l.Asked.At
	}
	if len(l.Causes) > 0 {
		if cause, ok := s.Attempt(l.Causes[0]); ok {
			a.Cause = &cause
		}
	}
	return a
}

// Done takes what a step found.
func (s *State) Done(w *Work, out jobs.Outcome) {
	la := s.lanes[w.Job.Name]
	la.step = nil
	if w.pool != nil {
		w.pool.busy--
	}
	if l := s.runs[w.ref.ID]; l != nil && l.Ref() == w.ref && !l.State.Done() {
		s.advance(l, out)
	} else {
		s.epilogue(w, out)
	}
	s.settle()
	s.offer(la)
}

func (s *State) advance(l *live, out jobs.Outcome) {
	changed := s.absorb(l, out)
	if out.State.Done() {
		if out.State == jobs.Interrupted && s.timedOut(l) {
			s.halt(l)
		}
		s.conclude(l, out.State, out.Reason)
		return
	}
	if changed || l.State != jobs.Waiting || !l.Reason.Equal(out.Reason) {
		s.dirty[l] = true
	}
	s.note(l, out.Reason)
	l.State, l.Wait, l.Timers.Wake = jobs.Waiting, jobs.ForSignal, out.WakeAt
	s.unsettled = append(s.unsettled, l)
}

// absorb keeps all of an outcome but its verdict, and reports whether any was new.
func (s *State) absorb(l *live, out jobs.Outcome) bool {
	changed := len(out.Log) > 0 || out.Rules != nil || out.Post != nil
	if out.Checkpoint != nil && !bytes.Equal(out.Checkpoint, l.Checkpoints.Current) {
		l.Checkpoints.Current, changed = out.Checkpoint, true
	}
	if out.Rules != nil {
		l.Rules = out.Rules
	}
	if out.Post != nil {
		l.Post = out.Post
	}
	l.Down, l.Fault = out.Down, out.Fault
	s.log(l, out.Log...)
	return changed
}
