package flow

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

// MaxBulkRuns is the most runs that one bulk action may affect.
const MaxBulkRuns = 50_000

// BulkOptions says which runs a bulk action includes, besides the slots that its command names.
type BulkOptions struct {
	Downstream bool
	Create     bool // past slots that have no run get one, as in a backfill
	Missed     bool // missed slots that were stored only as a gap get a run
	// IgnoreUpstream makes a backfill take over the runs that wait for a run that does not exist.
	IgnoreUpstream bool
	May            func(*jobs.Job) bool // whether the person has the right to rerun a job
	Now            time.Time
}

// BulkPlan is what a bulk rerun or a backfill would do.
type BulkPlan struct {
	ToRun   []Target // get a new or a first attempt; upstream runs come first
	Pending []Target // are already open, and will read the new results without a rerun
	Stale   []Stale  // will be out of date afterwards
}

// Stale is a run that a bulk action leaves out of date.
type Stale struct {
	Target
	Cause StaleCause
}

// StaleCause says why a bulk action does not rerun a run.
type StaleCause int

// The causes.
const (
	ByPolicy   StaleCause = iota // its job's `rerun` setting forbids it
	ByRights                     // the person has no right to rerun its job
	ByUpstream                   // an upstream run is not rerun
)

// PlanBulk works out what rerunning some slots would affect. It changes nothing.
func (v *View) PlanBulk(roots []Target, options BulkOptions) (BulkPlan, error) {
	p := planner{v, options}
	var plan BulkPlan
	var skipped []Target
	isRoot := keysOf(roots)
	skip := func(t Target, cause StaleCause) bool {
		plan.Stale = append(plan.Stale, Stale{t, cause})
		skipped = append(skipped, t)
		return false
	}
	complete := p.walk(roots, func(t Target) bool {
		switch run := t.Run; {
		case run == nil && !p.createsRun(t):
		case run != nil && p.leavesOpen(t, isRoot[runKey(t)]):
			plan.Pending = append(plan.Pending, t)
		case !options.May(t.Job):
			return skip(t, ByRights)
		case run != nil && !t.Job.Rerun.Allows(*run):
			return skip(t, ByPolicy)
		default:
			plan.ToRun = append(plan.ToRun, t)
		}
		return true
	})
	isSkipped := keysOf(skipped)
	complete = complete && p.walk(skipped, func(t Target) bool {
		if t.Run != nil && !isSkipped[runKey(t)] {
			plan.Stale = append(plan.Stale, Stale{t, ByUpstream})
		}
		return true
	})
	if !complete {
		return BulkPlan{}, refuse("run:too_many_runs", "limit", MaxBulkRuns)
	}
	sortByRunOrder(v.Graph, plan.ToRun)
	return plan, nil
}

// Missing returns the upstream slots that a plan's runs would wait for forever, because they have no
// run and will not get one.
func (v *View) Missing(plan BulkPlan) []Target {
	seen := keysOf(plan.ToRun)
	var missing []Target
	for _, t := range slices.Concat(plan.ToRun, plan.Pending) {
		for _, up := range v.Unmet(Target{Slot: t.Slot}) {
			if v.absent(up) && seen.add(runKey(up)) {
				missing = append(missing, up)
			}
		}
	}
	return missing
}

func keysOf(targets []Target) slotSet {
	keys := make(slotSet, len(targets))
	for _, t := range targets {
		keys[runKey(t)] = true
	}
	return keys
}

// planner walks downstream for a bulk action.
type planner struct {
	*View
	options BulkOptions
}

// createsRun reports whether the action gives a first run to a slot that has none.
func (p planner) createsRun(t Target) bool {
	state := p.JobState(t.Job.Name)
	return p.options.Create && !Coming(state, t.Time) || p.options.Missed && state.InOpenGap(t.Time)
}

// leavesOpen reports whether a run is open and needs no new attempt.
func (p planner) leavesOpen(t Target, isRoot bool) bool {
	switch run := t.Run; {
	case run.State.Done():
		return false
	case !run.Started.IsZero():
		return isRoot && p.options.Create
	case run.MayHaveRun:
		return p.options.May(t.Job) // letting it start may run it a second time
	default:
		mayTakeOver := p.options.IgnoreUpstream && (isRoot || run.Backfill != 0)
		return !mayTakeOver || !slices.ContainsFunc(p.Unmet(t), p.absent)
	}
}

// walk visits each slot once, and continues downstream of those for which visit returns true. It
// returns false if it stopped because there were too many slots.
func (p planner) walk(roots []Target, visit func(Target) bool) bool {
	queue := slices.Clone(roots)
	seen := keysOf(roots)
	for i := 0; i < len(queue) && len(queue) <= MaxBulkRuns; i++ {
		if !visit(queue[i]) || !p.options.Downstream {
			continue
		}
		for _, slot := range p.downstream(queue[i]) {
			if seen.add(runKey(Target{Slot: slot})) {
				queue = append(queue, p.Target(slot))
			}
		}
	}
	return len(queue) <= MaxBulkRuns
}

// downstream returns the slots, up to the end of today, that depend directly on a slot.
func (p planner) downstream(up Target) []graph.Slot {
	var slots []graph.Slot
	for _, edge := range p.Graph.Downstream(up.Job.Name) {
		if up.Job.Schedule != nil && edge.Job.Schedule != nil {
			slots = append(slots, graph.Dependents(up.Slot, edge, jobs.DayStart(p.options.Now, 1))...)
			continue
		}
		// There are no schedules to match, so look among the runs of that day.
		at := schedule.Shift(up.Time, edge.Offset.Reversed())
		for _, run := range p.Between(edge.Job.Name, jobs.DayStart(at, 0), jobs.DayStart(at, 1)) {
			need := graph.Slot{Job: up.Job, Time: schedule.Shift(run.Slot, edge.Offset)}
			if p.needs().resolve(need).Time.Equal(up.Time) {
				slots = append(slots, graph.Slot{Job: edge.Job, Time: run.Slot})
			}
		}
		if p.options.Create && edge.Job.Follows == up.Job.Name {
			slots = append(slots, graph.Slot{Job: edge.Job, Time: up.Time})
		}
	}
	return slots
}

// sortByRunOrder sorts targets by day, and within a day from upstream to downstream.
func sortByRunOrder(g *graph.Graph, targets []Target) {
	depths := map[string]int{}
	var depth func(job *jobs.Job) int
	depth = func(job *jobs.Job) int {
		if _, known := depths[job.Name]; !known {
			depths[job.Name] = 0
			for _, dep := range job.After {
				if dep.Offset == (jobs.Offset{}) {
					depths[job.Name] = max(depths[job.Name], depth(g.Job(dep.Job))+1)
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
}

// Token is a fingerprint of the attempts that some targets have now. A confirmation carries it, so
// that it does only what its preview showed, and does it only once.
func Token(targets []Target) string {
	h := sha256.New()
	for _, t := range targets {
		fmt.Fprint(h, runKey(t))
		if t.Run != nil {
			fmt.Fprint(h, t.Run.Ref())
		}
	}
	return hex.EncodeToString(h.Sum(nil)[:4])
}
