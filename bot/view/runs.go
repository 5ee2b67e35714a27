package view

import (
	"cmp"
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs"
)

// maxSearch bounds the index entries that one page looks through.
const maxSearch = 200_000

// Page is some runs, newest slot first.
type Page struct {
	Runs []jobs.Run
	Next *jobs.Brief // where to go on; nil at the end
}

// Runs returns up to limit of the runs that a query picks, after skipping some. A
// page can be short and still have a Next, when little that was searched is visible.
func (v *View) Runs(q jobs.Query, skip, limit int) (Page, error) {
	if q.Job != "" && !v.SeesName(q.Job) {
		return Page{}, v.Flow.Err()
	}
	var page Page
	var briefs []jobs.Brief
	var last jobs.Brief
	searched := 0
	err := v.store.Scan(q, func(b jobs.Brief) bool {
		// A removed job's project is in its runs, which are read and checked below.
		job := v.Graph.Job(b.Job)
		visible := job == nil || v.Sees(job)
		if searched++; visible && len(briefs) == limit || searched > maxSearch+skip {
			page.Next = &last
			return false
		}
		if last = b; visible {
			if skip--; skip < 0 {
				briefs = append(briefs, b)
			}
		}
		return true
	})
	page.Runs = v.Read(briefs)
	return page, cmp.Or(err, v.Flow.Err())
}

// Read returns the latest attempts of the runs that the viewer may look at.
func (v *View) Read(briefs []jobs.Brief) []jobs.Run {
	var runs []jobs.Run
	for _, b := range briefs {
		if run, ok := v.Run(jobs.Ref{ID: b.Ref.ID}); ok {
			runs = append(runs, run)
		}
	}
	return runs
}

// Briefs returns up to limit of the runs that a query picks, of the jobs in the
// config that keep picks, whether or not the viewer may look at them. A removed job's
// runs are included only if the query names it.
func (v *View) Briefs(q jobs.Query, limit int, keep func(*jobs.Job) bool) ([]jobs.Brief, error) {
	var named *jobs.Job
	if q.Job != "" {
		named = v.Flow.JobOrRemoved(q.Job)
	}
	var briefs []jobs.Brief
	err := v.store.Scan(q, func(b jobs.Brief) bool {
		if job := cmp.Or(named, v.Graph.Job(b.Job)); job != nil && keep(job) {
			briefs = append(briefs, b)
		}
		return len(briefs) < limit
	})
	return briefs, err
}

// The states that a query is most often for.
var (
	BadStates  = []jobs.State{jobs.NotPassed, jobs.Failed, jobs.Interrupted}
	OpenStates = []jobs.State{jobs.Waiting, jobs.Running}
)

// MaxListed bounds the unresolved and open runs that an Overview lists.
const MaxListed = 20_000

// Overview is how a day stands.
type Overview struct {
	Counts     map[jobs.State]int // of the day's runs that are not stale
	Stale      int
	Unresolved []jobs.Brief // they need a person
	Open       []jobs.Brief
	Finished   []jobs.Brief // the newest of each job that is in neither list above
	Idle       []*jobs.Job  // jobs with no run to show
}

// Overview sums up the runs of slots in [from, to), in one project or in all. With
// carryOver it also lists what earlier days left unresolved or open.
func (v *View) Overview(project string, from, to time.Time, carryOver bool) (Overview, error) {
	o := Overview{Counts: map[jobs.State]int{}}
	keep := func(job *jobs.Job) bool { return (project == "" || job.Project == project) && v.Sees(job) }
	q := jobs.Query{From: from, To: to, States: BadStates, Undecided: true}
	if carryOver {
		q.From = time.Time{}
	}
	var errs [4]error
	o.Unresolved, errs[0] = v.Briefs(q, MaxListed, keep)
	q.States = OpenStates
	o.Open, errs[1] = v.open(q, project, keep)
	slices.SortStableFunc(o.Open, func(a, b jobs.Brief) int { return cmp.Compare(a.State, b.State) }) // running first
	var blockers []jobs.Brief
	blockers, errs[2] = v.removedBlockers(q, keep)
	o.Unresolved = append(o.Unresolved, blockers...)

	listed := make(map[*jobs.Job]bool, len(v.Graph.Jobs()))
	for _, b := range slices.Concat(o.Unresolved, o.Open) {
		listed[v.Graph.Job(b.Job)] = true
	}
	errs[3] = v.scanWithStale(jobs.Query{From: from, To: to}, keep, func(job *jobs.Job, b jobs.Brief) {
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
	return o, cmp.Or(errs[:]...)
}

// removedBlockers returns the undecided runs of removed jobs that hold a waiting run in the
// query's range of slots. The other runs of a removed job need nobody.
func (v *View) removedBlockers(q jobs.Query, keep func(*jobs.Job) bool) ([]jobs.Brief, error) {
	marks, err := v.store.EditedMarks()
	lostUpstream := map[string]bool{}
	for _, mark := range marks {
		if slices.ContainsFunc(mark.Former, func(up jobs.FormerUpstream) bool { return v.Graph.Job(up.Job) == nil }) {
			lostUpstream[mark.Job] = true
		}
	}
	if err != nil || len(lostUpstream) == 0 {
		return nil, err
	}
	q.States = []jobs.State{jobs.Waiting}
	edited, err := v.Briefs(q, maxRead, func(job *jobs.Job) bool { return lostUpstream[job.Name] && keep(job) })
	var blockers []jobs.Brief
	listed := map[jobs.RunID]bool{}
	for _, run := range v.Read(edited) {
		if run.Wait != jobs.ForUpstream {
			continue
		}
		for _, up := range v.Flow.Unmet(v.Flow.Subject(run)) {
			if up.Job.Removed && up.Run != nil && up.Run.Unresolved() && !listed[up.Run.ID] && keep(v.Flow.Subject(*up.Run).Job) {
				listed[up.Run.ID] = true
				blockers = append(blockers, jobs.Brief{Ref: up.Run.Ref(), Job: up.Run.Job, Slot: up.Run.Slot, State: up.Run.State})
			}
		}
	}
	return blockers, err
}

// open is Briefs together with the runs that go on though their job has left the config.
func (v *View) open(q jobs.Query, project string, keep func(*jobs.Job) bool) (open []jobs.Brief, err error) {
	err = v.store.Scan(q, func(b jobs.Brief) bool {
		if job := v.Graph.Job(b.Job); job == nil || keep(job) {
			open = append(open, b)
		}
		return len(open) < MaxListed
	})
	return slices.DeleteFunc(open, func(b jobs.Brief) bool {
		if v.Graph.Job(b.Job) != nil {
			return false
		}
		run, sees := v.Run(b.Ref)
		return !sees || project != "" && run.Project != project
	}), err
}
