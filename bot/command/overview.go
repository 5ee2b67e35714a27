package command

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

func (c *call) overview(project string) error {
	from, to, err := c.span(nil)
	if err != nil {
		return err
	}
	today := from.IsZero()
	if today {
		from, to = jobs.DayStart(c.Now, 0), jobs.DayStart(c.Now, 1)
	}
	o, err := c.Overview(project, from, to, today)
	if err != nil {
		return err
	}
	m := &c.reply.Message
	m.Title = c.say("%s · %s (bizdate %s)", "%s · %s（业务日期 %s）",
		cmp.Or(project, c.say("Status", "状态")), from.Format(time.DateOnly), jobs.BizDate(from).Format(time.DateOnly))
	runs := slices.Concat(o.Unresolved, o.Open, o.Finished)
	if len(runs)+len(o.Idle) == 0 {
		m.Lead = []string{c.say("There is no job that you may look at here. `whoami` shows your id and this chat's.", "这里没有你可查看的任务。输入 whoami 查看你和本会话的 ID。")}
		return c.noteAlerts(project)
	}
	m.Lead = []string{c.counts(o)}
	c.offerRemedy(o, project)
	if err := c.noteAlerts(project); err != nil {
		return err
	}
	for _, gap := range c.Graph.Gaps(c.Now) {
		m.Foot = append(m.Foot, render.Capital(gap.In(c.language)))
	}
	return c.listPage(len(runs)+len(o.Idle), func(i int) string {
		if i >= len(runs) {
			job := o.Idle[i-len(runs)]
			return "▫️ " + job.Name + render.Colon(c.language) + c.outlook(job)
		}
		run, _ := c.Run(jobs.Ref{ID: runs[i].Ref.ID})
		job := c.Graph.Job(runs[i].Job)
		return c.line(run, run.Job+" "+schedule.FormatSlot(run.Slot, job != nil && job.Daily()))
	})
}

func (c *call) counts(o view.Overview) string {
	var parts []string
	add := func(count int, word string) {
		if count > 0 {
			parts = append(parts, c.say("%[1]d %[2]s", "%[2]s %[1]d", count, word))
		}
	}
	add(o.Counts[jobs.Passed], render.StateName(jobs.Passed, c.language))
	add(o.Stale, c.say("stale", "已过时"))
	for _, state := range []jobs.State{jobs.NotPassed, jobs.Failed, jobs.Interrupted, jobs.Running, jobs.Waiting} {
		add(o.Counts[state], render.StateName(state, c.language))
	}
	if parts == nil {
		return c.say("No runs on this day so far.", "当天暂无运行。")
	}
	return strings.Join(parts, " | ")
}

// offerRemedy says how many runs need a person, with the buttons that come first.
func (c *call) offerRemedy(o view.Overview, project string) {
	m := &c.reply.Message
	if len(o.Unresolved) == 0 {
		return
	}
	count := strconv.Itoa(len(o.Unresolved))
	if len(o.Unresolved) == view.MaxListed {
		count += "+"
	}
	m.Tone, m.Lead = chat.Bad, append(m.Lead, c.say("Needing a person: %s", "待处理：%s", count))
	// The runs of removed jobs come last, and cannot be rerun.
	if len(o.Unresolved) == 1 || c.Graph.Job(o.Unresolved[0].Job) == nil {
		for _, run := range c.Read(o.Unresolved[:1]) {
			m.Buttons = render.Buttons(c.Flow.Subject(run).Job, run)
		}
		return
	}
	b := chat.NewButton(chat.Rerun, chat.Target{}, chat.AllFailed)
	if project != "" {
		b.Options = append(b.Options, chat.Option("--project "+project))
	}
	if d, _ := c.date(); d != nil {
		b.Options = append(b.Options, chat.Option("--date "+schedule.FormatSlot(d.Time, !d.Exact)))
	}
	c.offer(b.Labelled(locale.Pair("Rerun failed", "重跑失败项")))
}

// noteAlerts adds to the overview what no run shows: dead letters, and other systems' recent alerts.
func (c *call) noteAlerts(project string) error {
	const listed = 5
	m := &c.reply.Message
	outside, err := c.troubles(jobs.AlertKeyPrefix)
	outside = slices.DeleteFunc(outside, func(t trouble) bool {
		return len(t.Open) == 0 || c.Now.Sub(t.About().At) > configs.Day || project != "" && t.alert.Project != project
	})
	slices.SortFunc(outside, func(a, b trouble) int { return b.About().At.Compare(a.About().At) })
	for _, t := range outside[:min(len(outside), listed)] {
		m.Foot = append(m.Foot, c.say("Alert %s: %s", "告警 %s：%s", t.name, chat.Clip(chat.OneLine(t.alert.Title), 120)))
	}
	if len(outside) > listed {
		m.Foot = append(m.Foot, c.say("Alerts from other systems in the last day: %d", "最近一天共有 %d 条外部告警", len(outside)))
	}
	return cmp.Or(err, c.noteDeadLetters())
}

func (c *call) noteDeadLetters() error {
	dead, err := c.Undelivered()
	slices.SortFunc(dead, func(a, b view.Undelivered) int { return strings.Compare(a.To, b.To) })
	m := &c.reply.Message
	for _, letters := range dead {
		m.Foot = append(m.Foot, c.say("Not delivered to %s: %s (%s)", "发往 %s 未送达：%s（%s）",
			letters.To, render.Plural(letters.Count, "dead letter", "%d 条死信"), chat.Clip(chat.OneLine(letters.Error), 160)))
	}
	if len(dead) > 0 {
		m.Tone = cmp.Or(m.Tone, chat.Warn)
		c.offer(chat.NewButton(chat.Resend, chat.Target{}))
	}
	return err
}
