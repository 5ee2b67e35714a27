package flow

import (
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
)

// needs checks the upstream slots that today's config makes a slot wait for.
type needs struct{ *View }

func (v *View) needs() needs { return needs{v} }

// resolve returns a needed slot with its own run, or else with another run that counts for it.
func (n needs) resolve(need graph.Slot) Target {
	if t := n.Target(need); t.Run != nil || need.Job.Daily() {
		return t
	}
	day := jobs.DayStart(need.Time, 0)
	state := n.JobState(need.Job.Name)
	_, inGap := state.GapAt(need.Time)
	var until time.Time
	switch {
	case need.Job.Schedule == nil:
		// A job without a schedule has no slots to match, so its latest run on that day counts.
		until = jobs.DayStart(day, 1)
	case need.Time.Before(state.Since) && !inGap:
		// The job had another schedule then, and the run before this slot did the work.
		until = need.Time
	default:
		return Target{Slot: need}
	}
	if run, found := n.Last(need.Job.Name, day, until); found {
		return withRun(need.Job, run)
	}
	return Target{Slot: need}
}

// met reports whether an upstream slot lets a waiting slot start.
func (n needs) met(up Target, waiting graph.Slot, ignoreMissing bool) bool {
	if up.Run != nil {
		return up.Run.Released()
	}
	state := n.JobState(up.Job.Name)
	gap, _ := state.GapAt(up.Time)
	if gap.Approved != nil || predatesSchedule(state, up.Time, waiting.Time) || n.coveredByOldName(up.Slot, state, waiting) {
		return true
	}
	return ignoreMissing && !Coming(state, up.Time)
}

// coveredByOldName reports whether a renamed job with side effects ran an upstream slot under its
// old name, and the waiting slot has a hold on that run. The old run then counts for the slot, so
// that the work is not done twice. A job that only reads runs the slot again instead.
func (n needs) coveredByOldName(up graph.Slot, state jobs.JobState, waiting graph.Slot) bool {
	if state.OldName == "" || !hasEffects(up.Job) || Coming(state, up.Time) {
		return false
	}
	from, to := up.Span()
	run, found := n.Last(state.OldName, from, to)
	return found && slices.ContainsFunc(n.holds().former(waiting), func(h jobs.Hold) bool {
		return h.Job == run.Job && !run.Slot.Before(h.From) && run.Slot.Before(h.To)
	})
}

// unmet returns the needed slots that do not let a slot start. It looks each one up with resolve.
func (n needs) unmet(t Target, resolve func(graph.Slot) Target) []Target {
	var unmet []Target
	for _, need := range n.Graph.Needs(t.Slot) {
		if up := resolve(need); !n.met(up, t.Slot, ignoresMissing(t)) {
			unmet = append(unmet, up)
		}
	}
	return unmet
}

func ignoresMissing(t Target) bool { return t.Run != nil && t.Run.Gate.IgnoreUpstream }
