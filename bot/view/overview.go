package view

import (
	"cmp"
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs"
)

// Summary counts and ranks the runs of many jobs.
type Summary struct {
	*Access
	runs *Runs
}

// MaxListed limits the unresolved and open runs that an Overview lists.
const MaxListed = 20_000

// Overview is the state of one day's runs.
type Overview struct {
	Counts     map[jobs.State]int // of the day's runs that are not stale
	Stale      int
	Unresolved []jobs.RunSummary // they need a person
	Open       []jobs.RunSummary
	Approvals  []jobs.RunSummary // the open runs that wait for approval to start
	Finished   []jobs.RunSummary // the newest run of each job that is neither unresolved nor open
	Idle       []*jobs.Job       // jobs with no run to show
}

// Overview sums up the runs of slots in [from, to), in one project or in all. With
// carryOver it also lists what earlier days left unresolved or open.
func (v Summary) Overview(project string, from, to time.Time, carryOver bool) (Overview, error) {
	keep := func(job *jobs.Job) bool { return v.SeesIn(project, job) }
	q := jobs.Query{From: from, To: to}
	if carryOver {
		q.From = time.Time{}
	}
	unresolved, unresolvedErr := v.unresolved(q, keep)
	open, openErr := v.open(q, project, keep)
	q.AsksToStart = true
	approvals, approvalsErr := v.runs.Summaries(q, MaxListed, keep)
	o := Overview{Counts: map[jobs.State]int{}, Unresolved: unresolved, Open: open, Approvals: approvals}
	slices.SortStableFunc(o.Open, func(a, b jobs.RunSummary) int { return cmp.Compare(a.State, b.State) }) // running first

	listed := make(map[*jobs.Job]bool, len(v.Graph.Jobs()))
	for _, b := range slices.Concat(o.Unresolved, o.Open) {
		listed[v.Graph.Job(b.Job)] = true
	}
	err := v.runs.scanWithStale(jobs.Query{From: from, To: to}, keep, func(job *jobs.Job, b jobs.RunSummary) {
		if b.Stale {
			o.Stale++
		} else {
			o.Counts[b.State]++
		}
		if !listed[job] {
			listed[job] = true
			o.Finished = append(o.Finished, b)
		}
	})
	for _, job := range v.Graph.Jobs() {
		if !listed[job] && keep(job) {
			o.Idle = append(o.Idle, job)
		}
	}
	return o, cmp.Or(unresolvedErr, openErr, approvalsErr, err)
}

// unresolved returns the runs in a query's range of slots that ended badly and need a person. Those of removed jobs come last.
func (v Summary) unresolved(slots jobs.Query, keep func(*jobs.Job) bool) ([]jobs.RunSummary, error) {
	summaries, err := v.runs.Summaries(jobs.Query{From: slots.From, To: slots.To, States: BadStates, Undecided: true}, MaxListed, keep)
	blockers, blockersErr := v.removedBlockers(slots, keep)
	return append(summaries, blockers...), cmp.Or(err, blockersErr)
}

// removedBlockers returns the unresolved runs of removed jobs that keep a run in the query's
// range of slots waiting. Nobody needs to act on the other runs of a removed job.
func (v Summary) removedBlockers(q jobs.Query, keep func(*jobs.Job) bool) ([]jobs.RunSummary, error) {
	states, err := v.store.EditedJobStates()
	lostUpstream := map[string]bool{}
	for _, state := range states {
		if slices.ContainsFunc(state.Former, func(up jobs.FormerUpstream) bool { return v.Graph.Job(up.Job) == nil }) {
			lostUpstream[state.Job] = true
		}
	}
	if err != nil || len(lostUpstream) == 0 {
		return nil, err
	}
	q.States = []jobs.State{jobs.Waiting}
	q.Undecided = true
	edited, err := v.runs.Summaries(q, maxRead, func(job *jobs.Job) bool { return lostUpstream[job.Name] && keep(job) })
	var blockers []jobs.RunSummary
	listed := map[jobs.RunID]bool{}
	for _, run := range v.runs.Read(edited) {
		if run.Wait != jobs.ForUpstream {
			continue
		}
		for _, up := range v.Flow.Unmet(v.Flow.Subject(run)) {
			if up.Job.Removed && up.Run != nil && up.Run.Unresolved() && !listed[up.Run.ID] && keep(v.Flow.Subject(*up.Run).Job) {
				listed[up.Run.ID] = true
				blockers = append(blockers, jobs.RunSummary{Ref: up.Run.Ref(), Job: up.Run.Job, Slot: up.Run.Slot, State: up.Run.State})
			}
		}
	}
	return blockers, err
}

// open returns the runs in a query's range of slots that are waiting or running, including those of removed jobs.
func (v Summary) open(q jobs.Query, project string, keep func(*jobs.Job) bool) (open []jobs.RunSummary, err error) {
	q.States = OpenStates
	q.Undecided = true
	err = v.store.Scan(q, func(b jobs.RunSummary) bool {
		if job := v.Graph.Job(b.Job); job == nil || keep(job) {
			open = append(open, b)
		}
		return len(open) < MaxListed
	})
	return slices.DeleteFunc(open, func(b jobs.RunSummary) bool {
		if v.Graph.Job(b.Job) != nil {
			return false
		}
		run, sees := v.runs.Get(b.Ref)
		return !sees || project != "" && run.Project != project
	}), err
}
