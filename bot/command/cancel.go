package command

import (
	"slices"

	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
)

var cancelCommand = &spec{
	Command: syntax.New("cancel JOB|BACKFILL", 1, "取消 停止", dateFlag, bizDateFlag, attemptFlag, previewFlag, confirmFlag),
	help:    "cmd_help:cancel",
	who:     owners,
	act:     cancel,
	stops:   true,
}

func cancel(a *action) error {
	if b, ok := a.backfill(); ok {
		return cancelBackfill(a, b)
	}
	if left := a.state.Leftover(a.line.Arg(0)); len(left) > 0 && a.view.SeesName(a.line.Arg(0)) {
		return cancelRemovedJob(a, left)
	}
	job, err := a.jobToActOn()
	if err != nil {
		return err
	}
	t, err := a.runToActOn(job, view.OpenStates, isOpen)
	if err != nil {
		return err
	}
	if isOpen(t) && a.previewsRun(t) {
		a.reply.setTitle("cmd_action:cancel_question", "run", runTitle(t))
		a.reply.addLead("cmd_action:cancel_effect", "job", job.Name)
		return nil
	}
	if _, err := a.state.Cancel(t, a.decision()); err != nil {
		return err
	}
	a.done("cmd_action:cancel_done", "who", a.sender, "run", runTitle(t))
	return nil
}

func isOpen(t flow.Target) bool { return !t.Run.State.Done() }

// cancelRemovedJob stops the attempts that are still running of a job that is no longer in the config.
func cancelRemovedJob(a *action, open []flow.Target) error {
	job := open[0].Job
	if err := a.rights.require(job); err != nil {
		return err
	}
	from, to := a.span(job)
	open = slices.DeleteFunc(open, func(t flow.Target) bool { return a.date != nil && (t.Time.Before(from) || !t.Time.Before(to)) })
	if len(open) == 0 {
		return conflict("cmd_action:nothing_running", "job", job.Name)
	}
	if previewsCancellation(a, open) {
		return nil
	}
	for _, t := range open {
		if _, err := a.state.Cancel(t, a.decision()); err != nil {
			return err
		}
	}
	a.done("cmd_action:cancel_removed_done", "who", a.sender, "count", len(open), "job", job.Name)
	return nil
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
			return forbidden("cmd_action:cancel_backfill_forbidden", "backfill", b.ID, "who", b.Asked.By, "job", b.Job)
		}
	}
	if previewsCancellation(a, open) {
		return nil
	}
	stopped, err := a.state.CancelBackfill(b, a.decision())
	if err != nil {
		return err
	}
	a.done("cmd_action:cancel_backfill_done", "who", a.sender, "backfill", b.ID, "job", b.Job, "count", stopped)
	a.audit.countRuns(open)
	return nil
}

func previewsCancellation(a *action, open []flow.Target) bool {
	if !a.previews(flow.Token(open), ifAsked) {
		return false
	}
	a.reply.setTitle("cmd_action:cancel_many_question", "count", len(open), "target", a.line.Arg(0))
	return true
}
