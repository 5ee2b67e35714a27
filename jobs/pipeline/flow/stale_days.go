package flow

import (
	"maps"
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

// To know whether a run is stale, its upstream runs must be read. To avoid most of that reading,
// this file uses the schedules to work out which days of which jobs could be stale at all.

// suspectDays is a range of days, with both ends included. No run of the job outside that range is
// withdrawn or stale.
type suspectDays struct {
	first, last time.Time // a zero last leaves the end open
	extended    int       // how many times last was moved
}

// maxExtensions ends the search in a cycle, such as a job that waits for its own previous slot.
const maxExtensions = 8

func (d *suspectDays) includes(slot time.Time) bool {
	return d != nil && !slot.Before(d.first) && (d.last.IsZero() || slot.Before(jobs.DayStart(d.last, 1)))
}

// extend widens the range to include another, and reports whether it changed.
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

// findSuspectDays follows the withdrawn runs downstream. Jobs that they cannot affect are left out.
func findSuspectDays(v *View) map[string]*suspectDays {
	withdrawn, err := v.history.Withdrawn()
	v.fail(err)
	if len(withdrawn) == 0 {
		return nil
	}
	days := map[string]*suspectDays{}
	for job, slots := range withdrawn {
		days[job] = &suspectDays{first: jobs.DayStart(slots.First, 0), last: jobs.DayStart(slots.Last, 0)}
	}
	former := formerDependents(v)
	for queue := slices.Sorted(maps.Keys(days)); len(queue) > 0; queue = queue[1:] {
		up := queue[0]
		dependents := slices.Clone(former[up])
		for _, edge := range v.Graph.Downstream(up) {
			dependents = append(dependents, dependent{job: edge.Job.Name, offset: edge.Offset})
		}
		for _, down := range dependents {
			affected := daysAffected(v.Graph, up, *days[up], down)
			if days[down.job] == nil {
				days[down.job] = &affected
			} else if !days[down.job].extend(affected) {
				continue
			}
			queue = append(queue, down.job)
		}
	}
	return days
}

// formerDependents returns, by upstream job, the dependencies that the config does not have any more.
func formerDependents(v *View) map[string][]dependent {
	states, err := v.history.EditedJobStates()
	v.fail(err)
	dependents := map[string][]dependent{}
	for _, state := range states {
		for _, up := range state.Former {
			dependents[up.Job] = append(dependents[up.Job], dependent{state.Job, up.Offset, up.Next})
		}
		if state.RemovedAt.IsZero() {
			continue
		}
		for _, up := range state.After {
			dependents[up.Job] = append(dependents[up.Job], dependent{job: state.Job, offset: up.Offset})
		}
	}
	return dependents
}

// daysAffected returns the days on which a dependent may have used an upstream job's runs of the
// given days. The result may include too many days, but never too few.
func daysAffected(g *graph.Graph, up string, days suspectDays, down dependent) suspectDays {
	affected := suspectDays{first: days.first}
	offset := down.offset
	if offset.Months > 0 || offset.Days > 0 || offset.Time > 0 {
		affected.first = time.Unix(0, 0)
	}
	job := g.Job(down.job)
	if days.last.IsZero() || job == nil {
		return affected
	}
	// A result is used until its job's next slot, and also by the dependent's first slot after that.
	last := slices.MaxFunc([]time.Time{days.last, lastDayAsLatest(g.Job(up), days.last), down.formerNext}, time.Time.Compare)
	last = schedule.Shift(last, jobs.Offset{Months: offset.Months, Days: offset.Days}.Reversed())
	if offset.Months != 0 || offset.Time != 0 {
		const slack = 4 // days, since months differ in length
		last = jobs.DayStart(last.Add(offset.Time.Abs()), slack)
	}
	if job.Schedule != nil {
		last = firstSlotFrom(job, jobs.DayStart(last, 0))
	}
	if !last.IsZero() {
		affected.last = jobs.DayStart(last, 0)
	}
	return affected
}

// lastDayAsLatest returns the last day on which a run of the given day may be its job's latest.
func lastDayAsLatest(job *jobs.Job, day time.Time) time.Time {
	nextDay := jobs.DayStart(day, 1)
	if job == nil || job.Schedule == nil {
		return nextDay
	}
	next := firstSlotFrom(job, nextDay)
	if job.Daily() {
		return jobs.DayStart(next, -1) // a daily slot counts from the start of its day
	}
	return next
}
