package command

import (
	"slices"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
)

var whyCommand = &spec{
	name: "why", aliases: []string{"原因", "为什么"}, usage: "JOB", args: 1, who: viewers,
	flags: []*flag{dateFlag, bizDateFlag},
	help:  locale.Pair("find the run that holds a job back, and offer its buttons", "找出阻塞该任务的根源，并给出处理按钮"),
	run:   why,
}

func why(c *call) error {
	name, err := c.jobToRead()
	if err != nil {
		return err
	}
	run, found, err := c.latest(name)
	if err != nil {
		return err
	}
	t := c.Flow.TargetOf(run)
	if !found || t.Job == nil {
		return c.jobStatus(name)
	}
	chain := c.Flow.Why(t)
	if cause := c.StaleCause(run); cause != nil {
		c.explainStale(run, *cause)
		return nil
	}
	if chain.Up == nil {
		return c.jobStatus(name) // it is its own cause
	}
	root, m := chain.Root(), &c.reply.Message
	m.Title = render.Title(name, run.Slot, c.language)
	m.Lead = []string{c.say("It waits because of this:", "它在等待，根源是："), c.link(root)}
	if root.Run != nil && c.Sees(root.Job) {
		m.Tone = render.ToneOf(*root.Run)
	}
	if c.Sees(root.Job) && (root.Run != nil || root.Time.Before(jobs.DayStart(c.Now, 1))) {
		m.Buttons = render.BlockerButtons(root.Job, root.Time, root.Run)
	}
	if c.Sees(root.Job) && root.Run == nil && c.Flow.Mark(root.Job.Name).InOpenGap(root.Time) {
		c.offer(chat.NewButton(chat.Approve, chat.OnJob.Named(root.Job.Name), chat.AllMissed).Labelled(locale.Pair("Approve missed", "放行错过的调度")))
	}
	if c.Sees(root.Job) && root.Job.Removed {
		m.Lead = append(m.Lead, render.RemovedBlocker(root.Job.Name).In(c.language))
	}
	var between []*flow.Chain
	others := chain.Others
	for link := chain.Up; link.Up != nil; link = link.Up {
		between, others = append(between, link), others+link.Others
	}
	slices.Reverse(between)
	if len(between) > 0 {
		m.Lead = append(m.Lead, c.say("Waiting in between:", "中间等待的运行："))
	}
	for _, link := range between[:min(len(between), pageSize)] {
		m.Items = append(m.Items, "↳ "+c.name(link.Target))
	}
	m.Omitted = len(between) - len(m.Items)
	if others > 0 {
		m.Foot = []string{c.say("Further upstream runs that are not released either: %d", "另有 %d 个上游运行尚未放行", others)}
	}
	return nil
}

// explainStale shows the upstream run that makes a run stale, with its buttons.
func (c *call) explainStale(run jobs.Run, cause flow.Target) {
	m := &c.reply.Message
	m.Title, m.Tone = render.Title(run.Job, run.Slot, c.language), chat.Warn
	m.Lead = []string{
		c.say("It is stale: this upstream run was run again afterwards, and is not released:", "结果已过时：以下上游运行此后被重跑，且尚未放行："),
		c.link(cause),
	}
	if c.Sees(cause.Job) {
		m.Buttons = render.Buttons(cause.Job, *cause.Run)
	}
}

// name is a slot's title, or for a hidden job all that may be said of it.
func (c *call) name(t flow.Target) string {
	if !c.Sees(t.Job) {
		return c.say("a job that you may not look at", "你无权查看的任务")
	}
	return render.Title(t.Job.Name, t.Time, c.language)
}

// link words the root of a wait.
func (c *call) link(t flow.Target) string {
	switch {
	case !c.Sees(t.Job):
		return c.name(t)
	case t.Run != nil:
		return c.line(c.Filtered(*t.Run), c.name(t))
	case flow.Coming(c.Flow.Mark(t.Job.Name), t.Time):
		return c.say("%s: its slot has not come yet", "%s：调度时间未到", c.name(t))
	case c.Flow.Mark(t.Job.Name).InOpenGap(t.Time):
		return c.say("%s: that slot was missed, and has no run", "%s：该次调度已错过，没有运行记录", c.name(t))
	default:
		return c.say("%s: it has no run for that slot", "%s：该调度时间没有运行记录", c.name(t))
	}
}
