package digest

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
	"github.com/sluicebot/sluice/jobs/watch"
)

// Store is what a digest reads.
type Store interface {
	flow.History
	flow.Scanner
}

// Digest summarises the runs of a period, and the problems that are open now.
type Digest struct {
	From, To time.Time
	Trend    []jobs.Point // oldest first, and ending with this period
	// Unfinished counts the period's runs that have no verdict yet.
	Unfinished int
	// Stale counts the period's runs that passed on an upstream result which was later withdrawn.
	// They count as still open.
	Stale int
	// Covered is how many jobs the digest is about, out of a total of Jobs. Neither counts digest
	// jobs.
	Covered, Jobs int
	Open          []jobs.RunSummary // runs of any age that ended badly and that nobody has decided, newest first
	Late          []jobs.RunSummary // runs that have not ended, and are past their `due` or a day old
	// UnnamedOpen and UnnamedLate count further such runs, of jobs that the reader may not see by
	// name.
	UnnamedOpen, UnnamedLate int
	WereLate                 int     // runs that passed in the period, but after their `due`
	Tables                   []Table // worst first

	Watched   map[watch.State]int // how many watched tables are in each state
	Unhealthy []Unhealthy         // root causes first
}

// Unhealthy is a watched table that is unhealthy, with its owners.
type Unhealthy struct {
	*watch.Table
	Owners []string
}

// Table counts how often a table's rules were broken, including runs that were fixed later.
type Table struct {
	Name           string
	Broken, Before int // in this period, and in the one before
	BadRows        int64
}

// periods is the number of periods in a Trend.
const periods = 7

// Query says which digest is wanted.
type Query struct {
	Period  Period
	To      time.Time
	Now     time.Time
	Schemas []*watch.Schema
	Keep    func(jobs.Owned) bool // picks the jobs and watched schemas that the digest is about
	// Name picks the kept jobs whose names and tables may be shown. The others are only counted.
	Name func(jobs.Owned) bool
	// Exists picks the jobs that count in Digest.Jobs.
	Exists func(jobs.Owned) bool
}

// Gather reads a digest of the slots in the period before q.To.
func Gather(store Store, g *graph.Graph, q Query) (Digest, error) {
	d := Digest{From: q.Period.Before(q.To, 1), To: q.To}
	for i := periods; i > 0; i-- {
		d.Trend = append(d.Trend, jobs.Point{From: q.Period.Before(q.To, i)})
	}
	d.countWatched(q)
	kept := map[*jobs.Job]bool{}
	named := map[*jobs.Job]bool{}
	for _, job := range g.Jobs() {
		if _, isDigest := job.Kind.(*Kind); isDigest || !q.Exists(job) {
			continue
		}
		d.Jobs++
		if q.Keep(job) {
			d.Covered++
			kept[job] = true
			named[job] = q.Name(job)
		}
	}
	stale, err := flow.NewView(g, store).StaleFinder().Passed(store, jobs.Query{From: d.From, To: q.To}, func(job *jobs.Job) bool { return kept[job] })
	d.Stale = len(stale)
	scan := func(query jobs.Query, visit func(*jobs.Job, jobs.RunSummary)) {
		err = cmp.Or(err, store.Scan(query, func(b jobs.RunSummary) bool {
			if job := g.Job(b.Job); kept[job] {
				visit(job, b)
			}
			return true
		}))
	}
	bad := []jobs.State{jobs.NotPassed, jobs.Failed, jobs.Interrupted}
	var needHistory, mayHaveBroken, withDue []jobs.RunSummary
	scan(jobs.Query{From: d.Trend[0].From, To: q.To}, func(job *jobs.Job, b jobs.RunSummary) {
		switch {
		case stale[b.Ref.ID]:
			d.count(b, stillOpen)
		case b.State == jobs.Passed && b.Ref.Attempt == 1 && !b.WaitApproved:
			d.count(b, passedFirstTime)
		default:
			needHistory = append(needHistory, b) // the store cannot be read during a scan
		}
		if named[job] && !b.Slot.Before(d.Trend[periods-2].From) && (b.State == jobs.NotPassed || b.Ref.Attempt > 1) {
			mayHaveBroken = append(mayHaveBroken, b)
		}
		if !b.Slot.Before(d.From) && b.State == jobs.Passed && job.Due != nil {
			withDue = append(withDue, b)
		}
	})
	scan(jobs.Query{States: bad, Undecided: true}, func(job *jobs.Job, b jobs.RunSummary) {
		if named[job] {
			d.Open = append(d.Open, b)
		} else {
			d.UnnamedOpen++
		}
	})
	scan(jobs.Query{States: []jobs.State{jobs.Waiting, jobs.Running}}, func(job *jobs.Job, b jobs.RunSummary) {
		late := job.Due != nil && q.Now.After(job.Due.For(b.Slot)) || q.Now.Sub(b.Slot) > configs.Day
		if late && named[job] {
			d.Late = append(d.Late, b)
		} else if late {
			d.UnnamedLate++
		}
	})
	for _, b := range needHistory {
		result, readErr := outcomeOf(store, b)
		if readErr != nil {
			return d, readErr
		}
		d.count(b, result)
	}
	return d, cmp.Or(err, d.rankTables(store, mayHaveBroken), d.countLate(store, g, withDue))
}

func (d *Digest) countWatched(q Query) {
	d.Watched = map[watch.State]int{}
	var caused []Unhealthy
	for _, schema := range q.Schemas {
		if len(schema.Tables) == 0 || !q.Keep(schema) {
			continue
		}
		for i := range schema.Tables {
			t := &schema.Tables[i]
			d.Watched[t.State]++
			switch {
			case t.State != watch.Unhealthy || !q.Name(schema):
			case t.Cause == jobs.RootCause{Name: t.Name}:
				d.Unhealthy = append(d.Unhealthy, Unhealthy{t, schema.Owners})
			default:
				caused = append(caused, Unhealthy{t, schema.Owners})
			}
		}
	}
	d.Unhealthy = append(d.Unhealthy, caused...)
}

func (d *Digest) countLate(store Store, g *graph.Graph, passed []jobs.RunSummary) error {
	for _, b := range passed {
		run, _, err := store.Attempt(b.Ref)
		if err != nil {
			return err
		}
		if run.Backfill == 0 && run.Finished.After(g.Job(b.Job).Due.For(b.Slot)) {
			d.WereLate++
		}
	}
	return nil
}

// rankTables counts each run once, by its last attempt that found bad data.
func (d *Digest) rankTables(store Store, runs []jobs.RunSummary) error {
	tables := map[string]Table{}
	for _, b := range runs {
		var run jobs.Run
		for ref := b.Ref; ref.Attempt > 0 && run.State != jobs.NotPassed; ref.Attempt-- {
			var err error
			if run, _, err = store.Attempt(ref); err != nil {
				return err
			}
		}
		for _, rule := range run.Rules {
			if rule.State != jobs.RuleNotPass || rule.Table == "" {
				continue
			}
			t := tables[rule.Table]
			t.Name = rule.Table
			if b.Slot.Before(d.From) {
				t.Before++
			} else {
				t.Broken++
				t.BadRows += rule.Bad
			}
			tables[rule.Table] = t
		}
	}
	maps.DeleteFunc(tables, func(_ string, t Table) bool { return t.Broken == 0 })
	d.Tables = slices.SortedFunc(maps.Values(tables), func(a, b Table) int {
		return cmp.Or(cmp.Compare(b.Broken, a.Broken), cmp.Compare(b.BadRows, a.BadRows), cmp.Compare(a.Name, b.Name))
	})
	return nil
}
