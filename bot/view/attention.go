package view

import (
	"cmp"
	"slices"

	"github.com/sluicebot/sluice/jobs"
)

// maxRead limits how many runs are read in full to find those that are late or wait for approval.
const maxRead = 200

// Attention is the runs that wait for a person.
type Attention struct {
	Unresolved []jobs.RunSummary // they ended badly; newest first, critical jobs before the others
	Approvals  []jobs.Run
	Late       []jobs.Run // past their `due`, and not waiting for a run in the other two lists; one for each root cause
}

// Attention finds the runs of any day that need a person now, among the jobs that keep accepts.
func (v Summary) Attention(keep func(*jobs.Job) bool) (n Attention, err error) {
	visible := func(job *jobs.Job) bool { return keep(job) && v.Sees(job) }
	if n.Unresolved, err = v.unresolved(jobs.Query{}, visible); err != nil {
		return n, err
	}
	n.Unresolved = moveToFront(n.Unresolved, func(b jobs.RunSummary) bool { return v.Flow.JobOrRemoved(b.Job).Severity == jobs.Critical })

	asking, err := v.runs.Summaries(jobs.Query{AsksToStart: true}, maxRead, visible)
	n.Approvals = v.runs.Read(asking)

	late, lateErr := v.late(n.Unresolved, visible)
	n.Late = late
	return n, cmp.Or(err, lateErr, v.Flow.Err())
}

// late returns runs that are past their `due`: one for each root blocker, unless the blocker is in the other lists.
func (v Summary) late(unresolved []jobs.RunSummary, visible func(*jobs.Job) bool) ([]jobs.Run, error) {
	late, err := v.runs.Summaries(jobs.Query{States: OpenStates}, MaxListed, func(job *jobs.Job) bool { return job.Due != nil && visible(job) })
	late = slices.DeleteFunc(late, func(b jobs.RunSummary) bool { return v.Graph.Job(b.Job).Due.For(b.Slot).After(v.Now) })

	// Most of them wait for a run that has failed or is late itself. These can be dropped without reading them in full.
	type slot struct {
		job  string
		unix int64
	}
	failedOrLate := map[slot]bool{}
	for _, b := range slices.Concat(unresolved, late) {
		failedOrLate[slot{b.Job, b.Slot.Unix()}] = true
	}
	late = slices.DeleteFunc(late, func(b jobs.RunSummary) bool {
		return b.State == jobs.Waiting && slices.ContainsFunc(v.Graph.Job(b.Job).After, func(dep jobs.Dependency) bool {
			return dep.Offset == jobs.Offset{} && failedOrLate[slot{dep.Job, b.Slot.Unix()}]
		})
	})

	reads := v.cachedFlow()
	roots := map[*jobs.Job]bool{}
	runs := slices.DeleteFunc(v.runs.Read(late[:min(len(late), maxRead)]), func(run jobs.Run) bool {
		root := reads.Why(reads.TargetOf(run)).Root()
		listed := root.Run != nil && visible(root.Job) && (root.Run.Unresolved() || root.Run.Wait == jobs.ForApproval)
		if listed || roots[root.Job] || run.Backfill != 0 {
			return true
		}
		roots[root.Job] = true
		return false
	})
	return runs, cmp.Or(err, reads.Err())
}

// moveToFront puts the items that match first, and otherwise keeps their order.
func moveToFront[T any](items []T, matches func(T) bool) []T {
	front := slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !matches(item) })
	return append(front, slices.DeleteFunc(items, matches)...)
}
