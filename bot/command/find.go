package command

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

// finder resolves a command's words to the job, run, table or alert that they mean. It finds only
// what the sender may view. If the words could mean several, it offers the choices in the answer.
type finder struct {
	line   *syntax.Line
	view   *view.View
	store  Store
	rights rights
	reply  *answer
	audit  *trail

	inThread bool           // the command was typed in a thread
	date     *schedule.Date // from --date, --bizdate or the thread; nil without one
	project  string         // from --project; empty without it
	page     string         // the console's page about what was found, which the answer links to
}

// readFlags reads the date and the project.
func (f *finder) readFlags() (err error) {
	if typed, given := f.line.Given[projectFlag]; given {
		f.project = f.view.Project(typed)
		if f.project == "" {
			return notFound("cmd_target:no_project", "typed", typed)
		}
	}
	date, business := f.line.Given[dateFlag], f.line.Given[bizDateFlag]
	if date != "" && business != "" {
		return invalid("cmd_target:two_dates")
	}
	if typed := cmp.Or(date, business); typed != "" {
		f.date, err = f.parseDate(typed, business != "")
	}
	return err
}

func (f *finder) parseDate(text string, business bool) (*schedule.Date, error) {
	if !syntax.IsDate(text) {
		return nil, invalid("cmd_target:bad_date", "typed", text)
	}
	parse := schedule.ParseDate
	if business {
		parse = schedule.ParseBizDate
	}
	d, err := parse(text, f.view.Now)
	if err != nil {
		return nil, invalid("cmd_target:bizdate_with_time", "typed", text)
	}
	return &d, nil
}

// jobToActOn returns the job in the first argument, if the sender may use the command on it.
func (f *finder) jobToActOn() (*jobs.Job, error) {
	name, err := f.jobName(wholeName)
	if err != nil {
		if job := f.view.Graph.Job(f.line.Arg(0)); job != nil {
			f.audit.about(job) // an attempt on a hidden job belongs in its project's audit log too
		}
		return nil, err
	}
	job := f.view.Flow.JobOrRemoved(name)
	if job.Removed && !f.rights.spec.onRemovedJobs {
		return nil, conflict("cmd_target:job_removed", "job", name)
	}
	f.audit.named = name
	return job, f.rights.require(job)
}

// useThread lets the thread under a run's message supply the job and the date.
func (f *finder) useThread() error {
	if !f.inThread {
		return nil
	}
	id, found, err := f.store.ThreadRun(f.view.Origin)
	if !found {
		return err
	}
	run, found := f.view.Runs.Get(jobs.Ref{ID: id})
	switch name := f.line.LeadingName(); {
	case !found:
		return nil
	case strings.EqualFold(name, run.Job):
	case name == "" || f.line.TakesText() && f.beginsWithReason():
		f.line.InsertTarget(run.Job)
	default:
		return nil
	}
	f.date = cmp.Or(f.date, &schedule.Date{Time: run.Slot, Exact: true})
	return nil
}

// beginsWithReason reports whether the first argument is not a job's name, even a mistyped one.
func (f *finder) beginsWithReason() bool {
	text := f.line.LeadingName()
	if f.line.TargetIsAttached() || f.view.Graph.Job(text) != nil || strings.Contains(text, "_") {
		return false
	}
	// Many ordinary words are close to a very short name, so only the name itself counts then.
	near, ok := configs.Nearest(text, jobNames(f.view.Jobs()))
	return !ok || len(near) <= 4 && !strings.EqualFold(near, text)
}

// A command that only reads accepts any unique part of a job's name. One that acts needs the whole name.
const (
	wholeName  = false
	partOfName = true
)

// jobName returns the name of the job that the first argument or the thread means, and writes it
// into the command. The job may have been removed from the config.
func (f *finder) jobName(partial bool) (string, error) {
	if err := cmp.Or(f.useThread(), f.line.SplitTarget()); err != nil {
		return "", err
	}
	if f.line.Arg(0) == "" {
		return "", f.line.Misuse("cmd_target:which_job")
	}
	name, err := f.matchJob(partial)
	if err == nil {
		f.line.SetArg(0, name)
		f.page = f.view.Pages.Job(name)
	}
	return name, err
}

// matchJob looks up the first argument in any letter case.
func (f *finder) matchJob(partial bool) (string, error) {
	typed := f.line.Target()
	for _, name := range []string{f.line.Arg(0), typed} {
		if f.view.SeesName(name) {
			return name, nil
		}
	}
	visible := jobNames(f.view.Jobs())
	lower := strings.ToLower(typed)
	var same, containing []string
	for _, name := range visible {
		if folded := strings.ToLower(name); folded == lower {
			same = append(same, name)
		} else if strings.Contains(folded, lower) {
			containing = append(containing, name)
		}
	}
	matches := slices.Concat(same, containing)
	if len(same) == 1 || partial && len(matches) == 1 {
		return matches[0], nil
	}

	// The refusal is the same whether the job is hidden or does not exist.
	if near, ok := configs.Nearest(typed, visible); ok && len(matches) == 0 {
		matches = []string{near}
	}
	switch {
	case len(matches) > 1 && partial:
		return "", invalid("cmd_target:several_jobs", "typed", typed, "count", len(matches), "jobs", render.FirstNames(matches))
	case len(matches) > 0:
		return "", notFound("cmd_target:no_job_near", "typed", typed, "jobs", render.FirstNames(matches))
	case f.view.Public:
		return "", notFound("cmd_target:no_job_in_chat", "typed", typed)
	default:
		return "", notFound("cmd_target:no_job", "typed", typed)
	}
}

func jobNames(list []*jobs.Job) (names []string) {
	for _, job := range list {
		names = append(names, job.Name)
	}
	return names
}

var backfillName = regexp.MustCompile(`^[Bb]\d{1,18}$`)

// backfill returns the backfill that the first argument names, such as B12, unless a job has that name.
func (f *finder) backfill() (jobs.Backfill, bool) {
	name := f.line.Arg(0)
	if !backfillName.MatchString(name) || f.view.Graph.Job(name) != nil {
		return jobs.Backfill{}, false
	}
	id, _ := strconv.ParseUint(name[1:], 10, 64) // the pattern allows only a valid number
	b, found := f.view.Flow.Backfill(jobs.BackfillID(id))
	return b, found && f.view.Sees(f.view.Flow.JobOrRemoved(b.Job))
}
