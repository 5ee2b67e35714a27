package command

import (
	"fmt"
	"slices"
	"time"

	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

// span returns the range of slots that the command's date covers. Both ends are zero without a date. The job may be nil.
func (f *finder) span(job *jobs.Job) (from, to time.Time) {
	if f.date == nil {
		return from, to
	}
	from, to = f.date.Span()
	// For a daily job, any time of the day means that day's run. An exact match comes
	// first, because an earlier schedule may have left several runs on that day.
	if job != nil && job.Daily() {
		if _, found := f.view.Flow.Last(job.Name, from, to); !found {
			return jobs.DayStart(from, 0), jobs.DayStart(from, 1)
		}
	}
	return from, to
}

// runsOf returns the query for a job's runs within the command's date.
func (f *finder) runsOf(job string) jobs.Query {
	from, to := f.span(f.view.Graph.Job(job))
	return jobs.Query{Job: job, From: from, To: to}
}

// latestRun returns a job's latest run within the command's date. It is not filtered by rights.
func (f *finder) latestRun(job string) (jobs.Run, bool) {
	q := f.runsOf(job)
	return f.view.Flow.Last(job, q.From, q.To)
}

// attemptToShow returns the attempt of latestRun that --attempt names, or else its latest one.
func (f *finder) attemptToShow(job string) (jobs.Run, error) {
	run, found := f.latestRun(job)
	attempt := f.line.Int(attemptFlag)
	if found && attempt > run.Attempt {
		return run, notFound("cmd_target:no_attempt", "attempt", attempt, "latest", run.Attempt)
	}
	run, found = f.view.Runs.Get(jobs.Ref{ID: run.ID, Attempt: attempt})
	if !found {
		return run, f.noRun(job)
	}
	f.page = f.view.Pages.Attempt(run.Ref())
	return run, nil
}

// noRun returns the refusal for a job that has no run within the command's date.
func (f *finder) noRun(job string) error {
	if f.date != nil {
		return notFound("cmd_target:no_run_on_date", "job", job, "date", dateText(f.date))
	}
	return notFound("cmd_target:never_run", "job", job)
}

func dateText(d *schedule.Date) string { return schedule.FormatSlot(d.Time, !d.Exact) }

// runToActOn returns the job's one undecided run that is in one of the states and that the command
// applies to. If there are several it asks which one. If there is none it returns the latest run,
// so that the command can say why it does not apply.
func (f *finder) runToActOn(job *jobs.Job, states []jobs.State, applies func(flow.Target) bool) (t flow.Target, err error) {
	q := f.runsOf(job.Name)
	q.States = states
	q.Undecided = true
	summaries, err := f.view.Runs.Summaries(q, view.MaxListed, f.view.SeesJob)
	var candidates []jobs.Run
	for _, b := range summaries {
		if run, ok := f.view.Flow.Run(b.Ref.ID); ok && applies(f.view.Flow.Subject(run)) {
			candidates = append(candidates, run)
		}
	}
	run, found := f.latestRun(job.Name)
	switch {
	case err != nil:
		return t, err
	case len(candidates) > 1:
		return t, f.askWhichRun(job, candidates)
	case len(candidates) == 1:
		run = candidates[0]
	case !found:
		return t, f.noRun(job.Name)
	}
	t = f.view.Flow.Subject(run)
	// The run of a removed job belongs to the project that the job had then.
	if err := f.rights.check(t.Job); err != nil {
		return t, err
	}
	return t, f.requireCurrentAttempt(t)
}

func (f *finder) askWhichRun(job *jobs.Job, runs []jobs.Run) error {
	for _, run := range first(runs, maxChoices) {
		// A daily job can have several runs on a day when it had a more frequent schedule.
		sharesDay := slices.ContainsFunc(runs, func(other jobs.Run) bool {
			return other.ID != run.ID && jobs.DayStart(other.Slot, 0).Equal(jobs.DayStart(run.Slot, 0))
		})
		slot := schedule.FormatSlot(run.Slot, job.Daily() && !sharesDay)
		command := fmt.Sprintf("%s --date %s --attempt %d", f.reply.command(dateFlag, bizDateFlag, attemptFlag, startFlag), slot, run.Attempt)
		if run.Wait == jobs.ForApproval && f.line.Takes(startFlag) {
			command += " --start"
		}
		f.reply.addItem(labelled(render.Slot(run.Slot), render.Status(run)))
		f.reply.offerFollowUp(locale.Verbatim(slot), command)
	}
	f.reply.Omitted = max(len(runs)-maxChoices, 0)
	return conflict("cmd_target:several_runs", "count", len(runs), "job", job.Name)
}

// requireCurrentAttempt refuses a command whose --attempt is not the run's latest, which is what a
// stale button sends. It also gives the answer the run's title, for any refusal that follows.
func (f *finder) requireCurrentAttempt(t flow.Target) error {
	attempt := f.line.Int(attemptFlag)
	if t.Run == nil {
		if attempt > 0 {
			return f.noRun(t.Job.Name)
		}
		return nil
	}
	run := *t.Run
	f.reply.setRunTitle(run.Job, run.Slot)
	switch {
	case !f.line.Has(attemptFlag) || attempt == run.Attempt:
		return nil
	case attempt > run.Attempt:
		return conflict("cmd_target:no_attempt", "attempt", attempt, "latest", run.Attempt)
	case run.State.Done():
		f.reply.addButtons(render.Buttons(t.Job, run)...)
	}
	return conflict("cmd_target:stale_attempt", "attempt", run.Attempt, "who", askedBy(run), "state", render.Status(run))
}

// askedBy returns the person who asked for an attempt, or "" if Sluice started it.
func askedBy(run jobs.Run) string {
	if run.Asked == nil {
		return ""
	}
	return run.Asked.By
}
