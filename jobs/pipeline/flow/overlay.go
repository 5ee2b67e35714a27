package flow

import (
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs"
)

// overlay is the stored history with a State's memory laid over it.
type overlay struct {
	stored History
	state  *State
}

func (o overlay) Run(id jobs.RunID) (jobs.Run, bool, error) {
	if l := o.state.runs[id]; l != nil {
		return l.Run, true, nil
	}
	return o.unlessDropped(o.stored.Run(id))
}

func (o overlay) unlessDropped(run jobs.Run, found bool, err error) (jobs.Run, bool, error) {
	return run, found && !slices.Contains(o.state.change.Drop, run.ID), err
}

func (o overlay) Attempt(ref jobs.Ref) (jobs.Run, bool, error) {
	if l := o.state.runs[ref.ID]; l != nil && l.Attempt == ref.Attempt {
		return l.Run, true, nil
	}
	for _, replaced := range slices.Backward(o.state.change.Runs) {
		if replaced.Ref() == ref {
			return replaced, true, nil
		}
	}
	return o.stored.Attempt(ref)
}

func (o overlay) held(job string, from, to time.Time) []*live {
	lane := o.state.lanes[job]
	switch {
	case lane == nil:
		return nil
	case to.IsZero():
		return lane.runs[lane.before(from):]
	default:
		return lane.runs[lane.before(from):lane.before(to)]
	}
}

func (o overlay) Last(job string, from, to time.Time) (jobs.Run, bool, error) {
	held := o.held(job, from, to)
	if len(held) == 0 {
		return o.unlessDropped(o.stored.Last(job, from, to))
	}
	newest := held[len(held)-1].Run
	run, found, err := o.unlessDropped(o.stored.Last(job, newest.Slot.Add(time.Second), to))
	if !found || o.state.runs[run.ID] != nil {
		return newest, true, err
	}
	return run, true, err
}

func (o overlay) Between(job string, from, to time.Time) ([]jobs.Run, error) {
	runs, err := o.stored.Between(job, from, to)
	runs = slices.DeleteFunc(runs, func(run jobs.Run) bool {
		return o.state.runs[run.ID] != nil || slices.Contains(o.state.change.Drop, run.ID)
	})
	for _, l := range o.held(job, from, to) {
		runs = append(runs, l.Run)
	}
	slices.SortFunc(runs, func(a, b jobs.Run) int { return a.Slot.Compare(b.Slot) })
	return runs, err
}

func (o overlay) Mark(job string) (jobs.Mark, bool, error) {
	if lane := o.state.lanes[job]; lane != nil {
		return lane.mark, true, nil
	}
	return jobs.Mark{}, false, nil
}

func (o overlay) Backfill(id jobs.BackfillID) (jobs.Backfill, bool, error) {
	for _, b := range slices.Backward(o.state.change.Backfills) {
		if b.ID == id {
			return b, true, nil
		}
	}
	return o.stored.Backfill(id)
}

// Withdrawn is as of the last commit: it only feeds answers, and no decision rests on it.
func (o overlay) Withdrawn() (map[string]jobs.SlotRange, error) { return o.stored.Withdrawn() }

// EditedMarks is as of the last commit too.
func (o overlay) EditedMarks() ([]jobs.Mark, error) { return o.stored.EditedMarks() }
