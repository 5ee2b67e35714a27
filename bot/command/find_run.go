package command

import (
	"fmt"
	"slices"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command/reply"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

// date returns the date that --date, --bizdate or the thread gives, or nil.
func (f *finder) date() (*schedule.Date, error) {
	switch {
	case f.line.Has(dateFlag) && f.line.Has(bizDateFlag):
		return nil, reply.Invalid("cmd_target:two_dates")
	case f.line.Has(dateFlag):
		return parseDate(f.line.Value(dateFlag), false, f.view.Now)
	case f.line.Has(bizDateFlag):
		return parseDate(f.line.Value(bizDateFlag), true, f.view.Now)
	case f.threadRun != nil:
		return &schedule.Date{Time: f.threadRun.Slot, Exact: true}, nil
	default:
		return nil, nil
	}
}

func parseDate(text string, business bool, now time.Time) (*schedule.Date, error) {
	parse := schedule.ParseDate
	if business {
		parse = schedule.ParseBizDate
	}
	text = chat.Clip(text, 40)
	d, err := parse(text, now)
	if err != nil {
		return nil, reply.Invalid("cmd_target:bad_date", "error", err, "typed", text)
	}
	return &d, nil
}

// span returns the range of slots that the command's date covers. Both ends are zero without a date. The job may be nil.
func (f *finder) span(job *jobs.Job) (from, to time.Time, err error) {
	d, err := f.date()
	if d == nil {
		return from, to, err
	}
	from, to = d.Span()
	if job == nil || !job.Daily() {
		return from, to, nil
	}
	// For a daily job, any time of the day means that day's run. An exact match comes
	// first, because an earlier schedule may have left several runs on that day.
	if _, found := f.view.Flow.Last(job.Name, from, to); !found {
		from, to = jobs.DayStart(d.Time, 0), jobs.DayStart(d.Time, 1)
	}
	return from, to, nil
}

// latestRun returns a job's latest run within the command's date. With --attempt it returns that attempt of the run.
func (f *finder) latestRun(job string) (jobs.Run, bool, error) {
	from, to, err := f.span(f.view.Graph.Job(job))
	if err != nil {
		return jobs.Run{}, false, err
	}
	attempt, err := f.line.Number(attemptFlag, 1, 0)
	run, found := f.view.Flow.Last(job, from, to)
	if !found || err != nil {
		return run, false, err
	}
	if attempt > run.Attempt {
		return run, false, reply.NotFound("cmd_target:no_attempt", "attempt", attempt, "latest", run.Attempt)
	}
	run, found = f.view.Runs.Get(jobs.Ref{ID: run.ID, Attempt: attempt})
	f.shown = run.Ref()
	return run, found, nil
}

// noRun returns the refusal for a job that has no run within the command's date.
func (f *finder) noRun(job string) error {
	if d, _ := f.date(); d != nil {
		return reply.NotFound("cmd_target:no_run_on_date", "job", job, "date", schedule.FormatSlot(d.Time, !d.Exact))
	}
	return reply.NotFound("cmd_target:never_run", "job", job)
}

// runToActOn returns the job's one undecided run that is in one of the states and that the command
// applies to. If there are several it asks which one. If there is none it returns the latest run,
// so that the command can say why it does not apply.
func (f *finder) runToActOn(job *jobs.Job, states []jobs.State, applies func(flow.Target) bool) (flow.Target, error) {
	from, to, err := f.span(job)
	if err != nil {
		return flow.Target{}, err
	}
	query := jobs.Query{Job: job.Name, From: from, To: to, States: states, Undecided: true}
	briefs, err := f.view.Runs.Briefs(query, view.MaxListed, f.view.SeesJob)
	if err != nil {
		return flow.Target{}, err
	}
	var candidates []jobs.Run
	for _, b := range briefs {
		if run, ok := f.view.Flow.Run(b.Ref.ID); ok && applies(f.view.Flow.Subject(run)) {
			candidates = append(candidates, run)
		}
	}
	if len(candidates) > 1 {
		return flow.Target{}, f.askWhichRun(job, candidates)
	}
	run, found := f.view.Flow.Last(job.Name, from, to)
	if len(candidates) == 1 {
		run = candidates[0]
	} else if !found {
		return flow.Target{}, f.noRun(job.Name)
	}
	t := f.view.Flow.Subject(run)
	if t.Job.Project != job.Project { // the run of a removed job belongs to the project that the job had then
		if err := f.rights.check(t.Job); err != nil {
			return t, err
		}
	}
	return t, f.requireCurrentAttempt(t)
}

func (f *finder) askWhichRun(job *jobs.Job, runs []jobs.Run) error {
	offered := runs[:min(len(runs), maxChoices)]
	for _, run := range offered {
		// A daily job can have several runs on a day when it had a more frequent schedule.
		sharesDay := slices.ContainsFunc(runs, func(other jobs.Run) bool {
			return other.ID != run.ID && jobs.DayStart(other.Slot, 0).Equal(jobs.DayStart(run.Slot, 0))
		})
		slot := schedule.FormatSlot(run.Slot, job.Daily() && !sharesDay)
		command := fmt.Sprintf("%s --date %s --attempt %d", f.reply.Command(dateFlag, bizDateFlag, attemptFlag, startFlag), slot, run.Attempt)
		if run.Wait == jobs.ForApproval && f.line.Takes(startFlag) {
			command += " --" + startFlag.Name
		}
		f.reply.AddItem(locale.Join(locale.Colon, render.Slot(run.Slot), render.Status(run)))
		f.reply.OfferFollowUp(locale.Verbatim(slot), command)
	}
	f.reply.Omitted = len(runs) - len(offered)
	return reply.Conflict("cmd_target:several_runs", "count", len(runs), "job", job.Name)
}

// requireCurrentAttempt refuses a command whose --attempt is not the run's latest, which is what a
// stale button sends. It also gives the reply the run's title, for any refusal that follows.
func (f *finder) requireCurrentAttempt(t flow.Target) error {
	attempt, err := f.line.Number(attemptFlag, 0, -1)
	if t.Run == nil {
		if attempt > 0 {
			return f.noRun(t.Job.Name)
		}
		return err
	}
	run := *t.Run
	f.reply.Title = render.RunTitle(t.Job.Name, t.Time).In(f.reply.Language)
	switch {
	case err != nil || attempt < 0 || attempt == run.Attempt:
		return err
	case attempt > run.Attempt:
		return reply.Conflict("cmd_target:no_attempt", "attempt", attempt, "latest", run.Attempt)
	case run.State.Done():
		f.reply.Offer(render.Buttons(t.Job, run)...)
	}
	if run.Asked == nil {
		return reply.Conflict("cmd_target:stale_attempt", "attempt", run.Attempt, "state", render.Status(run))
	}
	return reply.Conflict("cmd_target:stale_attempt_by", "attempt", run.Attempt, "who", run.Asked.By, "state", render.Status(run))
}
