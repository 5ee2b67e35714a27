package flow

import (
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
)

// A job that is added to the config, or gets another schedule, starts with its next slot. Its slots
// before that are called early slots. A run that needs one would wait forever without any alert.

// openEarlySlots creates runs for the early slots of the first upstream job that blocks a run.
// They start if that job is harmless. Otherwise they are reported as missed, because the work may
// have been done in another way.
func (g *gate) openEarlySlots(r *liveRun) {
	job := r.unmet[0].Job
	state := g.view.JobState(job.Name)
	if job.Schedule == nil || !isEarly(state, r.unmet[0].Time) || !blockedUnexpectedly(r, state) {
		return
	}
	var early []graph.Slot
	for _, need := range r.unmet {
		if need.Job != job || !isEarly(state, need.Time) || len(early) == maxMissedRuns {
			break
		}
		if g.view.absent(g.view.needs().resolve(need)) && !state.InOpenGap(need.Time) {
			early = append(early, need)
		}
	}
	opened := make([]*liveRun, len(early))
	for i, slot := range early {
		opened[i] = g.attempts.create(slot)
		opened[i].early = true
	}
	if !harmless(job) {
		g.attempts.miss(opened, beforeSchedule)
	}
}

func isEarly(state jobs.JobState, slot time.Time) bool {
	return !slot.After(state.Since) || state.Skips(slot)
}

// harmless reports whether a job only reads, sends nothing but alerts, and starts no other job.
// The kinds that post messages of their own are the ones with NewestOnly.
func harmless(job *jobs.Job) bool {
	traits := job.Kind.Traits()
	return !traits.Effects && !traits.NewestOnly && len(job.IfNotPassed) == 0 && len(job.IfFailed) == 0
}

// blockedUnexpectedly reports whether a run came from its schedule, is itself an early slot, or was
// waiting before the upstream job changed. Any other run was requested by a person, who is shown at
// once what it waits for.
func blockedUnexpectedly(r *liveRun, upstream jobs.JobState) bool {
	own := r.owner.state
	scheduled := r.Asked == nil && !own.Next.IsZero() && !r.Slot.Before(own.Since) && r.Slot.Before(own.Next)
	return r.Backfill == 0 && (scheduled || r.early || r.Created.Before(upstream.Since))
}
