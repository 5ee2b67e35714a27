package flow

import (
	"maps"
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// gate decides whether an attempt may start, and records what it waits for if it may not.
type gate struct {
	*memory
	attempts *attempts
}

// resetGate forgets what the gate has worked out about a run, after a new attempt or a new config.
func (r *liveRun) resetGate() {
	r.unmet = nil
	r.holdsRecorded = false
}

// mayStart reports whether an attempt needs only a free worker to take its first step.
func (g *gate) mayStart(r *liveRun) bool {
	job := g.configured(r.Job)
	if job == nil {
		g.attempts.allowResume(r)
		g.attempts.finish(r, jobs.Interrupted, locale.New("run:job_removed_or_renamed"))
		return false
	}
	g.recordHolds(r, job)
	g.waiters.remove(r)
	paused := r.owner.state.Paused
	wake := r.Timers.Wake
	switch {
	case paused != nil:
		g.wait(r, jobs.ForResume, locale.New("run:paused", "person", paused.By))
	case wake.After(g.now) && r.Retry > 0:
		g.wait(r, jobs.ForTime, locale.New("run:retry_at", "retry", r.Retry, "retries", job.Retries, "time", wake.Format(time.TimeOnly)))
	case wake.After(g.now):
		g.wait(r, jobs.ForTime, locale.New("run:slot_moved", "time", wake.Format(time.TimeOnly)))
	case g.waitForUpstream(r, job):
	case r.MayHaveRun && hasEffects(job):
		r.StartedBefore = true // so that `rerun: never` applies
		g.attempts.finish(r, jobs.Interrupted, locale.New("run:may_have_run"))
		return false
	case (job.Approval || r.Gate.NeedsApproval) && r.StartApproved == nil:
		r.Gate.NeedsApproval = true
		if r.Wait != jobs.ForApproval {
			g.emitRun(jobs.EventApprovalNeeded, r, nil)
		}
		g.wait(r, jobs.ForApproval, locale.New("run:waiting_for_approval"))
	default:
		return true
	}
	r.dequeue()
	if r.Wait != jobs.ForTime {
		r.vacate()
	}
	return false
}

// wait records what a run waits for.
func (g *gate) wait(r *liveRun, what jobs.Wait, reason locale.Text) {
	if r.Wait == what && r.Reason.Equal(reason) {
		return
	}
	if what == jobs.ForTurn {
		r.Reason = reason // every run waits for its turn, so this is not logged
	} else {
		g.setReason(r, reason)
	}
	r.Wait = what
	g.save(r)
}

// withdrawApprovals makes a run with `approval` ask again after an upstream release is withdrawn.
// A person must approve its start knowing the upstream result that it will read.
func (g *gate) withdrawApprovals() {
	slices.Sort(g.attempts.withdrawn)
	for _, name := range slices.Compact(g.attempts.withdrawn) {
		for _, edge := range g.view.Graph.Downstream(name) {
			for _, r := range g.job(edge.Job.Name).runs {
				asked := r.Wait == jobs.ForApproval || r.StartApproved != nil
				if asked && waitsToStart(r.Run) && len(g.view.Unmet(g.view.TargetOf(r.Run))) > 0 {
					r.StartApproved = nil
					g.touch(r)
				}
			}
		}
	}
	g.attempts.withdrawn = nil
}

// waiters indexes the runs that wait for an upstream run, so that a release wakes only those.
type waiters map[slotKey]map[*liveRun]bool

// add records that a run waits for one upstream run, or for any run on one day of a job.
func (w waiters) add(r *liveRun, key slotKey) {
	r.blockedBy = key
	if w[key] == nil {
		w[key] = map[*liveRun]bool{}
	}
	w[key][r] = true
}

func (w waiters) remove(r *liveRun) {
	delete(w[r.blockedBy], r)
	if len(w[r.blockedBy]) == 0 {
		delete(w, r.blockedBy)
	}
	r.blockedBy = slotKey{}
}

// of returns the runs that may be waiting for an upstream run, oldest first.
func (w waiters) of(up *liveRun) []*liveRun {
	var runs []*liveRun
	for _, key := range slices.Compact([]slotKey{dayKey(up.Job, up.Slot), {up.Job, up.Slot.Unix()}}) {
		runs = slices.AppendSeq(runs, maps.Keys(w[key]))
	}
	slices.SortFunc(runs, byID)
	return runs
}
