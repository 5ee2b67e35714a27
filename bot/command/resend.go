package command

import (
	"cmp"
	"maps"
	"slices"

	"github.com/sluicebot/sluice/bot/alert"
	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/bot/outbox"
	"github.com/sluicebot/sluice/jobs"
)

var resendCommand = &spec{
	Command: syntax.New("resend [CHANNEL]", 1, "重发 重新发送"),
	help:    "cmd_help:resend",
	act:     resend,
}

// resend sends the dead letters of the projects in which the sender has the right, and skips the others.
func resend(a *action) error {
	channel := a.line.Arg(0)
	dead, err := a.store.DeadLetters()
	if err = cmp.Or(err, a.rights.requireAnywhere()); err != nil {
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
		return nothingToResend(a, channel)
	}
	a.emit(jobs.EventResend, jobs.ServiceSubject{}, jobs.Resend{Channel: channel, Scope: slices.Sorted(maps.Keys(scope))})
	a.done("cmd_action:resend_done", "who", a.sender, "count", letters)
	a.page = a.view.Pages.At("audit")
	return nil
}

// addressedTo returns the dead letters of one channel, or all of them if the channel is empty.
func addressedTo(channel string, dead []outbox.Delivery) []outbox.Delivery {
	return slices.DeleteFunc(dead, func(d outbox.Delivery) bool { return channel != "" && d.To.String() != channel })
}

// nothingToResend says why nothing was sent. It considers only the letters and channels that the sender may view.
func nothingToResend(a *action, channel string) error {
	visible, err := a.view.Alerts.DeadLetters()
	visible = addressedTo(channel, visible)
	switch {
	case err != nil:
		return err
	case len(visible) > 0:
		return a.rights.refuse(a.view.Owner(visible[0].Items[0].Event.Subject))
	case channel != "" && !a.view.Alerts.SeesChannel(channel):
		return notFound("cmd_target:no_channel", "typed", channel)
	default:
		return conflict("cmd_action:no_dead_letters")
	}
}
