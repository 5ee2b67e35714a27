package command

import (
	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

var backfillCommand = &spec{
	name: "backfill", aliases: []string{"补数", "补数据"}, usage: "JOB FROM TO [--downstream] [--bizdate]", args: 3, stored: true,
	flags: []*flag{downstreamFlag, bizRangeFlag, ignoreUpstreamFlag, yesFlag, confirmFlag, pageFlag},
	help:  locale.Pair("run a range of old slots, behind tonight's work", "补跑一段历史调度，优先级低于当晚的任务"),
	run:   backfill,
}

func backfill(c *call) error {
	job, err := c.jobToActOn()
	if err != nil {
		return err
	}
	roots, err := c.slotsToFill(job)
	if err != nil {
		return err
	}
	sweep, err := c.sweep(roots, true)
	if err != nil {
		return err
	}
	if c.has(ignoreUpstreamFlag) {
		for _, t := range sweep.Again {
			if err := c.requireWithoutNaming(approveCommand, t.Job); err != nil {
				c.about(t.Job)
				return err
			}
		}
	}
	count := render.Plural(len(sweep.Again), "run", "%d 个运行")
	if confirmed, err := c.confirmed(sweep.Again); err != nil || !confirmed {
		c.reply.Message.Title = c.say("Backfill %s: %s?", "补数 %s：%s？", job.Name, count)
		return c.previewBackfill(sweep, err)
	}
	missing := c.Flow.Missing(sweep)
	b := jobs.Backfill{Job: job.Name, From: roots[0].Time, To: roots[len(roots)-1].Time, Asked: c.decision()}
	b, c.reply.Runs = c.state.StartBackfill(b, sweep, c.has(ignoreUpstreamFlag))
	c.changed("%s started backfill %s of %s: %s.", "%s 已启动补数 %s（%s）：%s。", c.who(), b.ID, job.Name, count)
	c.auditAs("%s started backfill %s with runs of these jobs", "%s 已启动补数 %s，包含以下任务的运行", c.who(), b.ID)
	c.noteStale(sweep)
	c.noteMissing(missing)
	c.offer(chat.NewButton(chat.Cancel, chat.OnBackfill.Named(b.ID.String())).Labelled(locale.Pair("Cancel it all", "全部取消")))
	return nil
}

func (c *call) previewBackfill(sweep flow.Sweep, refused error) error {
	missing := c.Flow.Missing(sweep)
	c.noteMissing(missing)
	err := c.preview(sweep, missing, refused)
	if len(missing) > 0 && !c.has(ignoreUpstreamFlag) {
		command := c.confirmation(sweep.Again)
		if len(sweep.Pending) > 0 {
			command = c.kept(pageFlag, yesFlag) // it may take those over, which this preview does not show
		}
		c.offer(chat.Button{Typed: command + " --ignore-upstream", Caption: locale.Pair("Ignore upstream", "忽略上游")})
	}
	return err
}

func (c *call) noteMissing(missing []flow.Target) {
	m := &c.reply.Message
	switch {
	case len(missing) == 0:
	case c.has(ignoreUpstreamFlag):
		m.Lead = append(m.Lead, c.say("Upstream runs that do not exist, and are not waited for: %d.", "有 %d 个上游运行不存在，将不等待它们。", len(missing)))
	default:
		m.Lead = append(m.Lead, c.say("Upstream runs that do not exist: %d. The backfill waits for them; backfill those too, or add --ignore-upstream.",
			"有 %d 个上游运行不存在，补数会一直等待；请先补上游，或加 --ignore-upstream。", len(missing)))
	}
}

// slotsToFill returns the job's slots from FROM to TO that have come.
func (c *call) slotsToFill(job *jobs.Job) ([]flow.Target, error) {
	if len(c.args) < 3 {
		return nil, c.misuse("It needs the first and the last day.", "请给出起止日期。")
	}
	var ends [2]schedule.Date
	for i := range ends {
		d, err := c.parseDate(c.arg(i+1), c.has(bizRangeFlag))
		if err != nil {
			return nil, err
		}
		ends[i] = *d
	}
	from, _ := ends[0].Span()
	_, to := ends[1].Span()
	switch {
	case !from.Before(to):
		return nil, invalid("FROM (%s) is after TO (%s); swap them.", "起始日期（%s）晚于结束日期（%s），请对调。", c.arg(1), c.arg(2))
	case to.After(jobs.DayStart(c.Now, 1)):
		return nil, invalid("%s means slots of a later day, which cannot run yet.", "%s 对应的调度在今天之后，暂不能运行。", c.arg(2))
	}
	slots := graph.SlotsIn(job, from, to, flow.MaxSweep+1)
	if len(slots) > flow.MaxSweep {
		return nil, invalid("That range has more than %d slots; take a shorter one.", "该范围超过 %d 次调度，请缩小范围。", flow.MaxSweep)
	}
	var targets []flow.Target
	for _, slot := range slots {
		if !slot.Time.After(c.Now) {
			targets = append(targets, c.Flow.Target(slot))
		}
	}
	if len(targets) == 0 {
		return nil, conflict("%s has no slot in that range that has come.", "%s 在该范围内没有已到期的调度。", job.Name)
	}
	return targets, nil
}
