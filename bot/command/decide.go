package command

import (
	"slices"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
)

var approveCommand = &spec{
	name: "approve", aliases: []string{"放行", "批准"}, usage: "JOB [REASON]", args: anyText, stored: true, onRemoved: true,
	flags: []*flag{dateFlag, bizDateFlag, attemptFlag, startFlag, missedFlag, projectFlag, yesFlag, confirmFlag, pageFlag},
	help:  locale.Pair("release a run that went wrong, end a wait for a file or query, or let an approval job start", "放行未通过的运行、结束对文件或查询的等待，或批准任务启动"),
	run:   approve,
}

func approve(c *call) error {
	if c.has(missedFlag) {
		return c.approveMissed()
	}
	t, err := c.runToDecide(flow.Approvable)
	if err != nil {
		return err
	}
	run, err := c.state.Approve(t, c.decision())
	if err != nil {
		return err
	}
	c.reply.Message.Title, c.reply.Runs = "", []jobs.Ref{run.Ref()}
	if run.Released() {
		c.changed("%s approved %s; the runs below it may start.", "%s 已放行 %s，下游可以开始运行。", c.who(), title(run.Job, run.Slot))
	} else {
		c.changed("%s approved the start of %s.", "%s 已批准启动 %s。", c.who(), title(run.Job, run.Slot))
	}
	return nil
}

func (c *call) runToDecide(needs func(flow.Target) bool) (flow.Target, error) {
	job, err := c.jobToActOn()
	if err != nil {
		return flow.Target{}, err
	}
	if err := c.requireReason(); err != nil {
		return flow.Target{}, err
	}
	if !c.has(startFlag) {
		return c.runToActOn(job, slices.Concat(view.BadStates, view.OpenStates), needs)
	}
	// One attempt can ask twice: whether it may start, and then what to make of its verdict.
	// A late answer to the first question must not be taken for one to the second.
	asks := func(t flow.Target) bool { return t.Run.Wait == jobs.ForApproval }
	t, err := c.runToActOn(job, view.OpenStates, asks)
	switch {
	case err != nil || asks(t):
		return t, err
	case t.Run.Cleared != nil:
		return t, conflict("That button is stale, and changed nothing: %s already approved its start at %s. Now: %s.",
			"该按钮已过期，未做任何更改：%s 已于 %s 批准启动，当前状态：%s。", t.Run.Cleared.By, t.Run.Cleared.At.Format("15:04"), standing(*t.Run))
	default:
		c.offer(chat.NewButton(chat.Why, render.SlotTarget(job, t.Time)))
		return t, conflict("That button is stale, and changed nothing: this run does not wait for approval to start. Now: %s.",
			"该按钮已过期，未做任何更改：该运行不在等待批准启动，当前状态：%s。", standing(*t.Run))
	}
}

// requireReason refuses words after the job that were more likely meant to pick the run.
// Taken for a reason, they would have another run decided than the person had in mind.
func (c *call) requireReason() error {
	if d, _ := c.date(); d == nil && c.leadingDate(1) != "" {
		return bareDate(c.leadingDate(1))
	}
	for i := 1; i < len(c.args); i++ {
		if job := c.Graph.Job(c.arg(i)); job == nil || !c.Sees(job) {
			return nil
		}
	}
	if len(c.args) > 1 {
		return c.misuse("It takes one job at a time.", "一次只能处理一个任务。")
	}
	return nil
}

var rejectCommand = &spec{
	name: "reject", aliases: []string{"驳回", "拒绝"}, usage: "JOB [REASON]", args: anyText, stored: true, onRemoved: true,
	flags: []*flag{dateFlag, bizDateFlag, attemptFlag, startFlag},
	help:  locale.Pair("close the question about a run, and release nothing", "驳回：结束对该运行的处理，不放行下游"),
	run:   reject,
}

func reject(c *call) error {
	t, err := c.runToDecide(flow.Rejectable)
	if err != nil {
		return err
	}
	if _, err := c.state.Reject(t, c.decision()); err != nil {
		return err
	}
	c.reply.Message.Title = ""
	c.changed("%s rejected %s; the runs below it go on waiting.", "%s 已驳回 %s，下游继续等待。", c.who(), title(t.Job.Name, t.Time))
	return nil
}
