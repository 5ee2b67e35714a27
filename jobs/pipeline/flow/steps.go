package flow

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

// Work is one step to run. Every step that is started must be passed to State.Done.
type Work struct {
	Job     *jobs.Job
	Ref     jobs.Ref     // the attempt that the step belongs to
	Attempt jobs.Attempt // without its Dir, History and Progress
	Cancel  bool         // call the kind's Cancel instead of Step

	pool *pool
}

// steps starts and stops the steps of attempts, and records their outcomes.
type steps struct {
	*memory
	attempts *attempts
}

func (s *steps) start(r *liveRun, p *pool) {
	r.dequeue()
	r.continueWith(s.definitionOf(r))
	// A poll stays in the state Waiting, so that it needs no write. A step that must not be
	// repeated is always stored as Running first.
	if traits := r.definition.Kind.Traits(); r.Started.IsZero() || traits.Effects && !traits.Resumable {
		r.State = jobs.Running
		r.Wait = ""
		r.Reason = locale.Text{}
		r.Started = earliest(r.Started, s.now)
		r.Gate.Holds = nil
		s.save(r)
	}
	r.owner.step = &Work{Job: r.definition, Attempt: s.attemptOf(r), Ref: r.Ref(), pool: p}
	r.resumed = false
	p.busy++
	s.effects.Start = append(s.effects.Start, r.owner.step)
}

func (s *steps) attemptOf(r *liveRun) jobs.Attempt {
	a := jobs.Attempt{
		Job: r.Job, Run: r.ID, Number: r.Attempt, Started: r.Started, Now: s.now,
		Slot: r.Slot, NextSlot: graph.Slot{Job: r.definition, Time: r.Slot}.Next().Time,
		Checkpoint: r.Checkpoints.Current, Previous: r.Checkpoints.Previous, Resumed: r.resumed,
	}
	if r.Asked != nil {
		a.Asked = r.Asked.At
	}
	if len(r.Causes) > 0 {
		if cause, ok := s.view.Attempt(r.Causes[0]); ok {
			a.Cause = &cause
		}
	}
	return a
}

func (s *steps) done(w *Work, out jobs.Outcome) {
	s.job(w.Job.Name).step = nil
	if w.pool != nil {
		w.pool.busy--
	}
	if r := s.runs[w.Ref.ID]; r != nil && r.Ref() == w.Ref && !r.State.Done() {
		s.advance(r, out)
	} else {
		s.recordLateOutcome(w, out)
	}
}

func (s *steps) advance(r *liveRun, out jobs.Outcome) {
	changed := s.recordDetails(&r.Run, out)
	if out.State.Done() {
		if out.State == jobs.Interrupted && s.reached(r.deadline()) {
			s.stop(r)
		}
		s.attempts.finish(r, out.State, out.Reason)
		return
	}
	if changed || r.State != jobs.Waiting || !r.Reason.Equal(out.Reason) {
		s.save(r)
	}
	s.waitForNextStep(r, out.Reason, out.WakeAt)
}

func (s *steps) waitForNextStep(r *liveRun, reason locale.Text, wake time.Time) {
	s.setReason(r, reason)
	r.State = jobs.Waiting
	r.Wait = jobs.ForSignal
	r.Timers.Wake = wake
	s.recheck(r)
}

// recordDetails copies all of an outcome into a run, except for its state and reason. It reports
// whether anything was new.
func (s *steps) recordDetails(run *jobs.Run, out jobs.Outcome) bool {
	changed := len(out.Log) > 0 || out.Rules != nil || out.Post != nil
	if out.Checkpoint != nil && !bytes.Equal(out.Checkpoint, run.Checkpoints.Current) {
		run.Checkpoints.Current = out.Checkpoint
		changed = true
	}
	if out.Rules != nil {
		run.Rules = out.Rules
	}
	run.Post = cmp.Or(out.Post, run.Post)
	run.Down = out.Down
	run.Fault = out.Fault
	s.log(run, out.Log...)
	return changed
}

