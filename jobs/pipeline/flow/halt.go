package flow

import (
	"slices"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

// halt stops whatever an attempt has under way, here or on another system.
func (s *State) halt(l *live) {
	switch {
	case l.lane.stepping(l):
		// Only its outcome will tell whether it started something remote.
		s.effects.Stop = append(s.effects.Stop, l.lane.step)
		if isRemote(l.job) {
			l.Checkpoints.ToCancel = l.Checkpoints.Current
		}
	case l.job != nil:
		s.stopRemote(l, l.job, s.attemptOf(l))
	}
}

func isRemote(job *jobs.Job) bool {
	_, remote := job.Kind.(jobs.Canceller)
	return remote
}

// stopRemote has the work that an attempt's checkpoint names stopped before the job's next step.
func (s *State) stopRemote(l *live, job *jobs.Job, a jobs.Attempt) {
	if isRemote(job) && a.Checkpoint != nil {
		l.Checkpoints.ToCancel = a.Checkpoint
		l.lane.stops = append(l.lane.stops, &Work{Job: job, Attempt: a, Cancel: true, ref: jobs.Ref{ID: a.Run, Attempt: a.Number}})
		s.touch(l)
	}
}

// resumeStop takes up a stop that the last service owed. One from a backup is dropped:
// it was most likely made, and what runs there now is other work.
func (s *State) resumeStop(l *live) {
	if l.Checkpoints.ToCancel == nil {
		return
	}
	job, checkpoint := s.Graph.Job(l.Job), l.Checkpoints.ToCancel
	l.Checkpoints.ToCancel = nil
	s.touch(l)
	if job != nil && !l.Doubtful {
		s.stopRemote(l, job, jobs.Attempt{Job: l.Job, Run: l.ID, Number: l.Attempt, Slot: l.Slot, Now: s.now, Checkpoint: checkpoint})
	}
}

// epilogue takes a step whose attempt was ended or replaced meanwhile. The verdict
// stands; what the step did is kept for the record.
func (s *State) epilogue(w *Work, out jobs.Outcome) {
	if isRemote(w.Job) {
		s.followStop(w, out)
	}
	if out.State == jobs.Passed && w.Job.Kind.Traits().Effects {
		out.Log = append(slices.Clip(out.Log), locale.Verbatim("the work was done before it could be stopped"))
	}
	run, found := s.Attempt(w.ref)
	if !found {
		return
	}
	out.Post, out.Down = nil, ""
	record := &live{Run: run}
	if !s.absorb(record, out) {
		return
	}
	latest, _ := s.Run(run.ID)
	l := s.hold(latest)
	if l.Attempt == run.Attempt {
		l.Run = record.Run
	} else {
		s.change.Runs = append(s.change.Runs, record.Run)
		if record.Checkpoints.Current != nil && l.Started.IsZero() {
			l.Checkpoints.Previous = record.Checkpoints.Current
		}
	}
	s.touch(l)
}

// followStop settles the stop that was owed, or makes it now that the step which it waited for is back.
func (s *State) followStop(w *Work, out jobs.Outcome) {
	latest, found := s.Run(w.ref.ID)
	if !found {
		return
	}
	l := s.hold(latest)
	l.Checkpoints.ToCancel = nil
	s.touch(l)
	switch {
	case w.Cancel && out.State == jobs.Failed:
		// People were told that it is cancelled, and would take the remote work for stopped.
		s.emitNotice(l.Job, locale.Textf(
			"The workflow of %s (%s) could not be stopped, and may still be running: %s", "%s（%s）的工作流未能停止，可能仍在运行：%s",
			l.Job, schedule.FormatSlot(l.Slot, w.Job.Daily()), out.Reason))
	case !w.Cancel && out.State != jobs.Passed:
		a := w.Attempt
		if a.Now = s.now; out.Checkpoint != nil {
			a.Checkpoint = out.Checkpoint
		}
		s.stopRemote(l, w.Job, a)
	}
}
