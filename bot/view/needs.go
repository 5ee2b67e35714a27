package view

import (
	"cmp"
	"slices"

	"github.com/sluicebot/sluice/jobs"
)

// maxRead bounds the runs that are read to find those that are late, or wait for an approval.
const maxRead = 200

// Needs is the runs that wait for a person.
type Needs struct {
	Unresolved []jobs.Brief // they ended badly; newest first, critical jobs before the others
	Approvals  []jobs.Run
	Late       []jobs.Run // past their `due`, and held up by none of the above; one for each root cause
}

// Needs finds what waits for a person now, whichever day it is of, among the jobs that keep picks.
func (v *View) Needs(keep func(*jobs.Job) bool) (n Needs, err error) {
	visible := func(job *jobs.Job) bool { return keep(job) && v.Sees(job) }
	if n.Unresolved, err = v.Briefs(jobs.Query{States: BadStates, Undecided: true}, MaxListed, visible); err != nil {
		return n, err
	}
	blockers, err := v.removedBlockers(jobs.Query{}, visible)
	if err != nil {
		return n, err
	}
	n.Unresolved = append(n.Unresolved, blockers...)
	critical := func(b jobs.Brief) bool { return v.Flow.JobOrRemoved(b.Job).Severity == jobs.Critical }
	first := slices.DeleteFunc(slices.Clone(n.Unresolved), func(b jobs.Brief) bool { return !critical(b) })
	n.Unresolved = append(first, slices.DeleteFunc(n.Unresolved, critical)...)

	asking, err := v.Briefs(jobs.Query{AsksToStart: true}, maxRead, visible)
	n.Approvals = v.Read(asking)

	late, lateErr := v.late(n.Unresolved, visible)
	n.Late = late
	return n, cmp.Or(err, lateErr, v.Flow.Err())
}

// late returns a run that is past its `due` for each root blocker that is not listed for its own sake.
func (v *View) late(unresolved []jobs.Brief, visible func(*jobs.Job) bool) ([]jobs.Run, error) {
	late, err := v.Briefs(jobs.Query{States: OpenStates}, MaxListed, func(job *jobs.Job) bool { return job.Due != nil && visible(job) })
	late = slices.DeleteFunc(late, func(b jobs.Brief) bool { return v.Graph.Job(b.Job).Due.For(b.Slot).After(v.Now) })

	// Most wait for a run that is wrong or late itself, which shows without reading them.
	type slot struct {
		job  string
		unix int64
	}
	troubled := map[slot]bool{}
	for _, b := range slices.Concat(unresolved, late) {
		troubled[slot{b.Job, b.Slot.Unix()}] = true
	}
	late = slices.DeleteFunc(late, func(b jobs.Brief) bool {
		return b.State == jobs.Waiting && slices.ContainsFunc(v.Graph.Job(b.Job).After, func(dep jobs.Dependency) bool {
			return dep.Offset == jobs.Offset{} && troubled[slot{dep.Job, b.Slot.Unix()}]
		})
	})

	reads, roots := v.remembering(), map[*jobs.Job]bool{}
	runs := slices.DeleteFunc(v.Read(late[:min(len(late), maxRead)]), func(run jobs.Run) bool {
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
