package flow

import (
	"maps"
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
)

// Unstored is the missed slots of a job in [From, To) that have no run and that nobody has approved.
type Unstored struct {
	Job      *jobs.Job
	From, To time.Time
	Count    int
}

// Unstored returns a job's open gaps as far as they lie in [from, to). A zero time leaves that end open.
func (v *View) Unstored(job *jobs.Job, from, to time.Time) []Unstored {
	var all []Unstored
	for _, gap := range v.Mark(job.Name).Gaps {
		u := Unstored{Job: job}
		u.From, u.To = overlap(gap.From, gap.To, from, to)
		if gap.Approved != nil || !u.From.Before(u.To) {
			continue
		}
		if u.Count = v.countUnstored(job, u.From, u.To); u.Count > 0 {
			all = append(all, u)
		}
	}
	return all
}

func (v *View) countUnstored(job *jobs.Job, from, to time.Time) int {
	count := graph.Count(job, from, to)
	for _, run := range v.Between(job.Name, from, to) {
		if count > 0 && (job.Daily() || job.Schedule.Latest(run.Slot).Equal(run.Slot)) {
			count--
		}
	}
	return count
}

// Oldest returns up to limit of the slots, oldest first.
func (v *View) Oldest(u Unstored, limit int) []Target {
	var targets []Target
	slot := graph.Slot{Job: u.Job, Time: u.Job.Schedule.Next(u.From.Add(-time.Second))}
	for ; len(targets) < limit && !slot.Time.IsZero() && slot.Time.Before(u.To); slot = slot.Next() {
		if t := v.Target(slot); t.Run == nil {
			targets = append(targets, t)
		}
	}
	return targets
}

// ApproveUnstored releases missed slots that have no runs, and stores no run for them.
func (s *State) ApproveUnstored(all []Unstored, by jobs.Decision) {
	for _, u := range all {
		la := s.lanes[u.Job.Name]
		var gaps []jobs.Gap
		for _, gap := range la.mark.Gaps {
			from, to := overlap(gap.From, gap.To, u.From, u.To)
			if gap.Approved != nil || !from.Before(to) {
				gaps = append(gaps, gap)
				continue
			}
			gaps = append(gaps, jobs.Gap{From: gap.From, To: from}, jobs.Gap{From: from, To: to, Approved: &by}, jobs.Gap{From: to, To: gap.To})
		}
		s.setGaps(la, gaps)
	}
	if len(all) > 0 {
		s.unsettled = append(s.unsettled, slices.SortedFunc(maps.Values(s.runs), byID)...)
		s.settle()
	}
}

func (s *State) setGaps(la *lane, gaps []jobs.Gap) {
	la.mark.Gaps = slices.DeleteFunc(gaps, func(gap jobs.Gap) bool { return !gap.From.Before(gap.To) })
	s.marked[la] = true
}

// shrinkGap takes a slot that has got a run off the start of its gap.
func (s *State) shrinkGap(slot graph.Slot) {
	la := s.lane(slot.Job.Name)
	for i, gap := range la.mark.Gaps {
		if gap.Approved == nil && slot.Job.Schedule != nil && slot.Job.Schedule.Next(gap.From.Add(-time.Second)).Equal(slot.Time) {
			gaps := slices.Clone(la.mark.Gaps)
			gaps[i].From = slot.Next().Time
			if gaps[i].From.IsZero() {
				gaps[i].From = gap.To
			}
			s.setGaps(la, gaps)
			return
		}
	}
}

// clipGaps ends a job's gaps before its next slot, which a clock that is set back has moved into them.
func (s *State) clipGaps(la *lane) {
	next := la.mark.Next
	if next.IsZero() || !slices.ContainsFunc(la.mark.Gaps, func(gap jobs.Gap) bool { return gap.To.After(next) }) {
		return
	}
	gaps := slices.Clone(la.mark.Gaps)
	for i := range gaps {
		gaps[i].To = earliest(gaps[i].To, next)
	}
	s.setGaps(la, gaps)
}