// recordLateOutcome handles a step whose attempt was ended or replaced while the step ran. The
// attempt keeps its state, and what the step did is only added to its record.
func (s *steps) recordLateOutcome(w *Work, out jobs.Outcome) {
	if isRemote(w.Job) {
		s.continueCancel(w, out)
	}
	if out.State == jobs.Passed && hasEffects(w.Job) {
		out.Log = append(slices.Clip(out.Log), locale.New("run:done_before_stop"))
	}
	out.Post = nil
	out.Down = ""
	run, found := s.view.Attempt(w.Ref)
	if !found || !s.recordDetails(&run, out) {
		return
	}
	latest, _ := s.view.Run(run.ID)
	r := s.load(latest)
	if r.Attempt == run.Attempt {
		r.Run = run
	} else {
		s.change.Runs = append(s.change.Runs, run)
		if run.Checkpoints.Current != nil && r.Started.IsZero() {
			r.Checkpoints.Previous = run.Checkpoints.Current
		}
	}
	s.touch(r)
}

// stop stops the work that an attempt has in progress, in this process or on another system.
func (s *steps) stop(r *liveRun) {
	switch {
	case r.inStep():
		// Only the step's outcome will show whether it started any remote work.
		s.effects.Stop = append(s.effects.Stop, r.owner.step)
		if isRemote(r.definition) {
			r.Checkpoints.ToCancel = r.Checkpoints.Current
		}
	case r.definition != nil:
		s.cancelRemote(r, r.definition, s.attemptOf(r))
	}
}

func isRemote(job *jobs.Job) bool {
	_, remote := job.Kind.(jobs.Canceller)
	return remote
}

// cancelRemote queues the cancellation of the remote work that an attempt's checkpoint identifies.
func (s *steps) cancelRemote(r *liveRun, job *jobs.Job, a jobs.Attempt) {
	if isRemote(job) && a.Checkpoint != nil {
		r.Checkpoints.ToCancel = a.Checkpoint
		r.owner.cancels = append(r.owner.cancels, &Work{Job: job, Attempt: a, Cancel: true, Ref: jobs.Ref{ID: a.Run, Attempt: a.Number}})
		s.touch(r)
	}
}

// resumeCancel repeats a cancellation that had not finished when the service stopped. It drops one
// that comes from a restored backup: that one was probably made, and the remote system may be
// running other work by now.
func (s *steps) resumeCancel(r *liveRun) {
	checkpoint := r.Checkpoints.ToCancel
	if checkpoint == nil {
		return
	}
	r.Checkpoints.ToCancel = nil
	s.touch(r)
	if job := s.configured(r.Job); job != nil && !r.MayHaveRun {
		s.cancelRemote(r, job, jobs.Attempt{Job: r.Job, Run: r.ID, Number: r.Attempt, Slot: r.Slot, Now: s.now, Checkpoint: checkpoint})
	}
}

// continueCancel handles the outcome of a cancellation, or of the step that a cancellation had to
// wait for.
func (s *steps) continueCancel(w *Work, out jobs.Outcome) {
	latest, found := s.view.Run(w.Ref.ID)
	if !found {
		return
	}
	r := s.load(latest)
	r.Checkpoints.ToCancel = nil
	s.touch(r)
	switch {
	case w.Cancel && out.State == jobs.Failed:
		// People have seen that the run is cancelled, and would assume that the remote work stopped.
		slot := schedule.FormatSlot(r.Slot, w.Job.Daily())
		s.notify(r.Job, locale.New("run:workflow_not_stopped", "job", r.Job, "slot", slot, "error", out.Reason))
	case !w.Cancel && out.State != jobs.Passed:
		a := w.Attempt
		a.Now = s.now
		if out.Checkpoint != nil {
			a.Checkpoint = out.Checkpoint
		}
		s.cancelRemote(r, w.Job, a)
	}
}
