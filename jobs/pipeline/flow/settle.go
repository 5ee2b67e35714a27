package flow

import (
	"maps"
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
	"github.com/sluicebot/sluice/jobs/pipeline/runner"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

// settle works out, for each run that an input touched, what it now waits for.
func (s *State) settle() {
	for s.withdrawApprovals(); len(s.unsettled) > 0; s.withdrawApprovals() {
		batch := s.unsettled
		s.unsettled = nil
		for _, l := range batch {
			if s.runs[l.ID] == l {
				s.place(l)
				s.setAlarm(l)
				s.offer(l.lane)
			}
		}
	}
}

// withdrawApprovals sends the `approval` runs below a withdrawn release back to
// waiting for it: a person lets them start on the result that they will read.
func (s *State) withdrawApprovals() {
	slices.Sort(s.withdrawn)
	for _, name := range slices.Compact(s.withdrawn) {
		for _, edge := range s.Graph.Below(name) {
			for _, l := range s.lane(edge.Job.Name).runs {
				asked := l.Wait == jobs.ForApproval || l.Cleared != nil
				if asked && l.State == jobs.Waiting && l.Started.IsZero() && len(s.Unmet(s.TargetOf(l.Run))) > 0 {
					l.Cleared = nil
					s.touch(l)
				}
			}
		}
	}
	s.withdrawn = nil
}

// place puts a run in line for a worker, or leaves it waiting for something else.
func (s *State) place(l *live) {
	switch {
	case l.State.Done() || l.lane.stepping(l):
	case l.Started.IsZero():
		if s.mayStart(l) {
			s.wait(l, jobs.ForTurn, locale.Textf("waiting for its turn", "排队中"))
			s.ready(l)
		}
	case s.timedOut(l):
		job := l.job
		s.halt(l)
		s.conclude(l, jobs.Interrupted, runner.TimedOut(job.Timeout, job.Kind.Traits()))
	case !l.Timers.Wake.After(s.now):
		s.ready(l)
	}
}

func (s *State) timedOut(l *live) bool {
	return l.job != nil && l.job.Timeout > 0 && !s.now.Before(l.Started.Add(l.job.Timeout))
}

// mayStart reports whether nothing but a free worker stands before an attempt's
// first step. Otherwise it records what does.
func (s *State) mayStart(l *live) bool {
	job := s.Graph.Job(l.Job)
	if job == nil {
		s.interruptRemoved(l)
		return false
	}
	s.recordHolds(l, job)
	s.unblock(l)
	switch {
	case l.lane.mark.Paused != nil:
		s.wait(l, jobs.ForResume, locale.Textf("paused by %s", "已被 %s 暂停", l.lane.mark.Paused.By))
	case l.Timers.Wake.After(s.now) && l.Retry > 0:
		s.wait(l, jobs.ForTime, locale.Textf("retry %d of %d starts at %s", "第 %d/%d 次重试将于 %s 开始", l.Retry, job.Retries, l.Timers.Wake.Format(time.TimeOnly)))
	case l.Timers.Wake.After(s.now):
		s.wait(l, jobs.ForTime, locale.Textf("its slot was moved to %s", "调度时间已改为 %s", l.Timers.Wake.Format(time.TimeOnly)))
	case s.awaitUpstream(l, job):
	case l.Doubtful && job.Kind.Traits().Effects:
		l.StartedBefore = true // as far as `rerun: never` is concerned
		s.conclude(l, jobs.Interrupted, locale.Textf(
			"the store was restored from a backup, and this may have run after that was taken; check, then rerun or approve it",
			"数据已从备份恢复，本任务可能在备份之后运行过；请核实后重跑或放行"))
		return false
	case (job.Approval || l.Gate.NeedsApproval) && l.Cleared == nil:
		l.Gate.NeedsApproval = true
		if l.Wait != jobs.ForApproval {
			s.emit(jobs.EventApprovalNeeded, l.Run, nil)
		}
		s.wait(l, jobs.ForApproval, locale.Textf("waiting for someone to approve its start", "等待批准后启动"))
	default:
		return true
	}
	s.unready(l)
	if l.lane.holder == l && l.Wait != jobs.ForTime {
		l.lane.holder = nil
	}
	return false
}

// heldBack reports whether an upstream run is not released. It goes on from the one
// that held it last time, so that a wide fan-in is not read anew at each release,
// and reads them all again before it says no.
func (s *State) heldBack(l *live, job *jobs.Job) bool {
	if len(job.After) == 0 {
		return false
	}
	slot := graph.Slot{Job: job, Time: l.Slot}
	met := func(need graph.Slot) bool { return s.meets(s.standIn(need), slot, l.Gate.IgnoreUpstream) }
	for len(l.unmet) > 0 && met(l.unmet[0]) {
		l.unmet = l.unmet[1:]
	}
	if len(l.unmet) == 0 {
		l.unmet = slices.DeleteFunc(s.Graph.Needs(slot), met)
		s.recordAbsent(l)
	}
	return len(l.unmet) > 0
}

func (s *State) waitForUpstream(l *live, up Target) {
	slot := schedule.FormatSlot(up.Time, up.Job.Daily())
	s.wait(l, jobs.ForUpstream, jobs.WaitingFor(up.Job.Name, slot))
}

// wait records what a run waits for.
func (s *State) wait(l *live, what jobs.Wait, reason locale.Text) {
	if l.Wait == what && l.Reason.Equal(reason) {
		return
	}
	if what == jobs.ForTurn {
		l.Reason = reason // every run passes through here: not worth a line of its log
	}
	s.note(l, reason)
	l.Wait, s.dirty[l] = what, true
}

func dayKey(job string, slot time.Time) slotKey { return slotKey{job, jobs.DayStart(slot, 0).Unix()} }

// block notes what a run waits for. Until the needed slot has its own run, any of
// that day may turn out to stand in for it.
func (s *State) block(l *live, need graph.Slot, up Target) {
	if l.blocked = dayKey(need.Job.Name, need.Time); up.Run != nil && up.Time.Equal(need.Time) {
		l.blocked = keyOf(up)
	}
	if s.waiters[l.blocked] == nil {
		s.waiters[l.blocked] = map[*live]bool{}
	}
	s.waiters[l.blocked][l] = true
}

func (s *State) unblock(l *live) {
	if delete(s.waiters[l.blocked], l); len(s.waiters[l.blocked]) == 0 {
		delete(s.waiters, l.blocked)
	}
	l.blocked = slotKey{}
}

// wake has the runs that may be waiting for a run looked at again.
func (s *State) wake(up *live) {
	first := len(s.unsettled)
	for _, key := range slices.Compact([]slotKey{dayKey(up.Job, up.Slot), {up.Job, up.Slot.Unix()}}) {
		s.unsettled = slices.AppendSeq(s.unsettled, maps.Keys(s.waiters[key]))
	}
	slices.SortFunc(s.unsettled[first:], byID)
}

func (s *State) setAlarm(l *live) {
	l.alarmAt = earliest(l.Timers.Due, l.Timers.Stuck)
	if !l.State.Done() && !l.lane.stepping(l) {
		if l.Timers.Wake.After(s.now) {
			l.alarmAt = earliest(l.alarmAt, l.Timers.Wake)
		}
		if l.job != nil && l.job.Timeout > 0 {
			l.alarmAt = earliest(l.alarmAt, l.Started.Add(l.job.Timeout))
		}
	}
	if l.alarmAt.IsZero() {
		s.alarms.remove(l)
	} else {
		s.alarms.put(l)
	}
}

// ringAlarms wakes the runs whose time has come, and tells of those that are late.
func (s *State) ringAlarms() {
	var rung []*live
	for l, ok := s.alarms.first(); ok && !l.alarmAt.After(s.now); l, ok = s.alarms.first() {
		s.alarms.remove(l)
		rung = append(rung, l)
	}
	slices.SortFunc(rung, byID)
	chains := newTracer(&s.View)
	ring := func(l *live, at *time.Time, kind jobs.EventKind, owed bool) {
		if at.IsZero() || at.After(s.now) {
			return
		}
		if *at, s.dirty[l] = (time.Time{}), true; owed {
			s.emitDelayed(kind, l.Run, chains.blocker(l.Run))
		}
	}
	for _, l := range rung {
		ring(l, &l.Timers.Due, jobs.EventLate, true)
		ring(l, &l.Timers.Stuck, jobs.EventStuck, l.State == jobs.Waiting && l.Backfill == 0)
	}
	s.unsettled = append(s.unsettled, rung...)
	s.settle()
}
