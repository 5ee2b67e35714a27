package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/sluicebot/sluice/adapters/scheduler/dolphin"
	"github.com/sluicebot/sluice/cmd/scaffold/draft"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

// Scheduler is what is read of a DolphinScheduler.
type Scheduler interface {
	Projects(context.Context) ([]dolphin.Project, error)
	Definitions(context.Context, dolphin.Project) ([]dolphin.Definition, error)
}

// DolphinOptions says what to import from a DolphinScheduler.
type DolphinOptions struct {
	Source   string
	Projects []string  // all, if there are none
	Now      time.Time // in the config's zone
	Progress func(project string, workflows int)
}

// workflow is a definition with the job that follows it, if there is one.
type workflow struct {
	dolphin.Definition
	project string
	job     *draft.Job
	cron    *schedule.Cron
}

func (w *workflow) String() string { return w.project + "/" + w.Name }

// Dolphin imports each workflow that a timer starts as a job that follows it, and its
// Dependent tasks as `after`.
func Dolphin(ctx context.Context, from Scheduler, o DolphinOptions) (*Result, error) {
	r := newResult("workflows", "Imported from DolphinScheduler, which still starts every workflow. Sluice follows the runs, alerts and offers Rerun.")
	all, err := r.readWorkflows(ctx, from, o)
	if err != nil {
		return nil, err
	}
	byCode, namesakes := map[int64]*workflow{}, map[string]int{}
	for _, w := range all {
		byCode[w.Code] = w
		namesakes[validName(w.Name)]++
	}
	byName := map[string]*draft.Job{}
	for _, w := range all {
		if err := r.readTimer(w, o.Now); err != nil {
			r.note(LeftOut, w.String(), err.Error())
			continue
		}
		name := w.Name
		if namesakes[validName(name)] > 1 {
			name = w.project + "." + name
		}
		w.job = &draft.Job{
			Name: r.jobName(name), Project: validName(w.project), Description: oneLine(w.Description), Schedule: w.cron.Text(),
			Source: o.Source, Follow: &draft.Workflow{Project: w.project, Name: w.Name},
		}
		r.Jobs, byName[w.job.Name] = append(r.Jobs, w.job), w.job
	}
	for _, w := range all {
		for _, wait := range w.Waits {
			if w.job != nil {
				r.link(w, byCode[wait.Workflow], wait)
			}
		}
	}
	r.order(byName)
	r.carried = len(r.Jobs)
	return r, nil
}

func (r *Result) readWorkflows(ctx context.Context, from Scheduler, o DolphinOptions) (all []*workflow, err error) {
	projects, err := from.Projects(ctx)
	if err != nil {
		return nil, err
	}
	for _, name := range o.Projects {
		if !slices.ContainsFunc(projects, func(p dolphin.Project) bool { return p.Name == name }) {
			return nil, fmt.Errorf("DolphinScheduler has no project %q; check the name, and that the token's user is granted it", name)
		}
	}
	for _, p := range projects {
		if len(o.Projects) > 0 && !slices.Contains(o.Projects, p.Name) {
			continue
		}
		definitions, err := from.Definitions(ctx, p)
		if err != nil {
			return nil, fmt.Errorf("in the project %q: %w; --project names those to import", p.Name, err)
		}
		for _, d := range definitions {
			all = append(all, &workflow{Definition: d, project: p.Name})
		}
		o.Progress(p.Name, len(definitions))
	}
	slices.SortFunc(all, func(a, b *workflow) int {
		return cmp.Or(cmp.Compare(a.project, b.project), cmp.Compare(a.Name, b.Name))
	})
	return all, nil
}

