package flow

import (
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
)

// Unstored is the missed slots of a job in [From, To) that have no runs and are not approved.
type Unstored struct {
	Job      *jobs.Job
	From, To time.Time
	Count    int
}

// Unstored returns the parts of a job's unapproved gaps that lie in [from, to). A zero time leaves
// that end of the range open.
func (v *View) Unstored(job *jobs.Job, from, to time.Time) []Unstored {
	var all []Unstored
	for _, gap := range v.JobState(job.Name).Gaps {
		start, end := overlap(gap, from, to)
		if gap.Approved != nil || !start.Before(end) {
			continue
		}
		if count := v.countWithoutRun(job, start, end); count > 0 {
			all = append(all, Unstored{Job: job, From: start, To: end, Count: count})
		}
	}
	return all
}

func (v *View) countWithoutRun(job *jobs.Job, from, to time.Time) int {
	count := graph.Count(job, from, to)
	for _, run := range v.Between(job.Name, from, to) {
		if count > 0 && (job.Daily() || canRunAt(job, run.Slot)) {
			count--
		}
	}
	return count
}

// Oldest returns up to limit slots of a missed range, oldest first.
func (v *View) Oldest(missed Unstored, limit int) []Target {
	var targets []Target
	slot := graph.Slot{Job: missed.Job, Time: firstSlotFrom(missed.Job, missed.From)}
	for ; len(targets) < limit && !slot.Time.IsZero() && slot.Time.Before(missed.To); slot = slot.Next() {
		if t := v.Target(slot); t.Run == nil {
			targets = append(targets, t)
		}
	}
	return targets
}

// The functions below make a new slice of gaps, because a pending Change may share the old one.

// approveGaps splits the gaps so that exactly the missed range is approved.
func approveGaps(gaps []jobs.Gap, missed Unstored, by *jobs.Decision) []jobs.Gap {
	var split []jobs.Gap
	for _, gap := range gaps {
		from, to := overlap(gap, missed.From, missed.To)
		if gap.Approved != nil || !from.Before(to) {
			split = append(split, gap)
			continue
		}
		split = append(split, jobs.Gap{From: gap.From, To: from}, jobs.Gap{From: from, To: to, Approved: by}, jobs.Gap{From: to, To: gap.To})
	}
	return slices.DeleteFunc(split, isEmptyGap)
}

// shrinkGap removes a slot that has got a run from its gap, if it is the first slot of that gap.
func (m *memory) shrinkGap(j *liveJob, slot graph.Slot) {
	i := slices.IndexFunc(j.state.Gaps, func(gap jobs.Gap) bool {
		return gap.Approved == nil && slot.Job.Schedule != nil && firstSlotFrom(slot.Job, gap.From).Equal(slot.Time)
	})
	if i >= 0 {
		gaps := slices.Clone(j.state.Gaps)
		gaps[i].From = earliest(slot.Next().Time, gaps[i].To)
		j.state.Gaps = slices.DeleteFunc(gaps, isEmptyGap)
		m.saveJob(j)
	}
}

// clipGaps ends the gaps before a job's next slot, which falls inside one after the clock is set back.
func clipGaps(gaps []jobs.Gap, next time.Time) []jobs.Gap {
	gaps = slices.Clone(gaps)
	for i := range gaps {
		gaps[i].To = earliest(gaps[i].To, next)
	}
	return slices.DeleteFunc(gaps, isEmptyGap)
}

func isEmptyGap(gap jobs.Gap) bool { return !gap.From.Before(gap.To) }
