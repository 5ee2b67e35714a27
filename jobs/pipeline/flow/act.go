package flow

import (
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
)

// Start is `run`: it gives a slot its first attempt, reruns a finished one, and
// joins one that is open, which then waits no longer for a delay to pass.
func (s *State) Start(slot graph.Slot, by jobs.Decision) (jobs.Run, error) {
	if !slot.Time.Before(jobs.DayStart(s.now, 1)) {
		return jobs.Run{}, refuse("That slot is of a later day, so it cannot run yet.", "该调度时间在今天之后，暂不能运行。")
	}
	var l *live
	switch t := s.Target(slot); {
	case t.Run == nil:
		l = s.createWithFollowers(slot)
	case t.Run.State.Done():
		return s.Rerun(t, by)
	default:
		if l = s.hold(*t.Run); l.Timers.Wake.After(s.now) && l.Started.IsZero() {
			l.Timers.Wake = time.Time{}
		}
	}
	if l.Doubtful = false; l.Asked == nil {
		l.Asked = &by
	}
	s.touch(l)
	s.settle()
	return l.Run, nil
}

// Rerun gives a finished run a new attempt.
func (s *State) Rerun(t Target, by jobs.Decision) (jobs.Run, error) {
	if !t.Run.State.Done() {
		return jobs.Run{}, refuse("Attempt %d has not finished, so there is nothing to rerun. `cancel` stops it.",
			"第 %d 次尝试尚未结束，无需重跑；可用 cancel 停止。", t.Run.Attempt)
	}
	if err := MayRerun(t); err != nil {
		return jobs.Run{}, err
	}
	l := s.renew(t, by, 0)
	s.settle()
	return l.Run, nil
}

// MayRerun refuses a run whose job's `rerun` forbids another attempt.
func MayRerun(t Target) error {
	if t.Job.Rerun.Allows(*t.Run) {
		return nil
	}
	return refuse("%s has `rerun: %s`, so this run cannot be run again.", "%s 配置了 rerun: %s，本次运行不能重跑。", t.Job.Name, t.Job.Rerun)
}

// renew gives a slot a fresh attempt, stopping the one under way.
func (s *State) renew(t Target, by jobs.Decision, backfill jobs.BackfillID) *live {
	var l *live
	if t.Run == nil {
		l = s.create(t.Slot)
		l.Doubtful = false // the person asked for it, whether or not it ran before
	} else {
		if l = s.hold(*t.Run); !l.State.Done() {
			s.stop(l, by, locale.Textf("stopped by %s, to be run again", "已被 %s 停止并重跑", by.By))
		}
		s.again(l)
		s.wake(l) // the new attempt may wait for a run that an earlier config has waiting for it
	}
	if l.Backfill = backfill; backfill == 0 {
		l.Asked = &by
	}
	l.Timers.Due = s.dueAt(l.Run)
	if t.Run != nil {
		s.emit(jobs.EventRerun, l.Run, &by)
	}
	return l
}

func (s *State) stop(l *live, by jobs.Decision, reason locale.Text) {
	s.halt(l)
	l.Stopped = &by
	s.end(l, jobs.Interrupted, reason)
}

// RerunAll puts every run of a sweep back to waiting at once, so that none can read
// a pass that is about to be replaced.
func (s *State) RerunAll(sweep Sweep, by jobs.Decision) []jobs.Ref {
	refs := make([]jobs.Ref, len(sweep.Again))
	for i, t := range sweep.Again {
		refs[i] = s.renew(t, by, 0).Ref()
	}
	for _, t := range sweep.Pending {
		if l := s.hold(*t.Run); l.Doubtful {
			l.Doubtful = false // the person asked for it, whether or not it ran before
			s.touch(l)
		}
	}
	s.settle()
	return refs
}

// Cancel interrupts an open run.
func (s *State) Cancel(t Target, by jobs.Decision) (jobs.Run, error) {
	if t.Run.State.Done() {
		return jobs.Run{}, refuse("It has already finished, so there is nothing to cancel.", "该运行已结束，无需取消。")
	}
	l := s.hold(*t.Run)
	s.stop(l, by, locale.Textf("cancelled by %s", "已被 %s 取消", by.By))
	s.emit(jobs.EventFinished, l.Run, &by)
	s.settle()
	return l.Run, nil
}

// Leftover returns the attempts that go on though their job has left the config, each
// with the job as it was.
func (s *State) Leftover(name string) []Target {
	var left []Target
	if la := s.lanes[name]; la != nil && s.Graph.Job(name) == nil {
		for _, l := range la.runs {
			if l.job != nil {
				left = append(left, Target{graph.Slot{Job: l.job, Time: l.Slot}, new(l.Run)})
			}
		}
	}
	return left
}

