package command

import (
	"time"

	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

var historyCommand = &spec{
	name: "history", aliases: []string{"历史"}, usage: "JOB", args: 1, who: viewers,
	flags: []*flag{dateFlag, bizDateFlag, pageFlag},
	help:  locale.Pair("list a job's runs, or with a date one run's attempts", "列出任务的历次运行；指定日期则列出各次尝试"),
	run:   history,
}

func history(c *call) error {
	name, err := c.jobToRead()
	if err != nil {
		return err
	}
	c.args[0].text, c.thread = name, nil // a thread names the job; its history is more than one day's
	from, to, err := c.span(c.Graph.Job(name))
	if err != nil {
		return err
	}
	if !from.IsZero() {
		if first, err := c.Runs(jobs.Query{Job: name, From: from, To: to}, 0, 2); err != nil {
			return err
		} else if len(first.Runs) == 1 {
			return c.attempts(first.Runs[0])
		}
	}
	skip, err := c.page()
	if err != nil {
		return err
	}
	page, err := c.Runs(jobs.Query{Job: name, From: from, To: to}, skip, pageSize)
	if err != nil {
		return err
	}
	m := &c.reply.Message
	m.Title = c.say("History of %s", "%s 的运行历史", name)
	if len(page.Runs) == 0 {
		m.Lead = []string{c.say("There are no runs to show.", "没有可显示的运行记录。")}
	}
	for _, run := range page.Runs {
		m.Items = append(m.Items, c.line(run, render.When(run.Slot, c.language)))
	}
	if page.Next != nil {
		c.offerNext(skip)
	}
	return nil
}

func (c *call) attempts(latest jobs.Run) error {
	c.reply.Message.Title = render.Title(latest.Job, latest.Slot, c.language)
	return c.listPage(latest.Attempt, func(i int) string {
		run, _ := c.Run(jobs.Ref{ID: latest.ID, Attempt: latest.Attempt - i})
		label := c.say("attempt %d, %s", "第 %d 次，%s", run.Attempt, render.Moment(run.Created.Truncate(time.Minute)))
		if run.Asked != nil {
			label += c.say(", asked by %s", "，由 %s 发起", run.Asked.By)
		}
		run.Attempt = 1 // the label has it
		line := c.line(run, label)
		for _, decision := range []*jobs.Decision{run.Approved, run.Rejected} {
			if decision != nil && decision.Reason != "" {
				line += " · " + decision.Reason
			}
		}
		return line
	})
}
