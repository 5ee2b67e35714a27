package command

import (
	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command/syntax"
)

var pauseCommand = &spec{
	Command: syntax.New("pause JOB", 1, "暂停"),
	help:    "cmd_help:pause",
	who:     owners,
	act:     pause,
}

func pause(a *action) error {
	job, err := a.jobToActOn()
	if err != nil {
		return err
	}
	if err := a.state.Pause(job, a.decision()); err != nil {
		return err
	}
	a.done("cmd_action:pause_done", "who", a.sender, "job", job.Name)
	a.reply.offer(chat.Resume, chat.OnJob.Named(job.Name))
	return nil
}

var resumeCommand = &spec{
	Command: syntax.New("resume JOB", 1, "恢复", previewFlag, confirmFlag),
	help:    "cmd_help:resume",
	who:     owners,
	act:     resume,
}

func resume(a *action) error {
	job, err := a.jobToActOn()
	if err != nil {
		return err
	}
	if paused := a.view.Flow.JobState(job.Name).Paused; paused != nil && a.previews(decisionCode(paused), ifAsked) {
		a.reply.setTitle("cmd_action:resume_question", "job", job.Name)
		a.reply.addLead("cmd_action:resume_effect", "who", paused.By, "time", minute(paused.At))
		return nil
	}
	waited, err := a.state.Resume(job)
	if err == nil {
		a.done("cmd_action:resume_done", "who", a.sender, "job", job.Name, "count", waited)
	}
	return err
}
