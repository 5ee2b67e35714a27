package compose

import (
	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

func notice(w *writer, e jobs.Event) *message {
	m := labelled(render.Notice(jobs.PayloadOf[jobs.Notice](e).Text.Map(w.Secrets.Redact), w.l), "alert:label_notices")
	m.long = true
	return m
}

func undelivered(w *writer, e jobs.Event) *message {
	letter := jobs.PayloadOf[jobs.Undelivered](e)
	return labelled(render.Undelivered(letter.Channel, letter.Error, w.l), "alert:label_notices")
}

var ackAndMuteLabels = map[jobs.EventKind]locale.Code{
	jobs.EventAck: "alert:label_acked", jobs.EventMute: "alert:label_muted", jobs.EventUnmute: "alert:label_unmuted",
}

func ackOrMute(w *writer, e jobs.Event) *message {
	target := chat.OnJob
	switch e.Subject.(type) {
	case jobs.Alert:
		target = chat.OnAlert
	case jobs.TableSubject:
		target = chat.OnTable
		if !maySeeSchema(w, e) {
			return nil
		}
	}
	return labelled(render.AckOrMute(e, target.Named(e.Subject.Name()), w.l), ackAndMuteLabels[e.Kind])
}

func externalAlert(w *writer, e jobs.Event) *message {
	a := e.Subject.(jobs.Alert)
	m := render.ExternalAlert(&a, w.l)
	m = w.applyTemplate(m, w.template(a.Severity), render.AlertFields(&a, e.At, m))
	if a.Resolved {
		return labelled(m, "alert:label_resolved")
	}
	if !w.incident(e).IsOpen() { // the message is late, or is being edited
		m.Tone = chat.Good
		m.Lead = []string{w.l.Say("alert:resolved_since")}
		return labelled(m, "alert:label_resolved")
	}
	w.offerAck(&m, e, chat.OnAlert.Named(a.Name()))
	firing := labelled(m, "alert:label_external")
	firing.long = len(m.Items) > 1
	return firing
}
