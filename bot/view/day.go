package view

import (
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs"
)

// urgency ranks runs by how much they need attention.
func urgency(b jobs.RunSummary) int {
	switch {
	case b.State.Bad() && !b.Decided:
		return 5
	case b.State == jobs.Running:
		return 4
	case b.State == jobs.Waiting:
		return 3
	case b.Decided || b.Stale:
		return 2
	case b.State == jobs.Passed:
		return 1
	default:
		return 0 // there is no run
	}
}

// Cell is one job's runs of one day.
type Cell struct {
	jobs.RunSummary // the most urgent run, or the newest of equally urgent ones; zero if there is none
	Runs            int

	categories uint // a bit for each category that one of the runs has
}

// The categories that are not states.
const (
	decided = "decided"
	stale   = "stale"
)

var categories = []string{
	decided, stale, string(jobs.Waiting), string(jobs.Running), string(jobs.Passed),
	string(jobs.NotPassed), string(jobs.Failed), string(jobs.Interrupted),
}

// Category returns what a run is counted under: "decided", "stale", or else its state.
func Category(b jobs.RunSummary) string {
	switch {
	case b.Decided:
		return decided
	case b.Stale:
		return stale
	default:
		return string(b.State)
	}
}

func categoryBit(category string) uint { return 1 << (slices.Index(categories, category) + 1) }

// Has reports whether one of the runs is in a category.
func (c Cell) Has(category string) bool { return c.categories&categoryBit(category) != 0 }

func (c *Cell) add(b jobs.RunSummary) {
	c.categories |= categoryBit(Category(b))
	c.Runs++
	if urgency(b) > urgency(c.RunSummary) {
		c.RunSummary = b
	}
}

// Tally counts runs.
type Tally struct {
	Categories map[string]int // by Category
	Total      int
}

func (t *Tally) add(b jobs.RunSummary) {
	if t.Categories == nil {
		t.Categories = map[string]int{}
	}
	t.Categories[Category(b)]++
	t.Total++
}

// Bad counts the runs that need a person.
func (t Tally) Bad() int {
	count := 0
	for _, state := range BadStates {
		count += t.Categories[string(state)]
	}
	return count
}

// Day is one day's runs of the jobs that a viewer may view.
type Day struct {
	Tally
	Projects map[string]*Tally
	Jobs     []JobDay // those with an unresolved run first, and otherwise in the config's order
}

// JobDay is one job of a Day.
type JobDay struct {
	Job *jobs.Job
	Cell
}

// Day sums up the day that starts at from, for the jobs that keep accepts.
func (v Summary) Day(from time.Time, keep func(*jobs.Job) bool) (Day, error) {
	day := Day{Projects: map[string]*Tally{}}
	visible := v.Jobs()
	at := make(map[string]int, len(visible))
	day.Jobs = make([]JobDay, 0, len(visible))
	for _, job := range visible {
		if keep(job) {
			at[job.Name] = len(day.Jobs)
			day.Jobs = append(day.Jobs, JobDay{Job: job})
			if day.Projects[job.Project] == nil {
				day.Projects[job.Project] = &Tally{}
			}
		}
	}
	kept := func(job *jobs.Job) bool {
		_, listed := at[job.Name]
		return listed
	}
	err := v.runs.scanWithStale(jobs.Query{From: from, To: jobs.DayStart(from, 1)}, kept, func(job *jobs.Job, b jobs.RunSummary) {
		day.add(b)
		day.Jobs[at[job.Name]].add(b)
		day.Projects[job.Project].add(b)
	})
	// Only failures move to the top. Rows that changed places whenever a job started would be hard to tap.
	day.Jobs = moveToFront(day.Jobs, func(j JobDay) bool { return j.State.Bad() && !j.Decided })
	return day, err
}

// Cells returns a job's cells for a number of days. The last of these days starts at last.
func (v Summary) Cells(job *jobs.Job, last time.Time, days int) ([]Cell, error) {
	cells := make([]Cell, days)
	if !v.Sees(job) {
		return cells, nil
	}
	i := days - 1
	start := last
	q := jobs.Query{Job: job.Name, From: jobs.DayStart(last, 1-days), To: jobs.DayStart(last, 1)}
	err := v.runs.scanWithStale(q, func(*jobs.Job) bool { return true }, func(_ *jobs.Job, b jobs.RunSummary) {
		for b.Slot.Before(start) {
			i--
			start = jobs.DayStart(start, -1)
		}
		cells[i].add(b)
	})
	return cells, err
}
