package view

import (
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs"
)

// urgency ranks runs by how much they call for a look.
func urgency(b jobs.Brief) int {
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
	jobs.Brief // the most urgent, and of equals the newest; zero if there is none
	Runs       int

	standings uint // a bit for each standing that one of the runs has
}

// The standings that are not states.
const (
	decided = "decided"
	stale   = "stale"
)

var standings = []string{
	decided, stale, string(jobs.Waiting), string(jobs.Running), string(jobs.Passed),
	string(jobs.NotPassed), string(jobs.Failed), string(jobs.Interrupted),
}

// Standing returns what a run is counted under: "decided", "stale", or else its state.
func Standing(b jobs.Brief) string {
	switch {
	case b.Decided:
		return decided
	case b.Stale:
		return stale
	default:
		return string(b.State)
	}
}

func standingBit(standing string) uint { return 1 << (slices.Index(standings, standing) + 1) }

// Has reports whether one of the runs has a Standing.
func (c Cell) Has(standing string) bool { return c.standings&standingBit(standing) != 0 }

func (c *Cell) add(b jobs.Brief) {
	c.standings |= standingBit(Standing(b))
	if c.Runs++; urgency(b) > urgency(c.Brief) {
		c.Brief = b
	}
}

// Tally counts runs.
type Tally struct {
	Standings map[string]int // by Standing
	Total     int
}

func (t *Tally) add(b jobs.Brief) {
	if t.Standings == nil {
		t.Standings = map[string]int{}
	}
	t.Standings[Standing(b)]++
	t.Total++
}

// Bad counts the runs that need a person.
func (t Tally) Bad() int {
	count := 0
	for _, state := range BadStates {
		count += t.Standings[string(state)]
	}
	return count
}

// Day is one day's runs of the jobs that a viewer may look at.
type Day struct {
	Tally
	Projects map[string]*Tally
	Jobs     []JobDay // the most urgent first, and then in config order
}

// JobDay is one job of a Day.
type JobDay struct {
	Job *jobs.Job
	Cell
}

// Day sums up the day that starts at from, for the jobs that keep picks.
func (v *View) Day(from time.Time, keep func(*jobs.Job) bool) (Day, error) {
	day, visible := Day{Projects: map[string]*Tally{}}, v.Jobs()
	at := make(map[string]int, len(visible))
	day.Jobs = make([]JobDay, 0, len(visible))
	for _, job := range visible {
		if keep(job) {
			at[job.Name], day.Jobs = len(day.Jobs), append(day.Jobs, JobDay{Job: job})
			if day.Projects[job.Project] == nil {
				day.Projects[job.Project] = &Tally{}
			}
		}
	}
	kept := func(job *jobs.Job) bool {
		_, listed := at[job.Name]
		return listed
	}
	err := v.scanWithStale(jobs.Query{From: from, To: jobs.DayStart(from, 1)}, kept, func(job *jobs.Job, b jobs.Brief) {
		day.add(b)
		day.Jobs[at[job.Name]].add(b)
		day.Projects[job.Project].add(b)
	})
	// Only trouble moves up: rows that changed places as they ran could not be tapped.
	troubled := func(j JobDay) bool { return j.State.Bad() && !j.Decided }
	first := slices.DeleteFunc(slices.Clone(day.Jobs), func(j JobDay) bool { return !troubled(j) })
	day.Jobs = append(first, slices.DeleteFunc(day.Jobs, troubled)...)
	return day, err
}

// Cells returns a job's cells for so many days, the last of which starts at last.
func (v *View) Cells(job *jobs.Job, last time.Time, days int) ([]Cell, error) {
	cells := make([]Cell, days)
	if !v.Sees(job) {
		return cells, nil
	}
	i, start := days-1, last
	q := jobs.Query{Job: job.Name, From: jobs.DayStart(last, 1-days), To: jobs.DayStart(last, 1)}
	err := v.scanWithStale(q, func(*jobs.Job) bool { return true }, func(_ *jobs.Job, b jobs.Brief) {
		for b.Slot.Before(start) {
			i, start = i-1, jobs.DayStart(start, -1)
		}
		cells[i].add(b)
	})
	return cells, err
}
