package flow

import (
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
	"github.com/sluicebot/sluice/jobs/pipeline/runner"
)

// stuckAfter is how long a run may wait before that alone is worth an alert.
const stuckAfter = 24 * time.Hour

// create makes a slot's first attempt.
func (s *State) create(slot graph.Slot) *live {
	replacesRelease := false
	if slot.Job.Schedule == nil {
		// The day's latest run answers for such a job, so a new run is what a rerun is to others.
		last, found := s.Last(slot.Job.Name, jobs.DayStart(slot.Time, 0), slot.Time)
		replacesRelease = found && (last.Released() || last.Withdrawn)
	}
	s.shrinkGap(slot)
	l := s.firstAttempt(slot)
	l.Withdrawn = replacesRelease
	return l
}

func (s *State) firstAttempt(slot graph.Slot) *live {
	s.lastRun++
	l := s.hold(jobs.Run{ID: s.lastRun, Job: slot.Job.Name, Slot: slot.Time})
	s.begin(l, jobs.Run{Attempt: 1, Doubtful: !slot.Time.After(l.lane.mark.DoubtfulUntil)})
	return l
}

// createWithFollowers also creates the runs of the jobs that take their slots from this one.
func (s *State) createWithFollowers(slot graph.Slot) *live {
	l := s.create(slot)
	for _, edge := range s.Graph.Below(slot.Job.Name) {
		follower := graph.Slot{Job: edge.Job, Time: slot.Time}
		if edge.Job.Follows != slot.Job.Name || edge.Job.Schedule != nil && !edge.Job.Schedule.Latest(slot.Time).Equal(slot.Time) {
			continue
		}
		if _, exists := s.At(follower); !exists {
			s.createWithFollowers(follower)
		}
	}
	return l
}

// again replaces a finished attempt with the next, which withdraws its release.
func (s *State) again(l *live) {
	old := l.Run
	old.Timers.Due, old.Checkpoints.ToCancel = time.Time{}, nil
	if old.Released() {
		s.withdrawn = append(s.withdrawn, l.Job)
	}
	s.change.Runs = append(s.change.Runs, old)
	next := jobs.Run{
		Attempt: old.Attempt + 1, StartedBefore: old.StartedBefore || !old.Started.IsZero(), Causes: old.Causes[:min(len(old.Causes), 1)],
		Gate: jobs.Gate{IgnoreUpstream: old.Gate.IgnoreUpstream}, Timers: jobs.Timers{Due: l.Timers.Due},
		Checkpoints: jobs.Checkpoints{Previous: old.Checkpoints.Current, ToCancel: l.Checkpoints.ToCancel},
	}
	next.Withdrawn = old.Withdrawn || old.Released()
	if old.Started.IsZero() {
		// Cancelling and rerunning is no way around what a run was waiting for.
		next.Gate.Holds, next.Gate.NeedsApproval = old.Gate.Holds, old.Gate.NeedsApproval
	}
	if next.Checkpoints.Previous == nil {
		next.Checkpoints.Previous = old.Checkpoints.Previous
	}
	s.begin(l, next)
}

func (s *State) begin(l *live, run jobs.Run) {
	run.ID, run.Job, run.Slot, run.Project = l.ID, l.Job, l.Slot, s.JobOrRemoved(l.Job).Project
	run.State, run.Created, run.Timers.Stuck = jobs.Waiting, s.now, s.now.Add(stuckAfter)
	if run.Attempt == 1 && s.now.Sub(run.Slot) < stuckAfter {
		run.Timers.Stuck = run.Slot.Add(stuckAfter)
	}
	run.Timers.Due = s.dueAt(run)
	l.Run, l.job, l.unmet, l.resumed = run, nil, nil, false
	l.recorded = false
	s.touch(l)
}

// dueAt returns when to say that a run is late, or zero if that is not owed.
func (s *State) dueAt(run jobs.Run) time.Time {
	job := s.Graph.Job(run.Job)
	if job == nil || job.Due == nil || run.Backfill != 0 || run.Released() || run.Rejected != nil {
		return time.Time{}
	}
	if due := job.Due.For(run.Slot); due.After(s.now) {
		return due
	}
	return run.Timers.Due
}

// end gives an attempt its last state, and tells nobody.
func (s *State) end(l *live, state jobs.State, reason locale.Text) {
	s.unready(l)
	s.unblock(l)
	if l.lane.holder == l {
		l.lane.holder = nil
	}
	s.note(l, reason)
	s.ended[state]++
	l.State, l.Wait, l.Finished, l.Timers.Wake, l.Timers.Stuck, l.job = state, "", s.now, time.Time{}, time.Time{}, nil
	s.decided(l)
}

// decided follows any change to whether a finished attempt is released.
func (s *State) decided(l *live) {
	l.Timers.Due = s.dueAt(l.Run)
	s.touch(l)
	if l.Released() {
		s.wake(l)
	}
}

// note sets a reason, and logs it if it is new.
func (s *State) note(l *live, reason locale.Text) {
	if !reason.Equal(l.Reason) && !reason.IsZero() {
		s.log(l, reason)
	}
	l.Reason = reason
}

