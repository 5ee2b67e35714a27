// Package graph loads the config's jobs and answers which slots of one job wait for
// which slots of another. It uses only schedules, and never looks at runs.
package graph

import (
	"strconv"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

// Graph is a valid set of jobs. It never changes once loaded.
type Graph struct {
	Zone *time.Location

	list       []*jobs.Job // in config order
	names      []string
	byName     map[string]*jobs.Job
	downstream map[string][]Edge
	calendars  map[string]*schedule.Calendar // those that some job uses
}

// Edge is one job's dependency on another, seen from the upstream side.
type Edge struct {
	Job    *jobs.Job // the one that waits
	Offset jobs.Offset
}

// Slot is one slot of one job, whether or not it has a run.
type Slot struct {
	Job  *jobs.Job
	Time time.Time
}

// Job returns the job of this name, or nil.
func (g *Graph) Job(name string) *jobs.Job { return g.byName[name] }

// Jobs returns every job, in config order. The caller must not change the slice.
func (g *Graph) Jobs() []*jobs.Job { return g.list }

// Names returns every job's name, in config order. The caller must not change the slice.
func (g *Graph) Names() []string { return g.names }

// Downstream returns the jobs that name this one in `after`.
func (g *Graph) Downstream(name string) []Edge { return g.downstream[name] }

// CalendarWarnings warns if a calendar in use lacks the holidays of today or of the next weeks.
func (g *Graph) CalendarWarnings(now time.Time) []locale.Text {
	const notice = 21 // days
	c := g.calendars[schedule.ChineseWorkdays]
	for _, year := range []int{now.Year(), now.AddDate(0, 0, notice).Year()} {
		if c != nil && !c.Knows(year) {
			return []locale.Text{locale.New("calendar:unknown_year", "name", schedule.ChineseWorkdays, "year", strconv.Itoa(year))}
		}
	}
	return nil
}
