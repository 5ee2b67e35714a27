package importer

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluicebot/sluice/adapters/scheduler/dolphin"
	"github.com/sluicebot/sluice/cmd/scaffold/draft"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

// Scheduler is the part of DolphinScheduler's API that an import reads.
type Scheduler interface {
	Projects(context.Context) ([]dolphin.Project, error)
	Definitions(context.Context, dolphin.Project) ([]dolphin.Definition, error)
}

// DolphinOptions says what to import from a DolphinScheduler.
type DolphinOptions struct {
	Source   string
	Projects []string  // if it is empty, all projects are imported
	Now      time.Time // in the config's zone
	Progress func(project string, workflows int)
}

// workflow is a definition, with the job that follows it if it was imported.
type workflow struct {
	dolphin.Definition
	project string
	job     *draft.Job
	cron    *schedule.Cron
}

func (w *workflow) String() string { return w.project + "/" + w.Name }

// Dolphin imports each workflow that has a timer as a job that follows it. Its Dependent tasks become `after`.
func Dolphin(ctx context.Context, from Scheduler, o DolphinOptions) (*Result, error) {
	all, err := readWorkflows(ctx, from, o)
	if err != nil {
		return nil, err
	}
	const comment = "Imported from DolphinScheduler, which still starts every workflow.\nSluice follows the runs, sends alerts and offers Rerun."
	r := &Result{File: draft.New(comment, nil), unit: "workflows"}
	byCode := map[int64]*workflow{}
	withName := map[string]int{}
	for _, w := range all {
		byCode[w.Code] = w
		withName[validName(w.Name)]++
	}
	for _, w := range all {
		if why := w.readTimer(o.Now); why != "" {
			r.note(LeftOut, w.String(), why)
			continue
		}
		r.noteTimer(w, o.Now)
		name := w.Name
		if withName[validName(name)] > 1 {
			name = w.project + "." + name
		}
		job := r.Add(validName(name))
		job.Project = validName(w.project)
		job.Description = oneLine(w.Description)
		job.Schedule = w.cron.Text()
		job.Source = o.Source
		job.Follow = &draft.Workflow{Project: w.project, Name: w.Name}
		w.job = job
	}
	for _, w := range all {
		for _, wait := range w.Waits {
			if w.job != nil {
				r.addDependency(w, byCode[wait.Workflow], wait)
			}
		}
	}
	r.sortJobs()
	r.imported = len(r.Jobs)
	return r, nil
}

