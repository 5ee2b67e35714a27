package flow

import (
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// Approvable reports whether `approve` applies to a run.
func Approvable(t Target) bool {
	waitsForSignal := !t.Run.State.Done() && !t.Run.Started.IsZero() && t.Job.Kind.Traits().Signal
	return Rejectable(t) || waitsForSignal
}

// Rejectable reports whether `reject` applies to a run.
func Rejectable(t Target) bool { return t.Run.Unresolved() || t.Run.Wait == jobs.ForApproval }

// ApprovableAfterRejection reports whether a rejected run may still be approved. That is so if it
// can never be rerun, or if it was rejected only because its backfill was cancelled.
func ApprovableAfterRejection(t Target) bool {
	run := *t.Run
	return run.Rejected != nil && (t.Job.Removed || !t.Job.Rerun.Allows(run) || run.Backfill != 0 && run.Stopped != nil)
}

// Approve releases an attempt that did not pass, lets a job with `approval` start, or ends a wait
// for a file or query as if the wait had succeeded.
func (s *State) Approve(t Target, by jobs.Decision) (jobs.Run, error) {
	if !Approvable(t) && !ApprovableAfterRejection(t) {
		return jobs.Run{}, nothingToDecide(*t.Run)
	}
	r := s.memory.load(*t.Run)
	switch {
	case r.Wait == jobs.ForApproval:
		r.StartApproved = &by
		s.memory.log(&r.Run, locale.New("run:start_approved", "person", by.By))
		s.memory.touch(r)
	case r.State.Done():
		r.Approved = &by
		r.Rejected = nil
		s.attempts.releaseChanged(r)
	default:
		s.steps.stop(r)
		r.Approved = &by
		s.attempts.end(r, jobs.Passed, locale.New("run:wait_ended", "person", by.By))
	}
	s.memory.emitRun(jobs.EventApproved, r, &by)
	s.settle()
	return r.Run, nil
}

// ApproveUnstored releases missed slots that have no runs. It does not store runs for them.
func (s *State) ApproveUnstored(ranges []Unstored, by jobs.Decision) {
	for _, missed := range ranges {
		j := s.memory.job(missed.Job.Name)
		j.state.Gaps = approveGaps(j.state.Gaps, missed, &by)
		s.memory.saveJob(j)
	}
	if len(ranges) > 0 {
		s.memory.recheck(s.memory.sortedRuns()...)
		s.settle()
	}
}

// Reject records that a person decided not to release a run, or not to let it start.
func (s *State) Reject(t Target, by jobs.Decision) (jobs.Run, error) {
	if !Rejectable(t) {
		return jobs.Run{}, nothingToDecide(*t.Run)
	}
	r := s.memory.load(*t.Run)
	r.Rejected = &by
	if r.State.Done() {
		s.attempts.releaseChanged(r)
	} else {
		s.attempts.end(r, jobs.Interrupted, locale.New("run:start_rejected", "person", by.By))
	}
	s.memory.emitRun(jobs.EventRejected, r, &by)
	s.settle()
	return r.Run, nil
}

func nothingToDecide(run jobs.Run) error {
	const clock = "15:04"
	switch {
	case run.Approved != nil:
		return refuse("run:already_approved", "person", run.Approved.By, "time", run.Approved.At.Format(clock))
	case run.Rejected != nil:
		return refuse("run:already_rejected", "person", run.Rejected.By, "time", run.Rejected.At.Format(clock))
	case run.StartApproved != nil:
		return refuse("run:start_already_approved", "person", run.StartApproved.By, "time", run.StartApproved.At.Format(clock))
	case run.State == jobs.Passed:
		return refuse("run:already_passed")
	case run.Wait == jobs.ForUpstream:
		return refuse("run:decide_upstream", "job", run.Job)
	default:
		return refuse("run:no_result_yet")
	}
}
