package flow

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

// MaxSweep is the most runs that one command may reach.
const MaxSweep = 50_000

// Reach says how far a command goes from the slots that it names.
type Reach struct {
	Downstream bool
	Create     bool // slots that have come and have no run get one, as in a backfill
	Missed     bool // so do the missed slots that were too many to store
	// IgnoreUpstream has a backfill take over the runs that wait for one that does not exist.
	IgnoreUpstream bool
	May            func(*jobs.Job) bool
	Now            time.Time
}

// Sweep is what a command that reaches many runs would do.
type Sweep struct {
	Again   []Target // get a new attempt, or their first; upstream before downstream
	Pending []Target // are open, and will read the new results as they are
	Stale   []Stale  // will not be up to date afterwards
}

// Stale is a run that a sweep may not rerun, or one below such a run.
type Stale struct {
	Target
	Cause StaleCause
}

// StaleCause says why a run stays stale.
type StaleCause int

// The causes of staleness.
const (
	ByPolicy StaleCause = iota // its job's `rerun`
	ByRights
	BelowStale
)

// Sweep works out what rerunning the roots would reach. It changes nothing.
func (v *View) Sweep(roots []Target, r Reach) (Sweep, error) {
	var sweep Sweep
	var stops []Target
	listed := map[slotKey]bool{}
	isRoot := map[slotKey]bool{}
	for _, t := range roots {
		isRoot[keyOf(t)] = true
	}
	complete := v.walk(roots, r, func(t Target) bool {
		stop := func(cause StaleCause) bool {
			sweep.Stale, stops, listed[keyOf(t)] = append(sweep.Stale, Stale{t, cause}), append(stops, t), true
			return false
		}
		switch run := t.Run; {
		case run == nil && !v.startsAnew(t, r):
		case run != nil && v.staysOpen(t, isRoot[keyOf(t)], r):
			sweep.Pending = append(sweep.Pending, t)
		case !r.May(t.Job):
			return stop(ByRights)
		case run != nil && !t.Job.Rerun.Allows(*run):
			return stop(ByPolicy)
		default:
			sweep.Again = append(sweep.Again, t)
		}
		return true
	})
	complete = complete && v.walk(stops, r, func(t Target) bool {
		if t.Run != nil && !listed[keyOf(t)] {
			sweep.Stale = append(sweep.Stale, Stale{t, BelowStale})
		}
		return true
	})
	if !complete {
		return Sweep{}, refuse("That reaches more than %d runs. Take a shorter range, or start lower down.", "涉及的运行超过 %d 个，请缩小范围或从更下游开始。", MaxSweep)
	}
	sweep.Again = v.inOrder(sweep.Again)
	return sweep, nil
}

// startsAnew reports whether a sweep gives a slot that has no run its first.
func (v *View) startsAnew(t Target, r Reach) bool {
	mark := v.Mark(t.Job.Name)
	return r.Create && !Coming(mark, t.Time) || r.Missed && mark.InOpenGap(t.Time)
}

// staysOpen reports whether a run that a sweep reaches is open and can be left as it is.
func (v *View) staysOpen(t Target, root bool, r Reach) bool {
	switch run := t.Run; {
	case run.State.Done():
		return false
	case !run.Started.IsZero():
		return root && r.Create
	case run.Doubtful:
		return r.May(t.Job) // to go on with it is to run it again, perhaps
	default:
		return !r.IgnoreUpstream || !root && run.Backfill == 0 || !slices.ContainsFunc(v.Unmet(t), v.absent)
	}
}

// absent reports whether a slot has no run, and will get none by itself.
func (v *View) absent(t Target) bool { return t.Run == nil && !Coming(v.Mark(t.Job.Name), t.Time) }

