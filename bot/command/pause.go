package command

import (
	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command/syntax"
)

var pauseCommand = &spec{
	Command: syntax.Command{Name: "pause", Aliases: []string{"暂停"}, Usage: "JOB", MaxArgs: 1},
	help:    "cmd_help:pause",
	who:     owners,
	act:     pause,
}

func pause(a *action) error {
	job, err := a.find.jobToActOn()
	if err != nil {
		return err
	}
	if err := a.state.Pause(job, a.decision()); err != nil {
		return err
	}
	a.done("cmd_action:pause_done", "who", a.sender(), "job", job.Name)
	a.reply.Offer(chat.NewButton(chat.Resume, chat.OnJob.Named(job.Name)))
	return nil
}

var resumeCommand = &spec{
	Command: syntax.Command{Name: "resume", Aliases: []string{"恢复"}, Usage: "JOB", MaxArgs: 1, Flags: flags{previewFlag, confirmFlag}},
	help:    "cmd_help:resume",
	who:     owners,
	act:     resume,
}

func resume(a *action) error {
	job, err := a.find.jobToActOn()
	if err != nil {
		return err
	}
	apply := func() error {
		waited, err := a.state.Resume(job)
		if err == nil {
			a.done("cmd_action:resume_done", "who", a.sender(), "job", job.Name, "runs", runCount(waited))
		}
		return err
	}
	paused := a.view.Flow.Mark(job.Name).Paused
	if paused == nil {
		return apply() // it refuses, so there is nothing to preview
	}
	return a.carryOut(change{code: decisionCode(paused), direct: true, apply: apply, preview: func() error {
		a.reply.Title = a.reply.Say("cmd_action:resume_question", "job", job.Name)
		a.reply.AddLead("cmd_action:resume_effect", "who", paused.By, "time", minute(paused.At))
		return nil
	}})
}
