package command

import (
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
)

var rerunCommand = &spec{
	name: "rerun", aliases: []string{"重跑", "重新运行"}, usage: "JOB [--downstream] | --failed [--project P]", args: 1, who: owners, stored: true,
	flags: []*flag{dateFlag, bizDateFlag, attemptFlag, downstreamFlag, failedFlag, missedFlag, sourceFlag, messageFlag, projectFlag, yesFlag, confirmFlag, pageFlag},
	help:  locale.Pair("run a finished run again, everything below it too, or all that went wrong", "重跑已结束的运行，可连同下游，或重跑所有失败项"),
	run:   rerun,
}

func rerun(c *call) error {
	if c.has(failedFlag) || c.has(missedFlag) || c.has(sourceFlag) || c.has(messageFlag) {
		return c.rerunUnresolved()
	}
	job, err := c.jobToActOn()
	if err != nil {
		return err
	}
	t, err := c.runToActOn(job, view.BadStates, func(t flow.Target) bool { return t.Run.Unresolved() })
	if err != nil {
		return err
	}
	if c.has(downstreamFlag) {
		return c.rerunBelow(t)
	}
	again, err := c.state.Rerun(t, c.decision())
	if err != nil {
		return err
	}
	c.changed("%s is rerunning %s, attempt %d.", "%s 已重跑 %s，第 %d 次尝试。", c.who(), title(job.Name, t.Time), again.Attempt)
	c.followUp(job, again)
	if t.Run.Released() && len(c.Graph.Below(job.Name)) > 0 {
		c.reply.Message.Foot = []string{c.say("Runs below it that have finished stay as they are; --downstream reruns them too.", "已结束的下游运行不会重跑；加 --downstream 可一并重跑。")}
	}
	return nil
}

func (c *call) rerunBelow(t flow.Target) error {
	if t.Run.State.Done() || !t.Run.Started.IsZero() {
		if err := flow.MayRerun(t); err != nil {
			return err
		}
	}
	// The confirmation must mean this run, whatever has happened by the time it is tapped.
	delete(c.flags, bizDateFlag)
	c.flags[dateFlag] = render.SlotText(t.Job, t.Time)
	return c.rerunAll([]flow.Target{t})
}

func (c *call) rerunAll(roots []flow.Target) error {
	sweep, err := c.sweep(roots, false)
	if err != nil {
		return err
	}
	count := render.Plural(len(sweep.Again), "run", "%d 个运行")
	if confirmed, err := c.confirmed(sweep.Again); err != nil || !confirmed {
		c.reply.Message.Title = c.say("Rerun %s?", "重跑 %s？", count)
		return c.preview(sweep, nil, err)
	}
	c.reply.Runs = c.state.RerunAll(sweep, c.decision())
	c.reply.Message.Title = ""
	c.changed("%s is rerunning %s, each after those above it.", "%s 已重跑 %s，按依赖顺序执行。", c.who(), count)
	c.auditAs("%s is rerunning runs of these jobs", "%s 已重跑以下任务的运行", c.who())
	c.noteStale(sweep)
	return nil
}
