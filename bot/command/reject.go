package command

import (
	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
)

var rejectCommand = &spec{
	Command: syntax.Command{
		Name: "reject", Aliases: []string{"驳回", "拒绝"}, Usage: "JOB [REASON]", MaxArgs: syntax.NameAndText,
		Flags: flags{dateFlag, bizDateFlag, attemptFlag, startFlag, previewFlag, confirmFlag},
	},
	help:          "cmd_help:reject",
	act:           reject,
	onRemovedJobs: true,
}

func reject(a *action) error {
	t, err := runToDecide(a.query, flow.Rejectable)
	if err != nil {
		return err
	}
	title := render.RunTitle(t.Job.Name, t.Time)
	return a.changeRun(runChange{
		target:   t,
		possible: flow.Rejectable(t),
		question: locale.New("cmd_action:reject_question", "run", title),
		effects:  func() { a.reply.AddLead("cmd_action:reject_effect", "job", t.Job.Name) },
		apply: func() error {
			if _, err := a.state.Reject(t, a.decision()); err != nil {
				return err
			}
			a.done("cmd_action:reject_done", "who", a.sender(), "run", title)
			return nil
		},
	})
}
