package command

import (
	"slices"
	"time"

	"github.com/sluicebot/sluice/bot/alert"
	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

var ackCommand = &spec{
	name: "ack", aliases: []string{"确认告警", "认领"}, usage: "JOB|TABLE|ALERT [NOTE]", args: anyText, who: owners, stored: true,
	flags: []*flag{dateFlag, bizDateFlag, attemptFlag, sourceFlag, messageFlag},
	help:  locale.Pair("say that you are on it, which stops its escalation", "确认告警：表示正在处理，并停止升级"),
	run:   ack,
}

func ack(c *call) error {
	if c.has(sourceFlag) {
		return c.ackOutage()
	} else if c.has(messageFlag) {
		return c.ackMessage()
	}
	t, err := c.troubleToActOn()
	if err != nil {
		return err
	}
	open := len(t.Open) > 0
	if t.job != nil {
		if open, err = c.ackable(t); err != nil {
			return err
		}
	}
	switch {
	case !open:
		return conflict("%s has no open alert, so there is nothing to acknowledge.", "%s 没有未解决的告警，无需确认。", t.name)
	case t.Acked != nil:
		return conflict("%s has already acknowledged it.", "%s 已确认过该告警。", t.Acked.By)
	}
	c.emitAbout(t, jobs.EventAck, c.decision(), time.Time{})
	c.reply.Message.Title = ""
	c.changed("%s acknowledged %s; it will not escalate.", "%s 已确认 %s，不再升级。", c.who(), t.name)
	if t.job != nil && c.has(attemptFlag) {
		// A tapped card may be closed now, and the run still needs its other buttons.
		if run, found, _ := c.latest(t.name); found {
			c.reply.Message.Buttons = render.Buttons(t.job, run)
		}
	} else if t.table != nil {
		c.reply.Message.Buttons = []chat.Button{render.ExpectedButton(t.table.Table, jobs.PayloadOf[jobs.TableHealth](t.Open[0].Event).Incident, false)}
	}
	return nil
}

// ackable reports whether a job has open trouble, and refuses a stale button.
func (c *call) ackable(t trouble) (bool, error) {
	from, to, err := c.span(t.job)
	if err != nil {
		return false, err
	}
	if from.IsZero() {
		unresolved, err := c.Briefs(jobs.Query{Job: t.name, States: view.BadStates, Undecided: true}, 1, func(job *jobs.Job) bool { return c.Sees(job) })
		return len(t.Open)+len(unresolved) > 0, err
	}
	run, found := c.Flow.Last(t.name, from, to)
	if !found {
		return false, c.noRun(t.name)
	}
	told := slices.ContainsFunc(t.Open, func(open alert.Problem) bool { return open.Event.Run().ID == run.ID })
	return told || run.Unresolved(), c.requireFresh(c.Flow.TargetOf(run))
}

func (c *call) ackOutage() error {
	selected, err := c.selectAllowed()
	if err != nil {
		return err
	}
	allowed := selected.allowed
	for _, t := range allowed {
		c.touch(t.Job)
		c.emitAbout(trouble{name: t.Job.Name, job: t.Job}, jobs.EventAck, c.decision(), time.Time{})
	}
	c.changed("%s acknowledged %s; they will not escalate.", "%s 已确认 %s，不再升级。", c.who(), render.Plural(len(allowed), "run", "%d 个运行"))
	c.auditAs("%s acknowledged runs of these jobs", "%s 已确认以下任务的运行", c.who())
	c.reply.Message.Buttons = []chat.Button{render.OutageButton(allowed[0].Run.Down)}
	return nil
}
