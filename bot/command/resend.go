package command

import (
	"slices"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/outbox"
	"github.com/sluicebot/sluice/bot/report"
	"github.com/sluicebot/sluice/jobs"
)

var resendCommand = &spec{
	name: "resend", aliases: []string{"重发", "重新发送"}, usage: "[CHANNEL]", args: 1, stored: true,
	help: jobs.Text{En: "send the messages that could not be delivered again", Zh: "重新发送未送达的消息（死信）"},
	run:  resend,
	link: auditLink,
}

func resend(c *call) error {
	if err := c.requireAnywhere(); err != nil {
		return err
	}
	dead, err := c.store.DeadLetters()
	if err != nil {
		return err
	}
	channel := c.arg(0)
	dead = slices.DeleteFunc(dead, func(d outbox.Delivery) bool { return channel != "" && d.To.String() != channel })
	if len(dead) == 0 && channel != "" && c.Routes.Channel(channel) == nil {
		return notFound("There is no channel %q; `status` shows which have dead letters.", "没有频道 %q；输入 status 查看哪些频道有死信。", chat.Clip(channel, 140))
	} else if len(dead) == 0 {
		return conflict("There are no dead letters to send.", "没有需要重发的死信。")
	}
	for _, d := range dead {
		for _, item := range d.Items {
			if job := c.Subject(item.Event); job != nil {
				if err := c.require(c.spec, job); err != nil {
					c.about(job)
					return err
				}
			}
		}
	}
	by := c.decision()
	c.state.Emit(jobs.Event{Kind: jobs.EventResend, Channel: channel, By: &by})
	c.changed("%s is sending %s again.", "%s 正在重发 %s。", c.who(), report.Plural(len(dead), "dead letter", "%d 条死信"))
	return nil
}
