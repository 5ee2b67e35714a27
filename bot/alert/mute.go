package alert

import (
	"slices"

	"github.com/sluicebot/sluice/bot/route"
	"github.com/sluicebot/sluice/jobs"
)

func onAck(b *batch, e jobs.Event, incident *Incident) {
	if !incident.IsOpen() || incident.Acked != nil {
		return
	}
	b.edit(incident).Acked = e.By
	incident.Escalations = nil
	e.Subject = incident.About().Subject
	b.editMessages(e)
	policy := asAnswer(e.By, asUpdate)
	if source := incident.newest().Down; source != "" {
		policy.Group = "acked:" + source // the ack of a whole outage is one message
	}
	b.notify(incident.Notified, nil, e, policy)
}

func onMute(b *batch, e jobs.Event, incident *Incident) {
	if incident.Mute == nil {
		incident.Mute = &Mute{}
	}
	b.edit(incident).Mute.Event = e
	b.notify(mutedChannels(b, incident), nil, e, asAnswer(e.By, asUpdate))
}

// onUnmute ends a mute, says how many messages it suppressed, and announces what is still open.
func onUnmute(b *batch, e jobs.Event, incident *Incident) {
	if incident.Mute == nil {
		return
	}
	suppressed := incident.Mute.Suppressed
	e.Payload = jobs.Unmuted{Suppressed: suppressed}
	b.notify(mutedChannels(b, incident), nil, e, asUpdate, stillOpen(incident)...)
	b.edit(incident).Mute = nil
	if suppressed > 0 && incident.IsOpen() {
		b.remind(incident)
	}
}

// mutedChannels returns the channels that miss messages because of a mute.
func mutedChannels(b *batch, incident *Incident) []string {
	about := incident.About()
	switch about.Subject.(type) {
	case jobs.Alert:
		return append(b.Routed(about, route.Alert), incident.Notified...)
	case jobs.TableSubject:
		return append(b.Routed(about, route.Unhealthy), incident.Notified...)
	default:
		return slices.Concat(incident.Notified, b.Routed(about, route.NotPassed), b.Routed(about, route.Failed), b.Routed(about, route.Post))
	}
}
