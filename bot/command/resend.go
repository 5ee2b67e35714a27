package command

import (
	"maps"
	"slices"

	"github.com/sluicebot/sluice/bot/alert"
	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command/reply"
	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/bot/outbox"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

var resendCommand = &spec{
	Command: syntax.Command{
		Name: "resend", Aliases: []string{"重发", "重新发送"}, Usage: "[CHANNEL]", MaxArgs: 1,
		Phrases: map[string]string{"send again": ""},
	},
	help: "cmd_help:resend",
	act:  resend,
	link: auditLink,
}

// resend sends the dead letters of the projects in which the sender has the right, and skips the others.
func resend(a *action) error {
	if err := a.rights.requireAnywhere(); err != nil {
		return err
	}
	channel := a.line.Arg(0)
	dead, err := a.store.DeadLetters()
	if err != nil {
		return err
	}
	letters := 0
	scope := map[string]bool{}
	for _, letter := range addressedTo(channel, dead) {
		counted := map[string]bool{}
		for _, item := range letter.Items {
			owner := a.view.Owner(item.Event.Subject)
			if !a.rights.may(owner) {
				continue
			}
			scope[alert.ScopeOf(item.Event)] = true
			if name := owner.Profile().Name; !counted[name] {
				counted[name] = true
				a.audit.count(owner, 1)
			}
		}
		if len(counted) > 0 {
			letters++
		}
	}
	if letters == 0 {
		return nothingToResend(a.query, channel)
	}
	request := jobs.Resend{Channel: channel, Scope: slices.Sorted(maps.Keys(scope))}
	a.state.Emit(jobs.Event{Kind: jobs.EventResend, Subject: jobs.ServiceSubject{}, By: new(a.decision()), Payload: request})
	a.done("cmd_action:resend_done", "who", a.sender(), "letters", deadLetterCount(letters))
	a.audit.bulkResult("cmd_action:audit_resend", "who", a.sender())
	return nil
}

// addressedTo returns the dead letters of one channel, or all of them if the channel is empty.
func addressedTo(channel string, dead []outbox.Delivery) []outbox.Delivery {
	return slices.DeleteFunc(dead, func(d outbox.Delivery) bool { return channel != "" && d.To.String() != channel })
}

// nothingToResend says why nothing was sent. It considers only the letters and channels that the sender may view.
func nothingToResend(q *query, channel string) error {
	visible, err := q.view.Alerts.DeadLetters()
	visible = addressedTo(channel, visible)
	switch {
	case err != nil:
		return err
	case len(visible) > 0:
		return q.rights.refuse(q.view.Owner(visible[0].Items[0].Event.Subject))
	case channel != "" && !q.view.Alerts.SeesChannel(channel):
		return reply.NotFound("cmd_target:no_channel", "typed", chat.Clip(channel, maxName))
	default:
		return reply.Conflict("cmd_action:no_dead_letters")
	}
}

func deadLetterCount(n int) locale.Text { return locale.New("cmd_reply:dead_letters", "count", n) }
