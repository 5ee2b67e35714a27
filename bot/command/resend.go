package command

import (
	"maps"
	"slices"

	"github.com/sluicebot/sluice/bot/alert"
	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/outbox"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

var resendCommand = &spec{
	name: "resend", aliases: []string{"重发", "重新发送"}, usage: "[CHANNEL]", args: 1, stored: true,
	help: locale.Pair("send the messages that could not be delivered again", "重新发送未送达的消息（死信）"),
	run:  resend,
	link: auditLink,
}

// resend sends the dead letters of the projects in which the sender has the right, and leaves the others.
func resend(c *call) error {
	if err := c.requireAnywhere(); err != nil {
		return err
	}
	dead, err := c.store.DeadLetters()
	if err != nil {
		return err
	}
	letters, scope := 0, map[string]bool{}
	for _, letter := range c.toNamedChannel(dead) {
		counted := map[string]bool{}
		for _, item := range letter.Items {
			job := c.Subject(item.Event)
			if !c.may(c.spec, job) {
				continue
			}
			scope[alert.ScopeOf(item.Event)] = true
			if !counted[job.Profile().Name] {
				counted[job.Profile().Name] = true
				c.touch(job)
			}
		}
		if len(counted) > 0 {
			letters++
		}
	}
	if letters == 0 {
		return c.nothingToResend()
	}
	by := c.decision()
	request := jobs.Resend{Channel: c.arg(0), Scope: slices.Sorted(maps.Keys(scope))}
	c.state.Emit(jobs.Event{Kind: jobs.EventResend, Subject: jobs.ServiceSubject{}, By: &by, Payload: request})
	c.changed("%s is sending %s again.", "%s 正在重发 %s。", c.who(), render.Plural(letters, "dead letter", "%d 条死信"))
	c.auditAs("%s is sending dead letters about these again", "%s 正在重发以下对象的死信", c.who())
	return nil
}

func (c *call) toNamedChannel(dead []outbox.Delivery) []outbox.Delivery {
	return slices.DeleteFunc(dead, func(d outbox.Delivery) bool { return c.arg(0) != "" && d.To.String() != c.arg(0) })
}

// nothingToResend says why, from the letters and channels that the sender may look at alone.
func (c *call) nothingToResend() error {
	visible, err := c.DeadLetters()
	if err != nil {
		return err
	}
	if visible = c.toNamedChannel(visible); len(visible) > 0 {
		job := c.Subject(visible[0].Items[0].Event)
		c.about(job)
		return c.forbid(c.spec, job.Profile().Project)
	}
	if channel := c.arg(0); channel != "" && !c.SeesChannel(channel) {
		return notFound("There is no channel %q that you may look at; `status` shows which have dead letters.",
			"没有你可查看的频道 %q；输入 status 查看哪些频道有死信。", chat.Clip(channel, 140))
	}
	return conflict("There are no dead letters to send.", "没有需要重发的死信。")
}
