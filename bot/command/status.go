package command

import (
	"cmp"
	"slices"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

var statusCommand = &spec{
	name: "status", aliases: []string{"状态"}, usage: "[JOB|PROJECT]", args: 1, who: viewers,
	flags: []*flag{dateFlag, bizDateFlag, attemptFlag, projectFlag, pageFlag},
	help:  locale.Pair("show how today stands, or a job's latest run", "查看今天的情况，或某任务最近一次运行"),
	run:   status,
	link:  func(c *call) string { return cmp.Or(c.jobLink(), c.dayLink()) },
}

func status(c *call) error {
	if !c.has(projectFlag) {
		if err := c.fromThread(); err != nil {
			return err
		}
	}
	if c.arg(0) == "" {
		project, err := c.project()
		if err != nil {
			return err
		}
		return c.overview(project)
	}
	if b, _, ok := c.namedBackfill(); ok {
		visible := func(id jobs.RunID) (jobs.Run, bool) { return c.Run(jobs.Ref{ID: id}) }
		c.reply.Message, _ = render.Backfill(b, visible, func(name string) (*jobs.Job, bool) {
			job := c.Flow.JobOrRemoved(name)
			return job, c.Sees(job)
		}, c.language)
		return nil
	}
	if !c.SeesName(c.arg(0)) {
		if project, ok := c.findProject(c.arg(0)); ok {
			return c.overview(project)
		}
		if isDate(c.arg(0)) {
			return bareDate(c.arg(0))
		}
	}
	name, err := c.lookUp(c.arg(0), true)
	if err != nil {
		return err
	}
	return c.jobStatus(name)
}

func (c *call) jobStatus(name string) error {
	job := c.Graph.Job(name)
	run, found, err := c.latest(name)
	if err != nil {
		return err
	}
	m := &c.reply.Message
	if d, _ := c.date(); !found && d != nil {
		return c.noRun(name)
	} else if !found {
		m.Title, m.Lead = name, []string{c.say("It has not run yet.", "还没有运行过。")}
		c.offer(chat.NewButton(chat.Run, chat.OnJob.Named(name)))
	} else {
		*m = render.Summary(job, run, c.language)
		if latest, _ := c.Flow.Run(run.ID); latest.Attempt != run.Attempt {
			m.Buttons = nil
		} else if run.Wait == jobs.ForUpstream || run.Stale != nil {
			m.Buttons = slices.Insert(m.Buttons, 0, chat.NewButton(chat.Why, render.SlotTarget(job, run.Slot)))
		}
	}
	if job != nil {
		m.Foot = append(m.Foot, render.Capital(c.outlook(job)))
		c.noteUnstored(job)
		return c.noteIncident(job)
	}
	m.Foot = append(m.Foot, c.say("The job is no longer in the config", "该任务已不在配置中"))
	return nil
}

// outlook says when a job runs next.
func (c *call) outlook(job *jobs.Job) string {
	switch mark, next := c.Flow.Mark(job.Name), c.Flow.NextSlot(job); {
	case mark.Paused != nil:
		return c.say("paused by %s since %s", "已被 %s 暂停（自 %s）", mark.Paused.By, render.Moment(mark.Paused.At.Truncate(time.Minute)))
	case next.IsZero():
		return c.say("runs when asked", "手动运行")
	default:
		return c.say("next slot %s", "下次调度 %s", render.Moment(next))
	}
}

// line words a run in one line, under a label.
func (c *call) line(run jobs.Run, label string) string {
	icon := render.ToneOf(run).Icon()
	if icon == "" {
		icon = map[jobs.State]string{jobs.Waiting: "⏳", jobs.Running: "▶️"}[run.State]
	}
	text := icon + " " + label + render.Colon(c.language) + render.RunStatus(run, c.language)
	if run.Attempt > 1 {
		text += c.say(" (attempt %d)", "（第 %d 次尝试）", run.Attempt)
	}
	if lines := render.Lines(run.Reason.In(c.language)); len(lines) > 0 && run.State != jobs.Passed {
		text += " · " + chat.Clip(lines[0], 120)
	}
	return text
}

// noteIncident adds to a job's status what keeps its alerts quiet.
func (c *call) noteIncident(job *jobs.Job) error {
	t, err := c.troubleOf(job)
	m := &c.reply.Message
	if t.Streak.Count > 1 {
		m.Foot = append(m.Foot, t.Streak.Text().In(c.language))
	}
	if t.Acked != nil {
		m.Foot = append(m.Foot, render.Acked(t.Acked, c.language))
	}
	if t.Mute != nil {
		m.Foot = append(m.Foot, render.Capital(c.muteLine(t.Mute)))
	}
	return err
}
