package command

import (
	"slices"
	"time"

	"github.com/sluicebot/sluice/bot/alert"
	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/jobs"
)

// bundle returns what the message that --message names told of. That is unfiltered.
func (c *call) bundle() (alert.Bundle, error) {
	id, ok := alert.BundleID(c.flags[messageFlag])
	if !ok {
		return alert.Bundle{}, c.misuse("--message takes the name in a merged message's buttons, such as M412.", "--message 后请写合并消息按钮中的名称，如 M412。")
	}
	bundle, found, err := c.store.Bundle(id)
	if !found && err == nil {
		c.offer(chat.NewButton(chat.Status, chat.Target{}))
		err = notFound("There is no such message, or it is too old.", "没有这条消息，或它已过期。")
	}
	return bundle, err
}

// ackMessage acknowledges all that a message lists and is still open.
func (c *call) ackMessage() error {
	bundle, err := c.bundle()
	if err != nil {
		return err
	}
	open, err := c.troubles("")
	if err != nil {
		return err
	}
	listed := bundle.Lists()
	open = slices.DeleteFunc(open, func(t trouble) bool { return t.Acked != nil || !listed(t.Incident) })
	if len(open) == 0 {
		return conflict("Nothing was done: all of that message has been acknowledged or has ended.", "未做任何更改：该消息中的告警均已确认或已结束。")
	}
	allowed := slices.DeleteFunc(slices.Clone(open), func(t trouble) bool { return !c.may(c.spec, c.Subject(t.event())) })
	if len(allowed) == 0 {
		return c.requireOn(open[0])
	}
	for _, t := range allowed {
		c.touch(c.Subject(t.event()))
		c.emitAbout(t, jobs.EventAck, c.decision(), time.Time{})
	}
	c.noteLeftAlone(len(open) - len(allowed))
	c.changed("%s acknowledged %s; they will not escalate.", "%s 已确认 %s，不再升级。", c.who(), render.Plural(len(allowed), "alert", "%d 条告警"))
	c.auditAs("%s acknowledged alerts about these", "%s 已确认以下对象的告警", c.who())
	// A tapped card may be closed now, and the runs still need mending.
	if len(bundle.Attempts()) > 0 {
		c.reply.Message.Buttons = []chat.Button{render.RerunListedButton(bundle.Name(), true)}
	}
	return nil
}
