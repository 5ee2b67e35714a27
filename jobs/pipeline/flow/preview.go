package flow

import (
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs"
)

// HeldBy returns the downstream slots, at any distance, that cannot start until a run is
// released. It lists the runs that are waiting and the slots that are still to come today, in the
// order in which they will run. The caller must filter the result by the reader's rights.
func (v *View) HeldBy(run Target, now time.Time) []Target {
	defer v.cacheRuns()()
	var held []Target
	seen := slotSet{exactKey(run): true}
	former := formerDependents(v)
	for queue := []Target{run}; len(queue) > 0 && len(held) < MaxBulkRuns; queue = queue[1:] {
		for _, t := range v.waitingFor(queue[0], former[queue[0].Job.Name], now) {
			if seen.add(exactKey(t)) {
				held = append(held, t)
				queue = append(queue, t)
			}
		}
	}
	sortByRunOrder(v.Graph, held)
	return held
}

// ReleasedBy returns the slots that wait for a run and for no other upstream run. Approving the
// run releases exactly these. The caller must filter the result by the reader's rights.
func (v *View) ReleasedBy(run Target, now time.Time) []Target {
	defer v.cacheRuns()()
	isOther := func(up Target) bool { return exactKey(up) != exactKey(run) }
	waiting := v.waitingFor(run, formerDependents(v)[run.Job.Name], now)
	return slices.DeleteFunc(waiting, func(t Target) bool { return slices.ContainsFunc(v.Unmet(t), isOther) })
}

// waitingFor returns the slots that depend directly on an upstream slot and have yet to start.
func (v *View) waitingFor(up Target, former []dependent, now time.Time) []Target {
	var waiting []Target
	seen := slotSet{}
	for _, slot := range (planner{v, BulkOptions{Now: now}}).downstream(up) {
		t := v.Target(slot)
		toStart := t.Run == nil && !v.absent(t) || t.Run != nil && waitsToStart(*t.Run)
		if toStart && seen.add(exactKey(t)) {
			waiting = append(waiting, t)
		}
	}
	// Today's config does not name these dependencies, so only the runs themselves know of them.
	isUp := func(other Target) bool { return exactKey(other) == exactKey(up) }
	for _, down := range former {
		for _, run := range v.Between(down.job, jobs.DayStart(up.Time, 0), time.Time{}) {
			t := v.TargetOf(run)
			if t.Job != nil && waitsToStart(run) && slices.ContainsFunc(v.Unmet(t), isUp) && seen.add(exactKey(t)) {
				waiting = append(waiting, t)
			}
		}
	}
	return waiting
}

// cacheRuns makes the view read each slot only once, until stop is called. Without it, a run that
// waits for thousands of others, and whose record is that large, is decoded once for each of them.
func (v *View) cacheRuns() (stop func()) {
	history := v.history
	v.history = cachedRuns{history, map[runRange][]jobs.Run{}}
	return func() { v.history = history }
}

type cachedRuns struct {
	History
	runs map[runRange][]jobs.Run
}

type runRange struct {
	job      string
	from, to time.Time
	lastOnly bool
}

func (c cachedRuns) Last(job string, from, to time.Time) (jobs.Run, bool, error) {
	key := runRange{job, from, to, true}
	if runs := c.runs[key]; runs != nil {
		return runs[0], true, nil
	}
	run, found, err := c.History.Last(job, from, to)
	if found && err == nil {
		c.runs[key] = []jobs.Run{run}
	}
	return run, found, err
}

func (c cachedRuns) Between(job string, from, to time.Time) ([]jobs.Run, error) {
	key := runRange{job, from, to, false}
	if runs := c.runs[key]; runs != nil {
		return runs, nil
	}
	runs, err := c.History.Between(job, from, to)
	if err == nil {
		c.runs[key] = runs
	}
	return runs, err
}
