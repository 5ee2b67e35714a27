// Package flow decides what happens to runs. It is pure: given the stored state, an
// input and the time, it says what to store and which steps to start, and it does
// no I/O but to read history. It also answers why a run waits and what a rerun
// would reach.
package flow

import (
	"cmp"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
)

// History is the stored state.
type History interface {
	Run(jobs.RunID) (jobs.Run, bool, error)
	Attempt(jobs.Ref) (jobs.Run, bool, error)
	// Last returns the latest attempt of a job's newest slot in [from, to).
	Last(job string, from, to time.Time) (jobs.Run, bool, error)
	Between(job string, from, to time.Time) ([]jobs.Run, error)
	Mark(job string) (jobs.Mark, bool, error)
	Backfill(jobs.BackfillID) (jobs.Backfill, bool, error)
	// Withdrawn returns, for each job that has runs whose release is withdrawn, the range of their slots.
	Withdrawn() (map[string]jobs.SlotRange, error)
	// EditedMarks returns the marks of the jobs that have former upstream jobs or have left the config.
	EditedMarks() ([]jobs.Mark, error)
}

// View answers questions about runs. A read that fails finds nothing and is kept
// for Err, so no answer may be used until Err has been checked.
type View struct {
	Graph   *graph.Graph
	history History
	err     error
}

// NewView returns a View for one goroutine.
func NewView(g *graph.Graph, history History) *View { return &View{Graph: g, history: history} }

// Err returns the first read that failed.
func (v *View) Err() error { return v.err }

func (v *View) fail(err error) { v.err = cmp.Or(v.err, err) }

func (v *View) keep(run jobs.Run, found bool, err error) (jobs.Run, bool) {
	v.fail(err)
	return run, found && err == nil
}

// Run returns a run's latest attempt.
func (v *View) Run(id jobs.RunID) (jobs.Run, bool) { return v.keep(v.history.Run(id)) }

// Attempt returns one attempt of a run.
func (v *View) Attempt(ref jobs.Ref) (jobs.Run, bool) { return v.keep(v.history.Attempt(ref)) }

// Last returns the latest attempt of a job's newest slot in [from, to). A zero time
// leaves that end open.
func (v *View) Last(job string, from, to time.Time) (jobs.Run, bool) {
	return v.keep(v.history.Last(job, from, to))
}

// Between returns the latest attempts of a job's slots in [from, to), oldest first.
func (v *View) Between(job string, from, to time.Time) []jobs.Run {
	runs, err := v.history.Between(job, from, to)
	v.fail(err)
	return runs
}

// At returns the latest attempt of a slot's run.
func (v *View) At(slot graph.Slot) (jobs.Run, bool) {
	from, to := slot.Span()
	return v.Last(slot.Job.Name, from, to)
}

// Mark returns what is remembered about a job.
func (v *View) Mark(job string) jobs.Mark {
	mark, _, err := v.history.Mark(job)
	v.fail(err)
	return mark
}

// Backfill returns one backfill.
func (v *View) Backfill(id jobs.BackfillID) (jobs.Backfill, bool) {
	b, found, err := v.history.Backfill(id)
	v.fail(err)
	return b, found
}

// Target is a slot with its run, if it has one.
type Target struct {
	graph.Slot
	Run *jobs.Run
}

// Target looks up a slot's run.
func (v *View) Target(slot graph.Slot) Target {
	run, found := v.At(slot)
	return v.target(slot, run, found)
}

func (v *View) target(slot graph.Slot, run jobs.Run, found bool) Target {
	if !found {
		return Target{Slot: slot}
	}
	return Target{graph.Slot{Job: slot.Job, Time: run.Slot}, &run}
}

// TargetOf pairs a run with its job, which is nil once it has left the config.
func (v *View) TargetOf(run jobs.Run) Target {
	return Target{graph.Slot{Job: v.Graph.Job(run.Job), Time: run.Slot}, &run}
}

