package command

import (
	"context"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/jobs"
)

// alertRight is granted and refused like a command, but cannot be typed.
var alertRight = &syntax.Command{Name: "alert"}

// Raise stores another system's alerts. If the sender lacks the right in the project of any of them,
// it stores none. Only a refusal goes to the audit log, because a monitor repeats its alerts every few minutes.
func (h *Handler) Raise(ctx context.Context, req chat.Request, alerts []jobs.Alert) (reply chat.Reply, err error) {
	defer h.answerPanic(req, &reply, &err)
	raise := func(q *query) error {
		for _, a := range alerts {
			if !q.rights.may(a) {
				q.events = nil
				return q.rights.refuse(jobs.Project(a.Project))
			}
			a.Key = h.Redact(a.Key)
			a.Title = h.Redact(a.Title)
			a.Text = h.Redact(a.Text)
			q.events = append(q.events, jobs.Event{Kind: jobs.EventAlert, Subject: a})
		}
		return nil
	}
	return h.execute(ctx, req, &spec{Command: alertRight, read: raise}, &syntax.Line{Command: alertRight})
}
