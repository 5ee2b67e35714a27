package command

import (
	"context"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/jobs"
)

// alertRight is granted and refused like a command, but cannot be typed.
var alertRight = &spec{Command: syntax.Command{Name: "alert"}}

// Raise stores another system's alerts. If the sender lacks the right in the project of any of them,
// it stores none. Only a refusal goes to the audit log, because a monitor repeats its alerts every few minutes.
func (h *Handler) Raise(ctx context.Context, req chat.Request, alerts []jobs.Alert) (chat.Reply, error) {
	return h.recovering(req, func() (chat.Reply, error) {
		if err := h.limits.admit(viewerOf(req, h.Setup())); err != nil {
			return h.refuse(req, err)
		}
		q := h.newQuery(req, alertRight, syntax.NewLine(&alertRight.Command))
		if err := q.finish(raise(q, alerts)); err != nil {
			return chat.Reply{}, err
		}
		return h.record(ctx, q)
	})
}

func raise(q *query, alerts []jobs.Alert) error {
	for _, a := range alerts {
		if !q.rights.may(a) {
			return q.rights.refuse(&jobs.Job{Project: a.Project})
		}
	}
	for _, a := range alerts {
		a.Key = q.redact(a.Key)
		a.Title = q.redact(a.Title)
		a.Text = q.redact(a.Text)
		q.events = append(q.events, jobs.Event{Kind: jobs.EventAlert, Subject: a})
	}
	return nil
}