// log keeps the first and the latest lines of a log that grows too long.
func (s *State) log(l *live, lines ...locale.Text) {
	const head, most = 50, 2000
	log := slices.Clip(l.Log) // a copy of the run may share the array
	for _, line := range lines {
		log = append(log, jobs.LogLine{At: s.now, Text: line})
	}
	if len(log) > most {
		log = slices.Concat(log[:head], []jobs.LogLine{{At: s.now, Text: locale.Verbatim("…")}}, log[len(log)-most+head+1:])
	}
	l.Log = log
}

// conclude ends an attempt by its own verdict: it is retried, or told and acted on.
func (s *State) conclude(l *live, state jobs.State, reason locale.Text) {
	job := l.job
	s.end(l, state, reason)
	if s.Graph.Job(l.Job) == nil {
		s.emit(jobs.EventFinished, l.Run, nil)
		return
	}
	if job != nil && runner.Retries(job, state, l.Retry) {
		s.retry(l, job)
		return
	}
	s.emit(jobs.EventFinished, l.Run, nil)
	switch job := s.Graph.Job(l.Job); state {
	case jobs.NotPassed:
		s.startHandlers(l.Run, job.IfNotPassed)
	case jobs.Failed, jobs.Interrupted:
		s.startHandlers(l.Run, job.IfFailed)
	}
	if queued := l.Causes; len(queued) > 1 {
		doubtful := l.Doubtful
		s.again(l)
		l.Causes, l.Doubtful = queued[1:], doubtful
	}
}

func (s *State) retry(l *live, job *jobs.Job) {
	l.Retried = true
	old := l.Run
	s.again(l)
	l.Retry, l.Timers.Wake = old.Retry+1, s.now.Add(job.RetryDelay)
	l.Asked, l.Cleared, l.Backfill, l.Causes, l.Doubtful = old.Asked, old.Cleared, old.Backfill, old.Causes, old.Doubtful
	l.Timers.Due = s.dueAt(l.Run)
	if job.Kind.Traits().Effects {
		l.lane.holder = l // a later slot must not slip in between two tries
	}
}

// startHandlers starts the jobs of if_not_passed or if_failed for the cause's slot.
// One that is already at work there gets another attempt when it is done.
func (s *State) startHandlers(cause jobs.Run, names []string) {
	for _, name := range names {
		var l *live
		switch t := s.Target(graph.Slot{Job: s.Graph.Job(name), Time: cause.Slot}); {
		case t.Run == nil:
			l = s.createWithFollowers(t.Slot)
		case !t.Run.State.Done():
			if l = s.hold(*t.Run); len(l.Causes) == 0 && !l.Started.IsZero() {
				l.Causes = []jobs.Ref{{}} // the attempt under way has no cause
			}
		case t.Job.Rerun.Allows(*t.Run):
			l = s.hold(*t.Run)
			s.again(l)
			l.Causes = nil
		default:
			continue
		}
		l.Causes, l.Doubtful = append(slices.Clip(l.Causes), cause.Ref()), l.Doubtful || cause.Doubtful
		s.touch(l)
	}
}

// recover deals with an attempt that was open when the last service ended.
func (s *State) recover(l *live) {
	job := s.Graph.Job(l.Job)
	switch {
	case l.State.Done():
		return
	case l.Started.IsZero():
		if l.Retry > 0 && job != nil && job.Kind.Traits().Effects && l.lane.holder == nil {
			l.lane.holder = l
		}
		return
	case job == nil:
		s.conclude(l, jobs.Interrupted, leftConfig)
		return
	}
	switch traits := job.Kind.Traits(); {
	case l.State == jobs.Running && traits.Lingers:
		s.conclude(l, jobs.Interrupted, locale.Textf(
			"Sluice stopped while this ran, so whether it took effect is unknown. Its statement may still be running on the database, "+
				"and may still commit; wait until it has ended there, and check the table before you rerun it",
			"运行期间 Sluice 停止，是否已生效未知。语句可能仍在数据库上运行，并可能稍后提交；请等它结束并核实表中数据后再重跑"))
	case l.State == jobs.Running && traits.Effects && !traits.Resumable:
		s.conclude(l, jobs.Interrupted, locale.Textf(
			"Sluice stopped while this ran, so whether it took effect is unknown; check before you rerun it",
			"运行期间 Sluice 停止，是否已生效未知；请核实后再重跑"))
	case l.State == jobs.Running && !traits.Effects && l.Checkpoints.Current == nil:
		l.State, l.Started = jobs.Waiting, time.Time{}
		s.log(l, locale.Verbatim("Sluice stopped while this ran; it only reads, so it starts again"))
		s.touch(l)
	default:
		l.job, l.resumed = job, true
		if l.State == jobs.Running {
			l.State, l.Wait, l.Timers.Wake = jobs.Waiting, jobs.ForSignal, time.Time{}
			s.note(l, locale.Textf("Sluice restarted; taking it up again", "Sluice 已重启，继续处理"))
			s.touch(l)
		}
		if holder := l.lane.holder; traits.Effects && (holder == nil || holder.Started.IsZero()) {
			l.lane.holder = l
		}
	}
}

var leftConfig = locale.Textf("the job was removed from the config", "该任务已从配置中移除")
