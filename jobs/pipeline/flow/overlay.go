package flow

import (
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs"
)

// overlay is a History that prefers the runs in memory to the stored ones. Withdrawn and
// EditedJobStates read only the store, because no decision depends on their answers.
type overlay struct {
	History
	memory *memory
}

func (o overlay) Run(id jobs.RunID) (jobs.Run, bool, error) {
	if r := o.memory.runs[id]; r != nil {
		return r.Run, true, nil
	}
	return o.unlessDropped(o.History.Run(id))
}

func (o overlay) unlessDropped(run jobs.Run, found bool, err error) (jobs.Run, bool, error) {
	return run, found && !slices.Contains(o.memory.change.Drop, run.ID), err
}

func (o overlay) Attempt(ref jobs.Ref) (jobs.Run, bool, error) {
	if r := o.memory.runs[ref.ID]; r != nil && r.Attempt == ref.Attempt {
		return r.Run, true, nil
	}
	for _, replaced := range slices.Backward(o.memory.change.Runs) {
		if replaced.Ref() == ref {
			return replaced, true, nil
		}
	}
	return o.History.Attempt(ref)
}

func (o overlay) inMemory(job string, from, to time.Time) []*liveRun {
	j := o.memory.jobs[job]
	switch {
	case j == nil:
		return nil
	case to.IsZero():
		return j.runs[j.countBefore(from):]
	default:
		return j.runs[j.countBefore(from):j.countBefore(to)]
	}
}

func (o overlay) Last(job string, from, to time.Time) (jobs.Run, bool, error) {
	inMemory := o.inMemory(job, from, to)
	if len(inMemory) == 0 {
		return o.unlessDropped(o.History.Last(job, from, to))
	}
	newest := inMemory[len(inMemory)-1].Run
	run, found, err := o.unlessDropped(o.History.Last(job, newest.Slot.Add(time.Second), to))
	if !found || o.memory.runs[run.ID] != nil {
		return newest, true, err
	}
	return run, true, err
}

func (o overlay) Between(job string, from, to time.Time) ([]jobs.Run, error) {
	runs, err := o.History.Between(job, from, to)
	runs = slices.DeleteFunc(runs, func(run jobs.Run) bool {
		return o.memory.runs[run.ID] != nil || slices.Contains(o.memory.change.Drop, run.ID)
	})
	for _, r := range o.inMemory(job, from, to) {
		runs = append(runs, r.Run)
	}
	slices.SortFunc(runs, func(a, b jobs.Run) int { return a.Slot.Compare(b.Slot) })
	return runs, err
}

func (o overlay) JobState(job string) (jobs.JobState, bool, error) {
	if j := o.memory.jobs[job]; j != nil {
		return j.state, true, nil
	}
	return jobs.JobState{}, false, nil
}

func (o overlay) Backfill(id jobs.BackfillID) (jobs.Backfill, bool, error) {
	for _, b := range slices.Backward(o.memory.change.Backfills) {
		if b.ID == id {
			return b, true, nil
		}
	}
	return o.History.Backfill(id)
}
