package flow

import (
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
)

// slotKey identifies a slot, or a whole day of a job, in a map.
type slotKey struct {
	job  string
	unix int64
}

// slotSet records which slots a search has seen.
type slotSet map[slotKey]bool

// add adds a key, and reports whether it is new.
func (s slotSet) add(key slotKey) bool {
	isNew := !s[key]
	s[key] = true
	return isNew
}

func exactKey(t Target) slotKey { return slotKey{t.Job.Name, t.Time.Unix()} }

func dayKey(job string, slot time.Time) slotKey { return slotKey{job, jobs.DayStart(slot, 0).Unix()} }

// runKey is equal for slots that share one run. For a daily job, those are all the times of a day.
func runKey(t Target) slotKey {
	from, _ := t.Span()
	return slotKey{t.Job.Name, from.Unix()}
}

// firstSlotFrom returns the first slot of a scheduled job at or after t, or the zero time.
func firstSlotFrom(job *jobs.Job, t time.Time) time.Time {
	return job.Schedule.Next(t.Add(-time.Second))
}

// lastSlotBefore returns the last slot of a scheduled job before t, or the zero time.
func lastSlotBefore(job *jobs.Job, t time.Time) time.Time {
	return job.Schedule.Latest(t.Add(-time.Second))
}

// canRunAt reports whether t is one of a job's slots. A job without a schedule can run at any time.
func canRunAt(job *jobs.Job, t time.Time) bool {
	return job.Schedule == nil || job.Schedule.Latest(t).Equal(t)
}

// slotIn returns a job's first slot in [from, to), or the fallback if its schedule has none there.
func slotIn(job *jobs.Job, from, to, fallback time.Time) graph.Slot {
	if job.Schedule != nil {
		if at := firstSlotFrom(job, from); !at.IsZero() && at.Before(to) {
			return graph.Slot{Job: job, Time: at}
		}
	}
	return graph.Slot{Job: job, Time: fallback}
}

// matchingSlot returns the slot of a job that corresponds to a slot of an earlier schedule or name.
func matchingSlot(job *jobs.Job, old time.Time) graph.Slot {
	from, to := graph.Slot{Job: job, Time: old}.Span()
	return slotIn(job, from, to, old)
}

func hasEffects(job *jobs.Job) bool { return job.Kind.Traits().Effects }

func waitsToStart(run jobs.Run) bool { return run.State == jobs.Waiting && run.Started.IsZero() }

func neverStarted(run jobs.Run) bool { return run.Started.IsZero() && !run.StartedBefore }

// missedAndUndecided reports whether a run still starts if its slot comes. A slot can be stored as
// missed too early, because the clock was ahead or because a job's removal was undone.
func missedAndUndecided(run jobs.Run) bool { return run.Missed && run.Unresolved() }

// earliest returns the earliest of the times that are not zero.
func earliest(times ...time.Time) (first time.Time) {
	for _, t := range times {
		if first.IsZero() || !t.IsZero() && t.Before(first) {
			first = t
		}
	}
	return first
}

// overlap returns the part of a gap that lies in [from, to). It is empty unless start is before end.
func overlap(gap jobs.Gap, from, to time.Time) (start, end time.Time) {
	start = gap.From
	if from.After(start) {
		start = from
	}
	return start, earliest(gap.To, to)
}
