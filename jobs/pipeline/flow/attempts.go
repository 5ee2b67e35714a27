package flow

import (
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
	"github.com/sluicebot/sluice/jobs/pipeline/runner"
)

// stuckAfter is how long a run may wait before the wait itself causes an alert.
const stuckAfter = 24 * time.Hour

// attempts creates and ends the attempts of runs.
type attempts struct {
	*memory

	lastID    jobs.RunID
	ended     map[jobs.State]int // counted since the service started
	withdrawn []string           // the jobs that had a release withdrawn since the last settle
}

// create makes a slot's first attempt.
func (a *attempts) create(slot graph.Slot) *liveRun {
	replacesRelease := false
	if slot.Job.Schedule == nil {
		// Downstream jobs use the day's latest run of such a job, so a new run acts like a rerun.
		last, found := a.view.Last(slot.Job.Name, jobs.DayStart(slot.Time, 0), slot.Time)
		replacesRelease = found && (last.Released() || last.Withdrawn)
	}
	r := a.insert(slot)
	if replacesRelease {
		r.Withdrawn = true
		a.withdrawn = append(a.withdrawn, r.Job)
	}
	a.shrinkGap(r.owner, slot)
	return r
}

// insert is create without any effect on other runs or on gaps.
func (a *attempts) insert(slot graph.Slot) *liveRun {
	a.lastID++
	r := a.load(jobs.Run{ID: a.lastID, Job: slot.Job.Name, Slot: slot.Time})
	a.begin(r, jobs.Run{Attempt: 1, MayHaveRun: !slot.Time.After(r.owner.state.RestoredAt)})
	return r
}

// createWithFollowers also creates the runs of the jobs that take their slots from this job.
func (a *attempts) createWithFollowers(slot graph.Slot) *liveRun {
	r := a.create(slot)
	for _, edge := range a.view.Graph.Downstream(slot.Job.Name) {
		if edge.Job.Follows != slot.Job.Name || !canRunAt(edge.Job, slot.Time) {
			continue
		}
		if follower := a.view.Target(graph.Slot{Job: edge.Job, Time: slot.Time}); follower.Run == nil {
			a.createWithFollowers(follower.Slot)
		}
	}
	return r
}

// beginNext replaces a finished attempt with the next one. That withdraws its release.
func (a *attempts) beginNext(r *liveRun) {
	old := r.Run
	next := jobs.Run{
		Attempt:       old.Attempt + 1,
		StartedBefore: !neverStarted(old),
		Withdrawn:     old.Withdrawn || old.Released(),
		Causes:        old.Causes[:min(len(old.Causes), 1)],
		Gate:          jobs.Gate{IgnoreUpstream: old.Gate.IgnoreUpstream},
		Timers:        jobs.Timers{Due: old.Timers.Due},
		Checkpoints:   jobs.Checkpoints{Previous: old.Checkpoints.Current, ToCancel: old.Checkpoints.ToCancel},
	}
	if old.Started.IsZero() {
		// Cancelling a run and rerunning it must not get around what it was waiting for.
		next.Gate.Holds = old.Gate.Holds
		next.Gate.NeedsApproval = old.Gate.NeedsApproval
	}
	if next.Checkpoints.Previous == nil {
		next.Checkpoints.Previous = old.Checkpoints.Previous
	}
	if old.Released() {
		a.withdrawn = append(a.withdrawn, r.Job)
	}
	old.Timers.Due = time.Time{}
	old.Checkpoints.ToCancel = nil
	a.change.Runs = append(a.change.Runs, old)
	a.begin(r, next)
}

func (a *attempts) begin(r *liveRun, run jobs.Run) {
	run.ID = r.ID
	run.Job = r.Job
	run.Slot = r.Slot
	run.Project = a.view.JobOrRemoved(r.Job).Project
	run.State = jobs.Waiting
	run.Created = a.now
	run.Timers.Stuck = a.now.Add(stuckAfter)
	if run.Attempt == 1 && a.now.Sub(run.Slot) < stuckAfter {
		run.Timers.Stuck = run.Slot.Add(stuckAfter)
	}
	run.Timers.Due = a.dueAt(run)
	r.Run = run
	r.definition = nil
	r.resumed = false
	r.resetGate()
	a.touch(r)
}

