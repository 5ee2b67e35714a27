package graph

import (
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

// Holds returns the range of upstream slots that a slot waits for, for each entry of `after`. The
// last slot of each range is required. The caller must fill in Since.
func (g *Graph) Holds(s Slot) []jobs.Hold {
	holds := make([]jobs.Hold, 0, len(s.Job.After))
	for _, dep := range s.Job.After {
		up := g.byName[dep.Job]
		hold := s.Covers(dep, up.Cadence())
		if up.Schedule == nil {
			hold.Required = schedule.Shift(s.Time, dep.Offset)
		} else {
			hold.Required = up.Schedule.Latest(hold.To.Add(-time.Second))
		}
		if latest := (Slot{up, hold.Required}).position(); latest.Before(hold.From) {
			hold.From = latest // the window has no slot, so the latest earlier one is needed
		}
		if !hold.Required.IsZero() {
			holds = append(holds, hold)
		}
	}
	return holds
}

// Covers returns the range of upstream slots that lies in a slot's window, for an
// upstream job of this cadence. That job need not be in the config.
func (s Slot) Covers(dep jobs.Dependency, cadence jobs.Cadence) jobs.Hold {
	hold := jobs.Hold{Job: dep.Job, Cadence: cadence}
	after, upTo := s.window(dep.Offset)
	switch cadence {
	case jobs.OnRequest:
		at := schedule.Shift(s.Time, dep.Offset)
		hold.From, hold.To = jobs.DayStart(at, 0), jobs.DayStart(at, 1)
	case jobs.Daily:
		hold.From, hold.To = jobs.DayStart(after, 1), jobs.DayStart(upTo, 1)
	default:
		hold.From, hold.To = after.Add(time.Second), upTo.Add(time.Second)
	}
	return hold
}

// Count returns how many slots a job has in [from, to).
func Count(job *jobs.Job, from, to time.Time) int {
	cron, scheduled := job.Schedule.(*schedule.Cron)
	if !scheduled {
		return 0
	}
	return cron.Count(from, to)
}
