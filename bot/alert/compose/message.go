package compose

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/bot/alert"
	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/outbox"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// messages says how to write the message for each kind of event. The functions return nil when
// there is nothing left to say.
var messages = map[jobs.EventKind]func(*writer, jobs.Event) *message{
	jobs.EventFinished:       result,
	jobs.EventApprovalNeeded: result,
	jobs.EventApproved:       decision,
	jobs.EventRejected:       decision,
	jobs.EventLate:           lateRun,
	jobs.EventStuck:          lateRun,
	jobs.EventHeld:           lateRun,
	jobs.EventMissed:         missedJob,
	jobs.EventBackfill:       backfill,
	jobs.EventDetails:        details,
	jobs.EventChart:          trendChart,
	jobs.EventNotice:         notice,
	jobs.EventAlert:          externalAlert,
	jobs.EventTable:          table,
	jobs.EventSchema:         schemaNotice,
	jobs.EventAck:            ackOrMute,
	jobs.EventMute:           ackOrMute,
	jobs.EventUnmute:         ackOrMute,
	jobs.EventUndelivered:    undelivered,
}

// message is a chat message, with what is needed to merge it or to send it.
type message struct {
	render.Entry
	// files prepares the attachments, and may add a line to the message. It is nil if there are
	// none, and it is not called for a message that is merged or edited.
	files func() []chat.File
	long  bool     // one line of a merged message cannot hold its content
	run   jobs.Ref // the attempt whose summary it is, if any
}

// labelled gives a message the label that a merged message counts it under.
func labelled(m chat.Message, label locale.Code) *message {
	return &message{Entry: render.Entry{Message: m, Label: m.Language.Say(label)}}
}

// write returns the one message for a delivery's items, or nil.
func (w *writer) write(group string, items []outbox.Item) (m *message) {
	first, events := items[0], eventsOf(items)
	source, isOutage := strings.CutPrefix(group, alert.OutageGroup)
	switch single := messages[first.Event.Kind]; {
	case len(items) == 1:
		if single != nil {
			m = single(w, first.Event)
		}
	case isOutage:
		m = outage(w, source, events)
	case strings.HasPrefix(group, alert.LateGroup):
		m = late(w, events...)
	case group == alert.MissedGroup:
		m = missed(w, events...)
	default:
		return merged(w, items)
	}
	if m != nil {
		m.Severity = first.Severity
		for _, note := range first.Notes {
			m.Lead = append(slices.Clip(m.Lead), note.In(w.l))
		}
	}
	return m
}

func eventsOf(items []outbox.Item) (events []jobs.Event) {
	for _, item := range items {
		events = append(events, item.Event)
	}
	return events
}

// offerAck adds the button that stops an escalation, or says who has pressed it.
func (w *writer) offerAck(m *chat.Message, about jobs.Event, target chat.Target) {
	switch incident := w.incident(about); {
	case !incident.Has(about):
	case incident.Acked != nil:
		m.Foot = append(m.Foot, render.Acked(incident.Acked, w.l))
	case len(incident.Escalations) > 0:
		m.Buttons = append(m.Buttons, chat.NewButton(chat.Ack, target))
	}
}

// applyTemplate rewrites a message with a template, unless that is empty.
func (w *writer) applyTemplate(m chat.Message, t render.Template, fields render.Fields) chat.Message {
	if t == "" {
		return m
	}
	m, err := t.Apply(m, fields)
	if err != nil {
		w.log.Warn("a template failed, so the built-in wording is used", "job", fields.Job, "to", w.To.String(), "error", err)
	}
	return m
}

func (w *writer) template(s jobs.Severity) render.Template {
	return cmp.Or(w.channel.Templates.For(s), w.Templates.For(s))
}
