package command

import (
	"cmp"
	"slices"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
)

var rejectCommand = &spec{
	Command:       syntax.New("reject JOB [REASON]", syntax.NameAndText, "驳回 拒绝", dateFlag, bizDateFlag, attemptFlag, startFlag, previewFlag, confirmFlag),
	help:          "cmd_help:reject",
	act:           reject,
	onRemovedJobs: true,
}

func reject(a *action) error {
	t, err := runToDecide(a, flow.Rejectable)
	if err != nil {
		return err
	}
	if flow.Rejectable(t) && a.previewsRun(t) {
		a.reply.setTitle("cmd_action:reject_question", "run", runTitle(t))
		a.reply.addLead("cmd_action:reject_effect", "job", t.Job.Name)
		return nil
	}
	if _, err := a.state.Reject(t, a.decision()); err != nil {
		return err
	}
	a.done("cmd_action:reject_done", "who", a.sender, "run", runTitle(t))
	return nil
}

// runToDecide returns the run that `approve` or `reject` is for.
func runToDecide(a *action, applies func(flow.Target) bool) (t flow.Target, err error) {
	job, err := a.jobToActOn()
	if err = cmp.Or(err, checkReason(a)); err != nil {
		return t, err
	}
	if !a.line.Has(startFlag) {
		return a.runToActOn(job, slices.Concat(view.BadStates, view.OpenStates), applies)
	}
	// One attempt can need two decisions: whether it may start, and later whether to accept
	// its result. A late answer to the first question must not be taken for the second.
	t, err = a.runToActOn(job, view.OpenStates, waitsToStart)
	if err != nil || waitsToStart(t) {
		return t, err
	}
	state := render.Status(*t.Run)
	if earlier := t.Run.StartApproved; earlier != nil {
		return t, conflict("cmd_action:start_already_approved", "who", earlier.By, "time", earlier.At.Format("15:04"), "state", state)
	}
	a.reply.offer(chat.Why, render.SlotTarget(job, t.Time))
	return t, conflict("cmd_action:not_waiting_to_start", "state", state)
}

// checkReason refuses a reason that is a date or a list of jobs. The person probably meant it to
// choose the runs, so taking it as a reason would decide about another run than they intended.
func checkReason(a *action) error {
	if date := a.line.DateAt(1); date != "" && a.date == nil {
		return syntax.DateNeedsFlag(date)
	}
	words := a.line.ReasonWords()
	if len(words) > 0 && len(slices.DeleteFunc(words, a.view.SeesName)) == 0 {
		return a.line.Misuse("cmd_action:one_job_at_a_time")
	}
	return nil
}
