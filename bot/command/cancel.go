package command

import (
	"cmp"
	"slices"

	"github.com/sluicebot/sluice/bot/command/reply"
	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
)

var cancelCommand = &spec{
	Command: syntax.Command{
		Name: "cancel", Aliases: []string{"取消", "停止"}, Usage: "JOB|BACKFILL", MaxArgs: 1,
		Flags: flags{dateFlag, bizDateFlag, attemptFlag, previewFlag, confirmFlag},
	},
	help: "cmd_help:cancel",
	who:  owners,
	act:  cancel,
}

func cancel(a *action) error {
	if b, ok := a.find.backfill(); ok {
		return cancelBackfill(a, b)
	}
	if left := a.state.Leftover(a.line.Arg(0)); len(left) > 0 && a.view.SeesName(a.line.Arg(0)) {
		return cancelRemovedJob(a, left)
	}
	job, err := a.find.jobToActOn()
	if err != nil {
		return err
	}
	isOpen := func(t flow.Target) bool { return !t.Run.State.Done() }
	t, err := a.find.runToActOn(job, view.OpenStates, isOpen)
	if err != nil {
		return err
	}
	title := render.RunTitle(job.Name, t.Time)
	return a.changeRun(runChange{
		target:   t,
		possible: isOpen(t),
		question: locale.New("cmd_action:cancel_question", "run", title),
		effects:  func() { a.reply.AddLead("cmd_action:cancel_effect", "job", job.Name) },
		apply: func() error {
			if _, err := a.state.Cancel(t, a.decision()); err != nil {
				return err
			}
			a.done("cmd_action:cancel_done", "who", a.sender(), "run", title)
			return nil
		},
	})
}

// cancelRemovedJob stops the attempts that are still running of a job that is no longer in the config.
func cancelRemovedJob(a *action, open []flow.Target) error {
	job := open[0].Job
	from, to, err := a.find.span(job)
	if err = cmp.Or(a.rights.require(job), err); err != nil {
		return err
	}
	open = slices.DeleteFunc(open, func(t flow.Target) bool { return !from.IsZero() && (t.Time.Before(from) || !t.Time.Before(to)) })
	if len(open) == 0 {
		return reply.Conflict("cmd_action:nothing_running", "job", job.Name)
	}
	return cancelMany(a, open, func() error {
		for _, t := range open {
			if _, err := a.state.Cancel(t, a.decision()); err != nil {
				return err
			}
		}
		a.done("cmd_action:cancel_removed_done", "who", a.sender(), "runs", runCount(len(open)), "job", job.Name)
		return nil
	})
}

// cancelBackfill needs the cancel or the backfill right on every job that it would stop.
func cancelBackfill(a *action, b jobs.Backfill) error {
	affected := []*jobs.Job{a.view.Flow.JobOrRemoved(b.Job)}
	var open []flow.Target
	for _, run := range a.state.Unfinished(b) {
		t := a.view.Flow.Subject(run)
		open = append(open, t)
		affected = append(affected, t.Job)
	}
	for _, job := range affected {
		a.audit.about(job)
		switch {
		case a.rights.may(job) || a.rights.to(backfillCommand).may(job):
		case a.view.Sees(job):
			return a.rights.refuse(job)
		default:
			return reply.Forbidden("cmd_action:cancel_backfill_forbidden", "backfill", b.ID, "who", b.Asked.By, "job", b.Job)
		}
	}
	return cancelMany(a, open, func() error {
		stopped, err := a.state.CancelBackfill(b, a.decision())
		if err != nil {
			return err
		}
		a.done("cmd_action:cancel_backfill_done", "who", a.sender(), "backfill", b.ID, "job", b.Job, "runs", runCount(stopped))
		countRuns(a.audit, open)
		a.audit.bulkResult("cmd_action:audit_cancel_backfill", "who", a.sender(), "backfill", b.ID)
		return nil
	})
}

// cancelMany applies a cancellation of several runs at once, unless the command asks for a preview.
func cancelMany(a *action, open []flow.Target, apply func() error) error {
	return a.carryOut(change{code: flow.Token(open), direct: true, danger: true, apply: apply, preview: func() error {
		a.reply.Title = a.reply.Say("cmd_action:cancel_many_question", "runs", runCount(len(open)), "target", a.line.Arg(0))
		return nil
	}})
}
