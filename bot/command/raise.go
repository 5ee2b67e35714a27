package command

import (
	"context"
	"slices"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
)

// alertRight is no command that can be typed, but is granted and refused like one.
var alertRight = &spec{name: "alert"}

// Raise stores another system's alerts: all of them, or none if the sender lacks the
// right in one's project. Only a refusal is audited, since a monitor repeats itself
// every few minutes.
func (h *Handler) Raise(ctx context.Context, req chat.Request, alerts []jobs.Alert) (chat.Reply, error) {
	return h.guard(req, func() (chat.Reply, error) { return h.raise(ctx, req, alerts) })
}

func (h *Handler) raise(ctx context.Context, req chat.Request, alerts []jobs.Alert) (chat.Reply, error) {
	c := h.newCall(req, parsed{spec: alertRight})
	if err := h.admit(req); err != nil {
		err = c.finish(err)
		return c.reply, err
	}
	var refused error
	if i := slices.IndexFunc(alerts, func(a jobs.Alert) bool { return !c.Granted(alertRight.name, a.Project) }); i >= 0 {
		c.about(&jobs.Job{Project: alerts[i].Project})
		refused, alerts = c.forbid(alertRight, alerts[i].Project), nil
	}
	if err := c.finish(refused); err != nil {
		return chat.Reply{}, err
	}
	for _, a := range alerts {
		a.Key, a.Title, a.Text = h.Redact(a.Key), h.Redact(a.Title), h.Redact(a.Text)
		c.followers = append(c.followers, jobs.Event{Kind: jobs.EventAlert, Subject: a})
	}
	return h.record(ctx, c)
}
