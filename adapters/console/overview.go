package console

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/jobs"
)

const (
	gridDays      = 14
	gridJobs      = 40
	projectsShown = 6
)

type overviewData struct {
	Attention attention

	Day                time.Time
	Today              bool
	Earlier, Later     string // the addresses of the days around it
	Project, Query     string
	State              string
	ProjectNames       []string // empty if the viewer may not see any job
	Shares             []share
	Projects           []projectRow
	MoreProjects, Runs int

	Days  []time.Time
	Grid  []gridRow
	Pager pager
}

// share is the number of runs in one state, as a segment of a bar.
type share struct {
	jobs.RunSummary
	Count, Start int // Start is the number of runs in the segments before it
	Address      string
	Selected     bool
}

type projectRow struct {
	Name, Address string
	Shares        []share
	view.Tally
}

type gridRow struct {
	Job   *jobs.Job
	Now   view.Cell
	Cells []view.Cell
}

func overviewPage(v *visit) error {
	from, err := v.day()
	if err != nil {
		return err
	}
	d := overviewData{
		Day: from, Today: from.Equal(jobs.DayStart(v.Now, 0)), Project: v.query("project"), Query: v.query("q"), State: v.query("state"),
		Earlier: v.withQuery("date", jobs.DayStart(from, -1).Format(time.DateOnly)), Later: v.withQuery("date", jobs.DayStart(from, 1).Format(time.DateOnly)),
	}
	projects := map[string]bool{}
	keep := func(job *jobs.Job) bool {
		return (d.Project == "" || job.Project == d.Project) && contains(job.Name, d.Query)
	}
	day, err := v.Summary.Day(from, func(job *jobs.Job) bool {
		projects[job.Project] = true
		return keep(job)
	})
	if err != nil {
		return err
	}
	d.ProjectNames = slices.Sorted(maps.Keys(projects))
	d.Runs = day.Total
	d.Shares = sharesOf(v.request, day.Tally)
	d.Projects, d.MoreProjects = projectRows(v.request, day)
	if err := d.Attention.fill(v, d.Project, keep); err != nil {
		return err
	}
	if err := d.fillGrid(v, day.Jobs); err != nil {
		return err
	}
	return v.show("overview", d)
}

func sharesOf(r request, t view.Tally) (shares []share) {
	start := 0
	for _, b := range []jobs.RunSummary{
		{State: jobs.NotPassed}, {State: jobs.Failed}, {State: jobs.Interrupted}, {State: jobs.NotPassed, Decided: true},
		{State: jobs.Passed, Stale: true}, {State: jobs.Passed}, {State: jobs.Running}, {State: jobs.Waiting},
	} {
		category := view.Category(b)
		s := share{RunSummary: b, Count: t.Categories[category], Start: start, Address: r.toggleState(category), Selected: r.query("state") == category}
		if s.Count > 0 || s.Selected {
			shares = append(shares, s)
			start += s.Count
		}
	}
	return shares
}

// projectRows returns the projects with the most unresolved runs, and how many others there are.
func projectRows(r request, day view.Day) (rows []projectRow, more int) {
	names := slices.SortedFunc(maps.Keys(day.Projects), func(a, b string) int {
		return cmp.Or(day.Projects[b].Bad()-day.Projects[a].Bad(), cmp.Compare(a, b))
	})
	for _, name := range firstOf(names, projectsShown) {
		tally := *day.Projects[name]
		rows = append(rows, projectRow{name, r.withQuery("project", name), sharesOf(r, tally), tally})
	}
	return rows, len(names) - len(rows)
}

func (d *overviewData) fillGrid(v *visit, all []view.JobDay) error {
	if d.State != "" {
		all = slices.DeleteFunc(all, func(j view.JobDay) bool { return !j.Has(d.State) })
	}
	for i := range gridDays {
		d.Days = append(d.Days, jobs.DayStart(d.Day, i+1-gridDays))
	}
	all, d.Pager = pageOf(v.request, all, gridJobs)
	for _, j := range all {
		cells, err := v.Summary.Cells(j.Job, d.Day, gridDays)
		if err != nil {
			return err
		}
		d.Grid = append(d.Grid, gridRow{j.Job, j.Cell, cells})
	}
	return nil
}
