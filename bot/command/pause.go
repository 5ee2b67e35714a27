package command

import (
	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/jobs/locale"
)

var pauseCommand = &spec{
	name: "pause", aliases: []string{"暂停"}, usage: "JOB", args: 1, who: owners, stored: true,
	help: locale.Pair("make a job's slots wait", "暂停任务，其调度将等待"),
	run:  pause,
}

func pause(c *call) error {
	job, err := c.jobToActOn()
	if err != nil {
		return err
	}
	if err := c.state.Pause(job, c.decision()); err != nil {
		return err
	}
	c.changed("%s paused %s. Its slots wait until it is resumed; an attempt that has started goes on.",
		"%s 已暂停 %s。其调度将等待至恢复；已开始的尝试不受影响。", c.who(), job.Name)
	c.offer(chat.NewButton(chat.Resume, chat.OnJob.Named(job.Name)))
	return nil
}

var resumeCommand = &spec{
	name: "resume", aliases: []string{"恢复"}, usage: "JOB", args: 1, who: owners, stored: true,
	help: locale.Pair("end a pause; the slots that waited run in order", "恢复任务，等待中的调度依次运行"),
	run:  resume,
}

func resume(c *call) error {
	job, err := c.jobToActOn()
	if err != nil {
		return err
	}
	waited, err := c.state.Resume(job)
	if err == nil {
		c.changed("%s resumed %s; %s had been waiting.", "%s 已恢复 %s，此前有 %s 在等待。", c.who(), job.Name, render.Plural(waited, "run", "%d 个运行"))
	}
	return err
}