func readWorkflows(ctx context.Context, from Scheduler, o DolphinOptions) (all []*workflow, err error) {
	projects, err := from.Projects(ctx)
	if err != nil {
		return nil, err
	}
	for _, name := range o.Projects {
		if !slices.ContainsFunc(projects, func(p dolphin.Project) bool { return p.Name == name }) {
			return nil, fmt.Errorf("DolphinScheduler has no project %q; check the name, and that the token's user has access to it", name)
		}
	}
	for _, p := range projects {
		if len(o.Projects) > 0 && !slices.Contains(o.Projects, p.Name) {
			continue
		}
		definitions, err := from.Definitions(ctx, p)
		if err != nil {
			return nil, fmt.Errorf("in the project %q: %w; use --project to import only some projects", p.Name, err)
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

// readTimer sets the workflow's schedule, or says why it has none. A job that follows a workflow
// that never runs would send an alert every day.
func (w *workflow) readTimer(now time.Time) (why string) {
	switch t := w.Timer; {
	case !w.Online:
		return "the workflow is offline"
	case t == nil:
		return "it has no timer, so it is started by hand or by another workflow; a `trigger` job can start it"
	case !t.Online:
		return "its timer is offline"
	case t.Start.After(now) || w.endsBefore(now):
		return "its timer has ended, or has not yet begun"
	}
	cron, err := schedule.ParseCron(w.Timer.Cron, now.Location(), nil)
	if err != nil {
		return "Sluice cannot use its timer as a schedule: " + err.Error()
	}
	w.cron = cron
	return ""
}

func (w *workflow) endsBefore(t time.Time) bool {
	return !w.Timer.End.IsZero() && w.Timer.End.Before(t)
}

// noteTimer notes how the job's schedule differs from the workflow's timer.
func (r *Result) noteTimer(w *workflow, now time.Time) {
	if w.endsBefore(now.AddDate(1, 0, 0)) {
		r.note(Different, w.String(), "its timer ends within a year, but the job's schedule does not; remove the job when the timer ends")
	}
	if zone, err := time.LoadLocation(w.Timer.Zone); w.Timer.Zone != "" && (err != nil || !sameClock(zone, now)) {
		r.note(Different, w.String(), fmt.Sprintf("its timer is in %s and the config is in %s, so the job and the workflow run hours apart; set `timezone: %[1]s`, or change the schedule",
			w.Timer.Zone, now.Location()))
	}
}

// sameClock reports whether a zone has the same offset as now's zone all year.
func sameClock(zone *time.Location, now time.Time) bool {
	for month := range 12 {
		if at := now.AddDate(0, month, 0); at.Format("-0700") != at.In(zone).Format("-0700") {
			return false
		}
	}
	return true
}

var lastPeriods = regexp.MustCompile(`^last(\d{1,2})(?:(D)ay|(H)our)s?$`)

// offsetsOf returns the offsets of the slots in a Dependent task's period, or none if `after` cannot express it.
func offsetsOf(period string) (offsets []string) {
	if period == "today" || period == "currentHour" {
		return []string{""}
	}
	if m := lastPeriods.FindStringSubmatch(period); m != nil {
		count, _ := strconv.Atoi(m[1])
		for i := range count {
			offsets = append(offsets, fmt.Sprint(-i-1, strings.ToLower(m[2]+m[3])))
		}
	}
	return offsets
}

func (r *Result) addDependency(w, upstream *workflow, wait dolphin.Wait) {
	item := fmt.Sprint(w, " after the workflow ", wait.Workflow)
	if upstream != nil {
		item = fmt.Sprintf("%s after %s (%s)", w, upstream, wait.Period)
	}
	offsets := offsetsOf(wait.Period)
	switch {
	case upstream == nil || upstream.job == nil:
		r.note(LeftOut, item, "the upstream workflow is not imported")
		return
	case wait.Either:
		r.note(LeftOut, item, "the Dependent task waits for any one of several workflows, but `after` would wait for all")
		return
	case len(offsets) == 0:
		r.note(LeftOut, item, "`after` has no such period; add the dependency yourself, with an `offset`")
		return
	case wait.OneTask:
		r.note(Different, item, "the job waits for the whole upstream workflow, while the Dependent task waits for one task of it")
	}
	period := configs.Day
	if strings.Contains(wait.Period, "Hour") {
		period = time.Hour
	}
	if !w.runsEvery(period) || !upstream.runsEvery(period) || period == time.Hour && upstream.sampleSlot().Minute() > w.sampleSlot().Minute() {
		r.note(Different, item, "the job waits for the upstream runs since its own previous run, which may not be the runs of the Dependent task's period")
	}
	for _, offset := range offsets {
		if after := (draft.After{Job: upstream.job.Name, Offset: offset}); !slices.Contains(w.job.After, after) {
			w.job.After = append(w.job.After, after)
		}
	}
}

// sampleSlot returns the first slot in a month in which no zone changes its clocks.
func (w *workflow) sampleSlot() time.Time {
	return w.cron.Next(time.Date(2024, time.July, 1, 0, 0, 0, 0, time.UTC))
}

func (w *workflow) runsEvery(period time.Duration) bool {
	slot := w.sampleSlot()
	for range 25 {
		next := w.cron.Next(slot)
		if next.Sub(slot) != period {
			return false
		}
		slot = next
	}
	return true
}
