package flow

import (
	"maps"
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

// Whether a run is stale can only be told by reading its upstream runs. This file works out
// from the schedules alone which days of which jobs can be, so that no other run is read.

// suspectDays is the days, both included, outside which none of a job's runs is withdrawn or stale.
type suspectDays struct {
	first, last time.Time // a zero last leaves the end open
	extended    int       // how often last was moved
}

// maxExtensions ends the search in a cycle, such as a job that waits for its own last slot.
const maxExtensions = 8

func (d *suspectDays) includes(slot time.Time) bool {
	return d != nil && !slot.Before(d.first) && (d.last.IsZero() || slot.Before(jobs.DayStart(d.last, 1)))
}

// extend makes the days include others, and reports whether that changed them.
func (d *suspectDays) extend(other suspectDays) bool {
	earlier := other.first.Before(d.first)
	if earlier {
		d.first = other.first
	}
	later := !d.last.IsZero() && (other.last.IsZero() || other.last.After(d.last))
	if later {
		d.last = other.last
		d.extended++
	}
	if d.extended > maxExtensions {
		d.last = time.Time{}
	}
	return earlier || later
}

// dependent is a job that waits, or once waited, for another.
type dependent struct {
	job    string
	offset jobs.Offset
	// formerNext is when the other job's next slot was due, if an edit has ended this dependency.
	formerNext time.Time
}

// findSuspectDays follows the withdrawn runs downstream. A job that they cannot reach is not in the result.
func (v *View) findSuspectDays() map[string]*suspectDays {
	withdrawn, err := v.history.Withdrawn()
	v.fail(err)
	if len(withdrawn) == 0 {
		return nil
	}
	days := map[string]*suspectDays{}
	for job, slots := range withdrawn {
		days[job] = &suspectDays{first: jobs.DayStart(slots.First, 0), last: jobs.DayStart(slots.Last, 0)}
	}
	formerDependents := v.formerDependents()
	for queue := slices.Sorted(maps.Keys(days)); len(queue) > 0; queue = queue[1:] {
		up := queue[0]
		dependents := slices.Clone(formerDependents[up])
		for _, edge := range v.Graph.Below(up) {
			dependents = append(dependents, dependent{job: edge.Job.Name, offset: edge.Offset})
		}
		for _, down := range dependents {
			reached := v.daysReached(up, *days[up], down)
			if days[down.job] == nil {
				days[down.job] = &reached
			} else if !days[down.job].extend(reached) {
				continue
			}
			queue = append(queue, down.job)
		}
	}
	return days
}

// formerDependents returns, by upstream job, the dependencies that the config does not have any more.
func (v *View) formerDependents() map[string][]dependent {
	marks, err := v.history.EditedMarks()
	v.fail(err)
	dependents := map[string][]dependent{}
	for _, mark := range marks {
		for _, up := range mark.Former {
			dependents[up.Job] = append(dependents[up.Job], dependent{mark.Job, up.Offset, up.Next})
		}
		if mark.Left.IsZero() {
			continue
		}
		for _, up := range mark.After {
			dependents[up.Job] = append(dependents[up.Job], dependent{job: mark.Job, offset: up.Offset})
		}
	}
	return dependents
}

// daysReached returns the days on which a dependent may have used the runs of an upstream job's days. It errs towards more.
func (v *View) daysReached(up string, days suspectDays, down dependent) suspectDays {
	reached := suspectDays{first: days.first}
	offset := down.offset
	if offset.Months > 0 || offset.Days > 0 || offset.Time > 0 {
		reached.first = time.Unix(0, 0)
	}
	job := v.Graph.Job(down.job)
	if days.last.IsZero() || job == nil {
		return reached
	}
	// A run is used until its job's next slot, and by a dependent's first slot after that.
	last := slices.MaxFunc([]time.Time{days.last, lastDayAsLatest(v.Graph.Job(up), days.last), down.formerNext}, time.Time.Compare)
	last = schedule.Shift(last, jobs.Offset{Months: -offset.Months, Days: -offset.Days})
	if offset.Months != 0 || offset.Time != 0 {
		const slack = 4 // days, since months differ in length
		last = jobs.DayStart(last.Add(offset.Time.Abs()), slack)
	}
	if job.Schedule != nil {
		last = job.Schedule.Next(jobs.DayStart(last, 0).Add(-time.Second))
	}
	if !last.IsZero() {
		reached.last = jobs.DayStart(last, 0)
	}
	return reached
}

// lastDayAsLatest returns the last day on which a run of the given day may be its job's latest.
func lastDayAsLatest(job *jobs.Job, day time.Time) time.Time {
	nextDay := jobs.DayStart(day, 1)
	if job == nil || job.Schedule == nil {
		return nextDay
	}
	next := job.Schedule.Next(nextDay.Add(-time.Second))
	if job.Daily() {
		return jobs.DayStart(next, -1) // a daily slot counts from the start of its day
	}
	return next
}
