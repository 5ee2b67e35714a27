package flow

import (
	"cmp"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
)

// Refusal is the error for a command that the state of a run does not allow.
type Refusal struct{ Text locale.Text }

func (r *Refusal) Error() string { return r.Text.String() }

func refuse(code locale.Code, args ...any) error { return &Refusal{locale.New(code, args...)} }

// Start implements `run`. It gives a slot its first attempt, or reruns a finished one. If the slot
// has an open run, that run stops waiting for any delay.
func (s *State) Start(slot graph.Slot, by jobs.Decision) (jobs.Run, error) {
	if !slot.Time.Before(jobs.DayStart(s.Now(), 1)) {
		return jobs.Run{}, refuse("run:slot_in_future")
	}
	var r *liveRun
	switch t := s.View.Target(slot); {
	case t.Run == nil:
		r = s.attempts.createWithFollowers(slot)
	case t.Run.State.Done():
		return s.Rerun(t, by)
	default:
		r = s.memory.load(*t.Run)
		if r.Timers.Wake.After(s.Now()) && r.Started.IsZero() {
			r.Timers.Wake = time.Time{}
		}
	}
	r.MayHaveRun = false // the person asked for it, whether or not it ran before
	r.Asked = cmp.Or(r.Asked, &by)
	s.memory.touch(r)
	s.settle()
	return r.Run, nil
}

// Rerun gives a finished run a new attempt.
func (s *State) Rerun(t Target, by jobs.Decision) (jobs.Run, error) {
	if !t.Run.State.Done() {
		return jobs.Run{}, refuse("run:not_finished", "attempt", t.Run.Attempt)
	}
	if err := MayRerun(t); err != nil {
		return jobs.Run{}, err
	}
	r := s.newAttempt(t, by, 0)
	s.settle()
	return r.Run, nil
}

// MayRerun returns a Refusal if the job's `rerun` setting forbids another attempt of a run.
func MayRerun(t Target) error {
	if t.Job.Rerun.Allows(*t.Run) {
		return nil
	}
	return refuse("run:rerun_forbidden", "job", t.Job.Name, "policy", t.Job.Rerun)
}

// RerunAll puts all the runs of a plan back to waiting at once, so that none of them can use an
// upstream result that is about to be replaced.
func (s *State) RerunAll(plan BulkPlan, by jobs.Decision) []jobs.Ref {
	refs := make([]jobs.Ref, len(plan.ToRun))
	for i, t := range plan.ToRun {
		refs[i] = s.newAttempt(t, by, 0).Ref()
	}
	for _, t := range plan.Pending {
		if r := s.memory.load(*t.Run); r.MayHaveRun {
			r.MayHaveRun = false
			s.memory.touch(r)
		}
	}
	s.settle()
	return refs
}

// newAttempt gives a slot an attempt that a person asked for. It stops any attempt in progress.
func (s *State) newAttempt(t Target, by jobs.Decision, backfill jobs.BackfillID) *liveRun {
	var r *liveRun
	if t.Run == nil {
		r = s.attempts.create(t.Slot)
		r.MayHaveRun = false
	} else {
		r = s.memory.load(*t.Run)
		if !r.State.Done() {
			s.interrupt(r, by, locale.New("run:stopped_for_rerun", "person", by.By))
		}
		s.attempts.beginNext(r)
		// After an edit reversed a dependency, the new attempt and a waiting run may form a cycle.
		s.attempts.wakeDownstream(r)
	}
	r.Backfill = backfill
	if backfill == 0 {
		r.Asked = &by
	}
	r.Timers.Due = s.attempts.dueAt(r.Run)
	if t.Run != nil {
		s.memory.emitRun(jobs.EventRerun, r, &by)
	}
	return r
}

// Cancel interrupts an open run.
func (s *State) Cancel(t Target, by jobs.Decision) (jobs.Run, error) {
	if t.Run.State.Done() {
		return jobs.Run{}, refuse("run:already_finished")
	}
	r := s.memory.load(*t.Run)
	s.interrupt(r, by, locale.New("run:cancelled_by", "person", by.By))
	s.memory.emitRun(jobs.EventFinished, r, &by)
	s.settle()
	return r.Run, nil
}

func (s *State) interrupt(r *liveRun, by jobs.Decision, reason locale.Text) {
	s.steps.stop(r)
	r.Stopped = &by
	s.attempts.end(r, jobs.Interrupted, reason)
}