// walk visits each slot once, going below those for which visit returns true. It
// reports whether it stayed within MaxSweep.
func (v *View) walk(roots []Target, r Reach, visit func(Target) bool) bool {
	queue := slices.Clone(roots)
	seen := map[slotKey]bool{}
	for _, t := range roots {
		seen[keyOf(t)] = true
	}
	for i := 0; i < len(queue) && len(queue) <= MaxSweep; i++ {
		if !visit(queue[i]) || !r.Downstream {
			continue
		}
		for _, slot := range v.below(queue[i], r) {
			if key := keyOf(Target{Slot: slot}); !seen[key] {
				seen[key] = true
				queue = append(queue, v.Target(slot))
			}
		}
	}
	return len(queue) <= MaxSweep
}

// below returns the slots up to today that wait for a slot.
func (v *View) below(up Target, r Reach) []graph.Slot {
	var slots []graph.Slot
	for _, edge := range v.Graph.Below(up.Job.Name) {
		if up.Job.Schedule != nil && edge.Job.Schedule != nil {
			slots = append(slots, v.Graph.Dependents(up.Slot, edge, jobs.DayStart(r.Now, 1))...)
			continue
		}
		// Without schedules to match, the runs that read this one are found among that day's.
		at := schedule.Shift(up.Time, jobs.Offset{Months: -edge.Offset.Months, Days: -edge.Offset.Days, Time: -edge.Offset.Time})
		for _, run := range v.Between(edge.Job.Name, jobs.DayStart(at, 0), jobs.DayStart(at, 1)) {
			if v.standIn(graph.Slot{Job: up.Job, Time: schedule.Shift(run.Slot, edge.Offset)}).Time.Equal(up.Time) {
				slots = append(slots, graph.Slot{Job: edge.Job, Time: run.Slot})
			}
		}
		if r.Create && edge.Job.Follows == up.Job.Name {
			slots = append(slots, graph.Slot{Job: edge.Job, Time: up.Time})
		}
	}
	return slots
}

// inOrder sorts targets by day, and within a day as they will run.
func (v *View) inOrder(targets []Target) []Target {
	depths := map[string]int{}
	var depth func(job *jobs.Job) int
	depth = func(job *jobs.Job) int {
		if _, known := depths[job.Name]; !known {
			depths[job.Name] = 0
			for _, dep := range job.After {
				if dep.Offset == (jobs.Offset{}) {
					depths[job.Name] = max(depths[job.Name], depth(v.Graph.Job(dep.Job))+1)
				}
			}
		}
		return depths[job.Name]
	}
	day := func(t Target) int { return t.Time.Year()*400 + t.Time.YearDay() }
	slices.SortStableFunc(targets, func(a, b Target) int {
		if day(a) != day(b) {
			return day(a) - day(b)
		}
		return depth(a.Job) - depth(b.Job)
	})
	return targets
}

// Missing returns the upstream slots that the sweep's runs would wait for, and that
// neither have a run nor will get one.
func (v *View) Missing(sweep Sweep) []Target {
	seen := map[slotKey]bool{}
	for _, t := range sweep.Again {
		seen[keyOf(t)] = true
	}
	var missing []Target
	for _, t := range slices.Concat(sweep.Again, sweep.Pending) {
		for _, up := range v.Unmet(Target{Slot: t.Slot}) {
			if !seen[keyOf(up)] && v.absent(up) {
				seen[keyOf(up)] = true
				missing = append(missing, up)
			}
		}
	}
	return missing
}

// Token stands for the attempts that these targets have now. A confirmation carries
// it, so that it does what its preview showed, and does it once.
func Token(targets []Target) string {
	h := sha256.New()
	for _, t := range targets {
		fmt.Fprint(h, keyOf(t))
		if t.Run != nil {
			fmt.Fprint(h, t.Run.Ref())
		}
	}
	return hex.EncodeToString(h.Sum(nil)[:4])
}

// Refusal is the answer to a command that the state of a run does not allow.
type Refusal struct{ Text locale.Text }

func (r *Refusal) Error() string { return r.Text.String() }

func refuse(en, zh string, args ...any) error { return &Refusal{locale.Textf(en, zh, args...)} }