// Approvable reports whether a run is one that `approve` is for.
func Approvable(t Target) bool {
	run := t.Run
	return run.Unresolved() || run.Wait == jobs.ForApproval || !run.State.Done() && !run.Started.IsZero() && t.Job.Kind.Traits().Signal
}

// Approve releases an attempt that ended badly, ends a wait for a file or query as if
// it had come, or lets an `approval` job start.
func (s *State) Approve(t Target, by jobs.Decision) (jobs.Run, error) {
	if !Approvable(t) && !reopenable(t) {
		return jobs.Run{}, undecidable(*t.Run)
	}
	l := s.hold(*t.Run)
	switch {
	case l.Wait == jobs.ForApproval:
		l.Cleared = &by
		s.log(l, locale.Verbatim("its start was approved by "+by.By))
		s.touch(l)
	case l.State.Done():
		l.Approved, l.Rejected = &by, nil
		s.decided(l)
	default:
		s.halt(l)
		l.Approved = &by
		s.end(l, jobs.Passed, locale.Textf("%s ended the wait", "%s 结束了等待", by.By))
	}
	s.emit(jobs.EventApproved, l.Run, &by)
	s.settle()
	return l.Run, nil
}

// reopenable reports whether a rejected run may still be approved: no rerun could ever
// open the question again, or nobody judged the run itself, whose backfill was cancelled.
func reopenable(t Target) bool {
	run := *t.Run
	return run.Rejected != nil && (t.Job.Removed || !t.Job.Rerun.Allows(run) || run.Backfill != 0 && run.Stopped != nil)
}

// Rejectable reports whether a run is one that `reject` is for.
func Rejectable(t Target) bool { return t.Run.Unresolved() || t.Run.Wait == jobs.ForApproval }

// Reject closes the question about a run, and releases nothing.
func (s *State) Reject(t Target, by jobs.Decision) (jobs.Run, error) {
	if !Rejectable(t) {
		return jobs.Run{}, undecidable(*t.Run)
	}
	l := s.hold(*t.Run)
	if l.Rejected = &by; l.State.Done() {
		s.decided(l)
	} else {
		s.end(l, jobs.Interrupted, locale.Textf("its start was rejected by %s", "%s 驳回了启动", by.By))
	}
	s.emit(jobs.EventRejected, l.Run, &by)
	s.settle()
	return l.Run, nil
}

func undecidable(run jobs.Run) error {
	switch {
	case run.Approved != nil:
		return refuse("%s already approved it at %s.", "%s 已于 %s 放行。", run.Approved.By, run.Approved.At.Format("15:04"))
	case run.Rejected != nil:
		return refuse("%s already rejected it at %s. `rerun` opens it again.", "%s 已于 %s 驳回；重跑后可重新决定。", run.Rejected.By, run.Rejected.At.Format("15:04"))
	case run.Cleared != nil:
		return refuse("%s already approved its start at %s.", "%s 已于 %s 批准启动。", run.Cleared.By, run.Cleared.At.Format("15:04"))
	case run.State == jobs.Passed:
		return refuse("It passed, so there is nothing to decide.", "该运行已通过，无需处理。")
	case run.Wait == jobs.ForUpstream:
		return refuse("It is waiting for an upstream run, and that is the one to decide about. `why %s` shows it.", "它在等待上游，应处理的是上游运行；用 why %s 查看。", run.Job)
	default:
		return refuse("It has no verdict yet, so there is nothing to decide.", "该运行尚无结果，暂无需处理。")
	}
}

// Pause makes a job's slots wait. An attempt that has started goes on.
func (s *State) Pause(job *jobs.Job, by jobs.Decision) error {
	if paused := s.Mark(job.Name).Paused; paused != nil {
		return refuse("%s is already paused, by %s.", "%s 已被 %s 暂停。", job.Name, paused.By)
	}
	s.setPaused(job, &by)
	return nil
}

// Resume ends a pause, and returns how many runs were waiting for that.
func (s *State) Resume(job *jobs.Job) (int, error) {
	if s.Mark(job.Name).Paused == nil {
		return 0, refuse("%s is not paused.", "%s 未被暂停。", job.Name)
	}
	waiting := 0
	for _, l := range s.lanes[job.Name].runs {
		if l.Wait == jobs.ForResume {
			waiting++
		}
	}
	s.setPaused(job, nil)
	return waiting, nil
}

func (s *State) setPaused(job *jobs.Job, by *jobs.Decision) {
	la := s.lanes[job.Name]
	la.mark.Paused, s.marked[la] = by, true
	s.unsettled = append(s.unsettled, la.runs...)
	s.settle()
}
