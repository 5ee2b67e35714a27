package view

import (
	"cmp"
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
)

// Runs reads runs and their attempts.
type Runs struct {
	*Access
	stale *flow.StaleFinder
}

// Get returns one attempt of a run, if the viewer may view it. Attempt 0 means the latest.
func (v *Runs) Get(ref jobs.Ref) (jobs.Run, bool) {
	run, found := v.Flow.Run(ref.ID)
	if found && ref.Attempt != 0 && ref.Attempt != run.Attempt {
		run, found = v.Flow.Attempt(ref)
	}
	if !found || !v.SeesRun(run) {
		return jobs.Run{}, false
	}
	if cause := v.StaleCause(run); cause != nil {
		run.Stale = &jobs.Staleness{}
		if v.Sees(cause.Job) {
			run.Stale = &jobs.Staleness{Job: cause.Job.Name, Slot: cause.Time}
		}
	}
	return v.Filtered(run), true
}

// Filtered returns a run whose reason and log name no job that the viewer may not view.
func (v *Runs) Filtered(run jobs.Run) jobs.Run {
	if v.Admin {
		return run
	}
	run.Reason = jobs.HideUpstreams(run.Reason, v.hidesName)
	run.Log = slices.Clone(run.Log)
	for i, line := range run.Log {
		run.Log[i].Text = jobs.HideUpstreams(line.Text, v.hidesName)
	}
	return run
}

// maxSearch limits how many index entries are read for one page.
const maxSearch = 200_000

// Page is some runs, newest slot first.
type Page struct {
	Runs []jobs.Run
	Next *jobs.RunSummary // where the next page starts; nil at the end
}

// List returns up to limit of the runs that match a query, after skipping some. A page
// can be short and still have a Next, if few of the runs that were searched are visible.
func (v *Runs) List(q jobs.Query, skip, limit int) (Page, error) {
	if q.Job != "" && !v.SeesName(q.Job) {
		return Page{}, v.Flow.Err()
	}
	var page Page
	var summaries []jobs.RunSummary
	var last jobs.RunSummary
	searched := 0
	err := v.store.Scan(q, func(b jobs.RunSummary) bool {
		// A removed job's project is in its runs, which are read and checked afterwards.
		job := v.Graph.Job(b.Job)
		visible := job == nil || v.Sees(job)
		searched++
		if visible && len(summaries) == limit || searched > maxSearch+skip {
			page.Next = &last
			return false
		}
		last = b
		if visible && skip > 0 {
			skip--
		} else if visible {
			summaries = append(summaries, b)
		}
		return true
	})
	page.Runs = v.Read(summaries)
	return page, cmp.Or(err, v.Flow.Err())
}

// Read returns the latest attempts of the runs that the viewer may view.
func (v *Runs) Read(summaries []jobs.RunSummary) []jobs.Run {
	var runs []jobs.Run
	for _, b := range summaries {
		if run, ok := v.Get(jobs.Ref{ID: b.Ref.ID}); ok {
			runs = append(runs, run)
		}
	}
	return runs
}

// Summaries returns up to limit of the runs that match a query and whose jobs keep accepts. It does not check
// rights, so keep must. A removed job's runs are included only if the query names that job.
func (v *Runs) Summaries(q jobs.Query, limit int, keep func(*jobs.Job) bool) ([]jobs.RunSummary, error) {
	var named *jobs.Job
	if q.Job != "" {
		named = v.Flow.JobOrRemoved(q.Job)
	}
	var summaries []jobs.RunSummary
	err := v.store.Scan(q, func(b jobs.RunSummary) bool {
		if job := cmp.Or(named, v.Graph.Job(b.Job)); job != nil && keep(job) {
			summaries = append(summaries, b)
		}
		return len(summaries) < limit
	})
	return summaries, err
}

// The sets of states that most queries ask for.
var (
	BadStates  = []jobs.State{jobs.NotPassed, jobs.Failed, jobs.Interrupted}
	OpenStates = []jobs.State{jobs.Waiting, jobs.Running}
)

func (v *Runs) staleFinder() *flow.StaleFinder {
	if v.stale == nil {
		v.stale = v.Flow.StaleFinder()
	}
	return v.stale
}

// StaleCause returns the upstream run that makes a run stale, or nil. The viewer may not be allowed to view it.
func (v *Runs) StaleCause(run jobs.Run) *flow.Target { return v.staleFinder().Cause(run) }

// scanWithStale visits the runs that match a query and whose jobs keep accepts, with Stale filled in.
func (v *Runs) scanWithStale(q jobs.Query, keep func(*jobs.Job) bool, visit func(*jobs.Job, jobs.RunSummary)) error {
	stale, err := v.staleFinder().Passed(v.store, q, keep)
	if err != nil {
		return err
	}
	return v.store.Scan(q, func(b jobs.RunSummary) bool {
		if job := v.Graph.Job(b.Job); job != nil && keep(job) {
			b.Stale = stale[b.Ref.ID]
			visit(job, b)
		}
		return true
	})
}

// cachedFlow is like Flow, but caches each job's last run. A walk over many runs would
// otherwise read the upstream run that they all wait for once for each of them.
func (v *Access) cachedFlow() *flow.View {
	return flow.NewView(v.Graph, cachedHistory{v.store, map[lastQuery]jobs.Run{}})
}

type cachedHistory struct {
	flow.History
	last map[lastQuery]jobs.Run
}

type lastQuery struct {
	job      string
	from, to int64
}

func (m cachedHistory) Last(job string, from, to time.Time) (jobs.Run, bool, error) {
	q := lastQuery{job, from.Unix(), to.Unix()}
	if run, known := m.last[q]; known {
		return run, true, nil
	}
	run, found, err := m.History.Last(job, from, to)
	if found && err == nil {
		m.last[q] = run
	}
	return run, found, err
}