// dueAt returns when to report that a run is late, or the zero time if it needs no such report.
func (a *attempts) dueAt(run jobs.Run) time.Time {
	job := a.configured(run.Job)
	if job == nil || job.Due == nil || run.Backfill != 0 || run.Released() || run.Rejected != nil {
		return time.Time{}
	}
	if due := job.Due.For(run.Slot); due.After(a.now) {
		return due
	}
	return run.Timers.Due
}

// end gives an attempt its final state. It emits no event.
func (a *attempts) end(r *liveRun, state jobs.State, reason locale.Text) {
	r.dequeue()
	r.vacate()
	a.waiters.remove(r)
	a.setReason(r, reason)
	a.ended[state]++
	r.State = state
	r.Wait = ""
	r.Finished = a.now
	r.Timers = jobs.Timers{Due: r.Timers.Due}
	r.definition = nil
	a.releaseChanged(r)
}

// releaseChanged must be called after anything that can change whether an attempt is released.
func (a *attempts) releaseChanged(r *liveRun) {
	r.Timers.Due = a.dueAt(r.Run)
	a.touch(r)
	if r.Released() {
		a.wakeDownstream(r)
	}
}

func (a *attempts) wakeDownstream(r *liveRun) { a.recheck(a.waiters.of(r)...) }

// finish ends an attempt that no person stopped. It then either retries the attempt, or reports
// the result and starts the job's handlers.
func (a *attempts) finish(r *liveRun, state jobs.State, reason locale.Text) {
	startedAs := r.definition
	job := a.configured(r.Job)
	a.end(r, state, reason)
	if job != nil && startedAs != nil && runner.ShouldRetry(startedAs, state, r.Retry) {
		a.retry(r, startedAs)
		return
	}
	a.emitRun(jobs.EventFinished, r, nil)
	if job == nil {
		return
	}
	switch state {
	case jobs.NotPassed:
		a.startHandlers(r.Run, job.IfNotPassed)
	case jobs.Failed, jobs.Interrupted:
		a.startHandlers(r.Run, job.IfFailed)
	}
	if old := r.Run; len(old.Causes) > 1 {
		a.beginNext(r)
		r.Causes = old.Causes[1:]
		r.MayHaveRun = old.MayHaveRun
	}
}

func (a *attempts) retry(r *liveRun, job *jobs.Job) {
	r.Retried = true
	old := r.Run
	a.beginNext(r)
	r.Retry = old.Retry + 1
	r.Asked = old.Asked
	r.StartApproved = old.StartApproved
	r.Backfill = old.Backfill
	r.Causes = old.Causes
	r.MayHaveRun = old.MayHaveRun
	r.Timers.Wake = a.now.Add(job.RetryDelay)
	r.Timers.Due = a.dueAt(r.Run)
	if hasEffects(job) {
		r.owner.occupant = r // a later slot must not run between two tries
	}
}

// startHandlers starts the jobs of if_not_passed or if_failed for the cause's slot. A handler that
// is already running for that slot gets another attempt when it has finished.
func (a *attempts) startHandlers(cause jobs.Run, names []string) {
	for _, name := range names {
		var r *liveRun
		switch t := a.view.Target(graph.Slot{Job: a.configured(name), Time: cause.Slot}); {
		case t.Run == nil:
			r = a.createWithFollowers(t.Slot)
		case !t.Run.State.Done():
			r = a.load(*t.Run)
			if len(r.Causes) == 0 && !r.Started.IsZero() {
				r.Causes = []jobs.Ref{{}} // the attempt in progress has no cause
			}
		case t.Job.Rerun.Allows(*t.Run):
			r = a.load(*t.Run)
			a.beginNext(r)
			r.Causes = nil
		default:
			continue
		}
		r.Causes = append(slices.Clip(r.Causes), cause.Ref())
		r.MayHaveRun = r.MayHaveRun || cause.MayHaveRun
		a.touch(r)
	}
}

// allowResume lets an attempt of a removed job wait again if the job returns to the config.
func (a *attempts) allowResume(r *liveRun) {
	r.Missed = !r.StartedBefore
	if j := r.owner; r.Backfill == 0 && j.state.Job != "" {
		j.state.Interrupted = append(j.state.Interrupted, r.Ref())
		a.saveJob(j)
	}
}
