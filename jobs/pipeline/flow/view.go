// Package flow decides what happens to runs. Given the stored state, an input and the time, a
// State says what to store and which steps to start. A View answers questions, such as why a run
// is waiting and what a rerun would affect. The only I/O in this package is reading the store.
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
	JobState(job string) (jobs.JobState, bool, error)
	Backfill(jobs.BackfillID) (jobs.Backfill, bool, error)
	// Withdrawn returns, for each job that has withdrawn runs, the range of their slots.
	Withdrawn() (map[string]jobs.SlotRange, error)
	// EditedJobStates returns the state of the jobs that have former upstream jobs or were removed.
	EditedJobStates() ([]jobs.JobState, error)
}

// View answers questions about runs. A read that fails returns nothing, and its error is kept.
// The caller must check Err before it uses any answer.
type View struct {
	Graph   *graph.Graph
	history History
	err     error
}

// NewView returns a View for one goroutine.
func NewView(g *graph.Graph, history History) *View { return &View{Graph: g, history: history} }

// Err returns the error of the first read that failed.
func (v *View) Err() error { return v.err }

func (v *View) fail(err error) { v.err = cmp.Or(v.err, err) }

func (v *View) checked(run jobs.Run, found bool, err error) (jobs.Run, bool) {
	v.fail(err)
	return run, found && err == nil
}

// Run returns a run's latest attempt.
func (v *View) Run(id jobs.RunID) (jobs.Run, bool) { return v.checked(v.history.Run(id)) }

// Attempt returns one attempt of a run.
func (v *View) Attempt(ref jobs.Ref) (jobs.Run, bool) { return v.checked(v.history.Attempt(ref)) }

// Last returns the latest attempt of a job's newest slot in [from, to). A zero time leaves that
// end of the range open.
func (v *View) Last(job string, from, to time.Time) (jobs.Run, bool) {
	return v.checked(v.history.Last(job, from, to))
}

func (v *View) hasRun(job string, from, to time.Time) bool {
	_, found := v.Last(job, from, to)
	return found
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

// JobState returns what is stored about a job apart from its runs.
func (v *View) JobState(job string) jobs.JobState {
	state, _, err := v.history.JobState(job)
	v.fail(err)
	return state
}

// Backfill returns one backfill.
func (v *View) Backfill(id jobs.BackfillID) (jobs.Backfill, bool) {
	b, found, err := v.history.Backfill(id)
	v.fail(err)
	return b, found
}

// JobOrRemoved returns the job with a name. For a job that was removed from the config, it returns
// a placeholder that is enough to show, approve and reject its runs.
func (v *View) JobOrRemoved(name string) *jobs.Job {
	if job := v.Graph.Job(name); job != nil {
		return job
	}
	state := v.JobState(name)
	if state.Project == "" {
		last, _ := v.Last(name, time.Time{}, time.Time{})
		state.Project = last.Project
	}
	job := jobs.RemovedJob(name, cmp.Or(state.Project, "default"))
	job.Severity = cmp.Or(state.Severity, job.Severity)
	job.Notify = state.Notify
	return job
}

// Target is a slot with its run, if it has one.
type Target struct {
	graph.Slot
	Run *jobs.Run
}

func withRun(job *jobs.Job, run jobs.Run) Target {
	return Target{graph.Slot{Job: job, Time: run.Slot}, &run}
}

// Target looks up a slot's run.
func (v *View) Target(slot graph.Slot) Target {
	if run, found := v.At(slot); found {
		return withRun(slot.Job, run)
	}
	return Target{Slot: slot}
}

// TargetOf pairs a run with its job. The job is nil if it was removed from the config.
func (v *View) TargetOf(run jobs.Run) Target { return withRun(v.Graph.Job(run.Job), run) }

// Subject is like TargetOf, but pairs a run of a removed job with a placeholder job in the
// project that the run had.
func (v *View) Subject(run jobs.Run) Target {
	job := v.JobOrRemoved(run.Job)
	if job.Removed && run.Project != "" {
		job.Project = run.Project
	}
	return withRun(job, run)
}

// NextSlot returns when a job next starts by itself, or the zero time. It skips slots that a person
// has run ahead of their time.
func (v *View) NextSlot(job *jobs.Job) time.Time {
	next := graph.Slot{Job: job, Time: v.JobState(job.Name).Next}
	for ; !next.Time.IsZero(); next = next.Next() {
		if run, found := v.At(next); !found || missedAndUndecided(run) {
			break
		}
	}
	return next.Time
}

// Coming reports whether a job's schedule will still open this slot.
func Coming(state jobs.JobState, slot time.Time) bool {
	return state.RemovedAt.IsZero() && !state.Next.IsZero() && !slot.Before(state.Next)
}

// absent reports whether a slot has no run, and will not get one from its schedule.
func (v *View) absent(t Target) bool { return t.Run == nil && !Coming(v.JobState(t.Job.Name), t.Time) }

// Needed returns, for each job, the oldest day that an open run or the next slot of some job
// depends on. Retention keeps the job's runs from that day on.
func (v *View) Needed(open []jobs.Run) map[string]time.Time {
	oldest := map[string]time.Time{}
	keep := func(job string, slot time.Time) { oldest[job] = earliest(oldest[job], jobs.DayStart(slot, 0)) }
	keepUpstream := func(slot graph.Slot) {
		for _, need := range v.Graph.Needs(slot) {
			keep(need.Job.Name, need.Time)
		}
		for _, hold := range v.holds().former(slot) {
			keep(hold.Job, hold.From)
		}
	}
	for _, job := range v.Graph.Jobs() {
		if next := v.JobState(job.Name).Next; !next.IsZero() {
			keepUpstream(graph.Slot{Job: job, Time: next})
		}
	}
	for _, run := range open {
		if t := v.TargetOf(run); t.Job != nil {
			keepUpstream(t.Slot)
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