// readTimer refuses a workflow that would have no run to follow, and so alert every day.
func (r *Result) readTimer(w *workflow, now time.Time) (err error) {
	switch t := w.Timer; {
	case !w.Online:
		return errors.New("the workflow is offline")
	case t == nil:
		return errors.New("it has no timer, so it runs by hand or inside another workflow; a `trigger` job can start it")
	case !t.Online:
		return errors.New("its timer is offline")
	case t.Start.After(now) || !t.End.IsZero() && t.End.Before(now):
		return errors.New("its timer has ended, or not yet begun")
	}
	if w.cron, err = schedule.ParseCron(w.Timer.Cron, now.Location(), nil); err != nil {
		return fmt.Errorf("its timer is no schedule here: %w", err)
	}
	if !w.Timer.End.IsZero() && w.Timer.End.Before(now.AddDate(1, 0, 0)) {
		r.note(Different, w.String(), "its timer ends within a year, and the job's schedule does not; remove the job then")
	}
	if zone, err := time.LoadLocation(w.Timer.Zone); w.Timer.Zone != "" && (err != nil || !sameClock(zone, now)) {
		r.note(Different, w.String(), fmt.Sprintf("its timer is in %s and the config in %s, so slots and runs are hours apart; set `timezone: %[1]s`, or shift the schedule",
			w.Timer.Zone, now.Location()))
	}
	return nil
}

func sameClock(zone *time.Location, now time.Time) bool {
	for month := range 12 {
		at := now.AddDate(0, month, 0)
		_, own := at.Zone()
		if _, other := at.In(zone).Zone(); own != other {
			return false
		}
	}
	return true
}

var lastPeriods = regexp.MustCompile(`^last(\d{1,2})(Day|Hour)s?$`)

// offsets returns the slots that a Dependent task's period stands for, and their length.
func offsets(period string) ([]string, time.Duration) {
	m := lastPeriods.FindStringSubmatch(period)
	switch {
	case period == "today":
		return []string{""}, 24 * time.Hour
	case period == "currentHour":
		return []string{""}, time.Hour
	case m == nil:
		return nil, 0
	}
	count, _ := strconv.Atoi(m[1])
	unit, length := "d", 24*time.Hour
	if m[2] == "Hour" {
		unit, length = "h", time.Hour
	}
	var all []string
	for i := range count {
		all = append(all, fmt.Sprint(-i-1, unit))
	}
	return all, length
}

func (r *Result) link(w, up *workflow, wait dolphin.Wait) {
	if up == nil || up.job == nil {
		name := fmt.Sprint("the workflow ", wait.Workflow)
		if up != nil {
			name = up.String()
		}
		r.note(LeftOut, w.String()+" after "+name, "the upstream workflow is not imported")
		return
	}
	item := fmt.Sprintf("%s after %s (%s)", w, up, wait.Period)
	shifts, length := offsets(wait.Period)
	switch {
	case wait.Either:
		r.note(LeftOut, item, "the Dependent task waits for any one of several, and `after` would wait for all")
		return
	case len(shifts) == 0:
		r.note(LeftOut, item, "`after` has no such period; add it with an `offset`")
		return
	case wait.OneTask:
		r.note(Different, item, "the job waits for the whole upstream workflow, and the Dependent task for one task of it")
	}
	if !onceEvery(w.cron, length) || !onceEvery(up.cron, length) || length == time.Hour && minuteOf(up.cron) > minuteOf(w.cron) {
		r.note(Different, item, "the job waits for the upstream slots since its own last one, which here may not be the runs of that period")
	}
	for _, offset := range shifts {
		if after := (draft.After{Job: up.job.Name, Offset: offset}); !slices.Contains(w.job.After, after) {
			w.job.After = append(w.job.After, after)
		}
	}
}

// sampleStart begins a stretch of days in which no zone changes its clocks.
var sampleStart = time.Date(2024, time.July, 1, 0, 0, 0, 0, time.UTC)

func minuteOf(s jobs.Schedule) int { return s.Next(sampleStart).Minute() }

func onceEvery(s jobs.Schedule, period time.Duration) bool {
	slot := s.Next(sampleStart)
	for range 25 {
		next := s.Next(slot)
		if next.Sub(slot) != period {
			return false
		}
		slot = next
	}
	return true
}
