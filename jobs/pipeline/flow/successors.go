package flow

import (
	"maps"
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
)

// When exactly one job went and one like it came, the new one goes on where the old one
// was, so that no business date is lost or done twice.

// rename is a removed job with the new job that seems to take its place.
type rename struct {
	old jobs.Mark
	job *jobs.Job
}

// carryOver lets each renamed job go on from its old name. A job that is back in the config has its own mark to go by.
func (e *edit) carryOver() {
	for _, name := range slices.Sorted(maps.Keys(e.renames.sole)) {
		_, returned := e.before[name]
		if job := e.Graph.Job(name); !returned && job.Schedule != nil {
			e.takeOverSlots(rename{e.renames.sole[name], job})
		}
	}
}

// takeOverSlots gives a job the slots that it still owed under its old name. Those of a job
// with side effects are reported as missed, since the guess may be wrong.
func (e *edit) takeOverSlots(r rename) {
	la := e.lanes[r.job.Name]
	la.mark.OldName = r.old.Job
	la.mark.DoubtfulUntil = r.old.DoubtfulUntil
	la.mark.Schedule = "" // so that Since is worked out again, from the old name's next slot
	la.mark.Next = r.old.Next
	e.reschedule(la, r.job)
	carried := e.carryWaitingRuns(r)
	if !r.job.Kind.Traits().Effects {
		return
	}
	why := outage{
		reason: locale.Textf("the job was renamed before it ran this slot", "任务在运行该次调度前被改名"),
		cause:  locale.Textf("it seems to be %s under a new name", "可能由 %s 改名而来", r.old.Job),
	}
	e.miss(carried, why)
	if next := la.mark.Next; !next.IsZero() && !next.After(e.now) {
		e.open([]*lane{la}, 0, why)
	}
}

// carryWaitingRuns ends the old name's runs that have never started, and returns runs of
// the new name that wait for the same.
func (e *edit) carryWaitingRuns(r rename) []*live {
	var carried []*live
	for _, old := range e.lanes[r.old.Job].runs {
		if old.State.Done() || old.StartedBefore || !old.Started.IsZero() || old.Backfill != 0 {
			continue
		}
		slot := e.sameSlot(r.job, old.Slot)
		if _, taken := e.At(slot); taken {
			continue
		}
		l := e.create(slot)
		l.Gate.Holds = old.Gate.Holds
		l.Gate.NeedsApproval = old.Gate.NeedsApproval
		l.Doubtful = old.Doubtful
		if slot.Time.After(e.now) {
			l.Timers.Wake = slot.Time
		}
		carried = append(carried, l)
		e.noteInterrupted(old)
		e.end(old, jobs.Interrupted, leftConfig)
	}
	return carried
}

// sameSlot returns the slot of a job that corresponds to one of its old name.
func (v *View) sameSlot(job *jobs.Job, old time.Time) graph.Slot {
	from, to := graph.Slot{Job: job, Time: old}.Span()
	return v.slotToFill(job, old, from, to)
}

// heldByOldName reports whether a waiting slot has a hold on the run that a job with side effects
// made of an upstream slot under its old name. That run answers for the slot, so that the work
// is not done twice. A job that only reads does the slot again instead.
func (v *View) heldByOldName(up graph.Slot, mark jobs.Mark, waiting graph.Slot) bool {
	if mark.OldName == "" || !up.Job.Kind.Traits().Effects || Coming(mark, up.Time) {
		return false
	}
	from, to := up.Span()
	run, found := v.Last(mark.OldName, from, to)
	return found && slices.ContainsFunc(v.formerHolds(waiting), func(h jobs.Hold) bool {
		return h.Job == run.Job && !run.Slot.Before(h.From) && run.Slot.Before(h.To)
	})
}

// underNewName replaces a slot that a removed job never started with the same slot of the
// job that took its place in the waiting job's `after`. Any other slot is returned as it is.
func (v *View) underNewName(up Target, waiting *jobs.Job) Target {
	if !up.Job.Removed {
		return up
	}
	neverStarted := up.Run == nil && !v.Mark(up.Job.Name).InOpenGap(up.Time) || up.Run != nil && stillOwed(*up.Run)
	if !neverStarted {
		return up
	}
	for _, dep := range waiting.After {
		if mark := v.Mark(dep.Job); mark.OldName == up.Job.Name {
			if t := v.Target(v.sameSlot(v.Graph.Job(dep.Job), up.Time)); t.Run != nil || Coming(mark, t.Time) {
				return t
			}
		}
	}
	return up
}