// standIn returns the run that answers for a needed slot.
func (v *View) standIn(need graph.Slot) Target {
	if t := v.Target(need); t.Run != nil || need.Job.Daily() {
		return t
	}
	day := jobs.DayStart(need.Time, 0)
	mark := v.Mark(need.Job.Name)
	_, inGap := mark.GapAt(need.Time)
	var run jobs.Run
	found := false
	switch {
	case need.Job.Schedule == nil:
		// A job that runs when asked has no slots to match: its latest run that day counts.
		run, found = v.Last(need.Job.Name, day, jobs.DayStart(day, 1))
	case need.Time.Before(mark.Since) && !inGap:
		// The schedule was another then, and the run before this slot did its work.
		run, found = v.Last(need.Job.Name, day, need.Time)
	}
	return v.target(need, run, found)
}

// meets reports whether an upstream slot lets a run of the given slot start.
func (v *View) meets(up Target, slot graph.Slot, ignoreMissing bool) bool {
	if up.Run != nil {
		return up.Run.Released()
	}
	mark := v.Mark(up.Job.Name)
	if gap, _ := mark.GapAt(up.Time); gap.Approved != nil || predates(mark, up.Time, slot.Time) || v.heldByOldName(up.Slot, mark, slot) {
		return true
	}
	return ignoreMissing && !Coming(mark, up.Time)
}

// predates reports whether an upstream slot needs no run, because it is from before its
// job's schedule and of an earlier day than the slot that waits. A missed slot always needs one.
func predates(mark jobs.Mark, up, slot time.Time) bool {
	return up.Before(mark.Since) && up.Before(jobs.DayStart(slot, 0)) && !mark.InOpenGap(up)
}

// Coming reports whether the schedule will still open this slot by itself.
func Coming(mark jobs.Mark, slot time.Time) bool {
	return mark.Left.IsZero() && !mark.Next.IsZero() && !slot.Before(mark.Next)
}

// NextSlot returns when a job next starts by itself, or the zero time. A slot that was
// run ahead of its time does not start again.
func (v *View) NextSlot(job *jobs.Job) time.Time {
	next := graph.Slot{Job: job, Time: v.Mark(job.Name).Next}
	for ; !next.Time.IsZero(); next = next.Next() {
		if run, found := v.At(next); !found || stillOwed(run) {
			break
		}
	}
	return next.Time
}

// Unmet returns the upstream slots that hold a slot back.
func (v *View) Unmet(t Target) []Target { return newHoldReader(v).unmetBy(t, v.standIn) }

func (v holdReader) unmetBy(t Target, standIn func(graph.Slot) Target) []Target {
	current := v.currentUnmet(t, standIn)
	return append(current, v.earlierUnmet(t, current)...)
}

// currentUnmet returns the upstream slots that hold a slot back by today's config.
func (v *View) currentUnmet(t Target, standIn func(graph.Slot) Target) []Target {
	var unmet []Target
	for _, need := range v.Graph.Needs(t.Slot) {
		if up := standIn(need); !v.meets(up, t.Slot, t.Run != nil && t.Run.Gate.IgnoreUpstream) {
			unmet = append(unmet, up)
		}
	}
	return unmet
}

// Needed returns, for each job, the oldest slot that one of these runs, or some job's
// next slot, depends on. Retention spares the job's runs from that day on.
func (v *View) Needed(open []jobs.Run) map[string]time.Time {
	oldest := map[string]time.Time{}
	keep := func(job string, slot time.Time) {
		if day := jobs.DayStart(slot, 0); oldest[job].IsZero() || day.Before(oldest[job]) {
			oldest[job] = day
		}
	}
	keepNeeds := func(slot graph.Slot) {
		for _, need := range v.Graph.Needs(slot) {
			keep(need.Job.Name, need.Time)
		}
		for _, hold := range v.formerHolds(slot) {
			keep(hold.Job, hold.From)
		}
	}
	for _, job := range v.Graph.Jobs() {
		if next := v.Mark(job.Name).Next; !next.IsZero() {
			keepNeeds(graph.Slot{Job: job, Time: next})
		}
	}
	for _, run := range open {
		if t := v.TargetOf(run); t.Job != nil {
			keepNeeds(t.Slot)
		}
		for _, hold := range run.Gate.Holds {
			keep(hold.Job, hold.From)
		}
		for _, ref := range run.Causes {
			if cause, ok := v.Attempt(ref); ok {
				keep(cause.Job, cause.Slot)
			}
		}
	}
	return oldest
}
