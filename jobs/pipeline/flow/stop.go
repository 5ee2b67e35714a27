package flow

import (
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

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
