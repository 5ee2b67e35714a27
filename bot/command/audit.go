package command

import (
	"time"

	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/jobs/locale"
)

var auditCommand = &spec{
	name: "audit", aliases: []string{"审计"}, usage: "[JOB]", args: 1,
	flags: []*flag{pageFlag},
	help:  locale.Pair("list who changed what, and who was refused", "查看谁做了什么变更、谁被拒绝"),
	run:   audit,
	link:  auditLink,
}

func audit(c *call) (err error) {
	if err := c.requireAnywhere(); err != nil {
		return err
	}
	name := c.arg(0)
	if name != "" {
		if name, err = c.lookUp(name, true); err != nil {
			return err
		}
	}
	if job := c.Graph.Job(name); job != nil {
		c.about(job)
		if err := c.require(c.spec, job); err != nil {
			return err
		}
	}
	skip, err := c.page()
	if err != nil {
		return err
	}
	entries, err := c.Audit(name, skip, pageSize+1)
	m := &c.reply.Message
	m.Title = c.say("Audit log", "审计日志")
	if len(entries) == 0 {
		m.Lead = []string{c.say("There is nothing to show.", "暂无记录。")}
	}
	for _, e := range entries[:min(len(entries), pageSize)] {
		verdict := c.say("done", "已执行")
		if e.Refused {
			verdict = c.say("refused", "已拒绝")
		}
		m.Items = append(m.Items, c.say("%s %s (%s): %s → %s · %s", "%s %s（%s）：%s → %s · %s",
			render.Moment(e.At.Truncate(time.Second)), e.Who, e.Platform, e.Command, verdict, e.Outcome(c.language)))
	}
	if len(entries) > pageSize {
		c.offerNext(skip)
	}
	return err
}
