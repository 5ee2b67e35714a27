package command

import (
	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

var detailsCommand = &spec{
	name: "details", aliases: []string{"明细"}, usage: "JOB", args: 1, who: viewers, stored: true,
	flags: []*flag{dateFlag, bizDateFlag, attemptFlag},
	help:  locale.Pair("send a run's files of bad rows again", "重新发送某次运行的异常明细文件"),
	run:   details,
}

func details(c *call) error {
	name, err := c.jobToRead()
	if err != nil {
		return err
	}
	run, found, err := c.latest(name)
	if err != nil {
		return err
	} else if !found {
		return c.noRun(name)
	}
	job := c.Graph.Job(name)
	c.about(&jobs.Job{Name: name, Project: run.Project})
	m := &c.reply.Message
	m.Title = render.Title(name, run.Slot, c.language)
	files := run.Files()
	switch {
	case len(files) == 0:
		m.Lead = []string{c.say("Attempt %d has no files: %s.", "第 %d 次尝试没有明细文件：%s。", run.Attempt, standing(run))}
		c.offerEarlierFiles(job, run)
	case c.req.Origin.Platform == chat.Console:
		m.Lead, c.reply.Runs = []string{c.say("The files are on the run's page.", "明细文件见该运行的页面。")}, []jobs.Ref{run.Ref()}
	case c.req.Origin.Platform == chat.API:
		m.Lead = []string{c.say("GET these with your token:", "请带令牌 GET 以下地址：")}
		for _, file := range files {
			m.Items = append(m.Items, view.FilePath(run.Ref(), file))
		}
	case !c.req.Origin.Direct && (job == nil || !c.Routes.ReportsTo(c.req.Origin, job)):
		return conflict("Everyone here would get the files, and %s does not report to this chat. Ask me one to one.",
			"%s 不发往本会话，而文件会被这里所有人看到；请私聊我。", name)
	default:
		by := c.decision()
		c.state.Emit(jobs.Event{Kind: jobs.EventDetails, Subject: jobs.RunSubject(run), By: &by})
		c.outcome = locale.Textf("The files of attempt %d are on their way.", "正在发送第 %d 次尝试的明细文件。", run.Attempt)
		m.Lead = []string{c.outcome.In(c.language)}
	}
	return nil
}

func (c *call) offerEarlierFiles(job *jobs.Job, run jobs.Run) {
	const lookBack = 10
	for attempt := run.Attempt - 1; job != nil && attempt > max(run.Attempt-lookBack, 0); attempt-- {
		if earlier, ok := c.Run(jobs.Ref{ID: run.ID, Attempt: attempt}); ok && len(earlier.Files()) > 0 {
			c.offer(chat.NewButton(chat.Details, render.AttemptTarget(job, earlier)).Labelled(locale.Pair("Earlier files", "此前的明细")))
			return
		}
	}
}
