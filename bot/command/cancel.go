package command

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
)

var cancelCommand = &spec{
	name: "cancel", aliases: []string{"取消", "停止"}, usage: "JOB|BACKFILL", args: 1, who: owners, stored: true,
	flags: []*flag{dateFlag, bizDateFlag, attemptFlag},
	help:  locale.Pair("stop a run that waits or runs, or a whole backfill, such as B12", "停止等待中或运行中的任务，或整个补数（如 B12）"),
	run:   cancel,
}

func cancel(c *call) error {
	if b, job, ok := c.namedBackfill(); ok {
		return c.cancelBackfill(b, job)
	}
	if left := c.state.Leftover(c.arg(0)); len(left) > 0 && c.SeesName(c.arg(0)) {
		return c.cancelLeftover(left)
	}
	job, err := c.jobToActOn()
	if err != nil {
		return err
	}
	t, err := c.runToActOn(job, view.OpenStates, func(t flow.Target) bool { return !t.Run.State.Done() })
	if err != nil {
		return err
	}
	if _, err := c.state.Cancel(t, c.decision()); err != nil {
		return err
	}
	c.reply.Message.Title = ""
	c.changed("%s cancelled %s.", "%s 已取消 %s。", c.who(), title(job.Name, t.Time))
	return nil
}

// cancelLeftover stops what still goes on of a job that has left the config.
func (c *call) cancelLeftover(left []flow.Target) error {
	job := left[0].Job
	c.about(job)
	from, to, err := c.span(job)
	if err = cmp.Or(c.require(c.spec, job), err); err != nil {
		return err
	}
	left = slices.DeleteFunc(left, func(t flow.Target) bool { return !from.IsZero() && (t.Time.Before(from) || !t.Time.Before(to)) })
	if len(left) == 0 {
		return conflict("Nothing of %s is under way for that date.", "%s 在该日期没有进行中的运行。", job.Name)
	}
	for _, t := range left {
		if _, err := c.state.Cancel(t, c.decision()); err != nil {
			return err
		}
	}
	c.changed("%s cancelled %s of %s, which is no longer in the config.", "%[1]s 已取消 %[3]s（已不在配置中）的 %[2]s。",
		c.who(), render.Plural(len(left), "run", "%d 个运行"), job.Name)
	return nil
}

var backfillName = regexp.MustCompile(`^[Bb]\d{1,18}$`)

// namedBackfill returns the backfill that the first argument names, unless a job has that name.
func (c *call) namedBackfill() (jobs.Backfill, *jobs.Job, bool) {
	if !backfillName.MatchString(c.arg(0)) || c.Graph.Job(c.arg(0)) != nil {
		return jobs.Backfill{}, nil, false
	}
	id, _ := strconv.ParseUint(strings.TrimLeft(c.arg(0), "Bb"), 10, 64)
	b, found := c.Flow.Backfill(jobs.BackfillID(id))
	if !found {
		return b, nil, false
	}
	job := c.Flow.JobOrRemoved(b.Job)
	return b, job, c.Sees(job)
}

// cancelBackfill is for whoever may cancel or backfill every job that it would stop.
func (c *call) cancelBackfill(b jobs.Backfill, job *jobs.Job) error {
	reached := []*jobs.Job{job}
	for _, run := range c.state.Unfinished(b) {
		reached = append(reached, c.Flow.Subject(run).Job)
	}
	for _, other := range reached {
		switch c.about(other); {
		case c.may(backfillCommand, other) || c.may(c.spec, other):
		case c.Sees(other):
			return c.forbid(c.spec, other.Project)
		default:
			return &refusal{chat.Forbidden, locale.Textf(
				"Backfill %s reaches jobs for which you lack the cancel right. Ask %s, who started it; `pause %s` holds it meanwhile.",
				"补数 %s 涉及你没有 cancel 权限的任务。请联系发起人 %s；可先用 pause %s 暂停。", b.ID, b.Asked.By, job.Name)}
		}
	}
	stopped, err := c.state.CancelBackfill(b, c.decision())
	if err != nil {
		return err
	}
	for _, other := range reached[1:] {
		c.touch(other)
	}
	c.changed("%s cancelled backfill %s of %s: %s stopped.", "%s 已取消补数 %s（%s）：停止了 %s。", c.who(), b.ID, job.Name, render.Plural(stopped, "run", "%d 个运行"))
	c.auditAs("%s cancelled backfill %s, which stopped runs of these jobs", "%s 已取消补数 %s，停止了以下任务的运行", c.who(), b.ID)
	return nil
}
