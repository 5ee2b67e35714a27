package alert

import (
	"slices"

	"github.com/sluicebot/sluice/bot/outbox"
	"github.com/sluicebot/sluice/bot/route"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

func (b *batch) ack(e jobs.Event) {
	if incident := b.incidents[e.Subject.IncidentKey()]; incident == nil || len(incident.Open) == 0 || incident.Acked != nil {
		return
	}
	incident := b.edit(e.Subject.IncidentKey())
	incident.Acked, incident.Escalations = e.By, nil
	e.Subject = incident.About().Subject
	b.refresh(e)
	b.tell(incident.Notified, news{event: e, pace: answering(e.By, groupOfAck(incident))})
}

// groupOfAck answers the ack of a whole outage with one message.
func groupOfAck(incident *Incident) string {
	if source := incident.newest().Down; source != "" {
		return "acked:" + source
	}
	return ""
}

func (b *batch) mute(e jobs.Event) {
	incident := b.edit(e.Subject.IncidentKey())
	if incident.Mute == nil {
		incident.Mute = &Mute{}
	}
	incident.Mute.Event = e
	b.tell(b.audience(incident), news{event: e, pace: answering(e.By, "")})
}

// audience returns the channels that a mute keeps something from.
func (b *batch) audience(incident *Incident) []string {
	about := incident.About()
	events := []route.Event{route.NotPassed, route.Failed, route.Post}
	switch about.Subject.(type) {
	case jobs.Alert:
		events = []route.Event{route.Alert}
	case jobs.TableSubject:
		events = []route.Event{route.Unhealthy}
	}
	to := slices.Clone(incident.Notified)
	for _, what := range events {
		to = append(to, b.Routes.Now(b.profile(about), what)...)
	}
	return to
}

// unmute ends a mute, says how much it held back, and tells of what is still open.
func (b *batch) unmute(e jobs.Event) {
	if incident := b.incidents[e.Subject.IncidentKey()]; incident == nil || incident.Mute == nil {
		return
	}
	incident := b.edit(e.Subject.IncidentKey())
	suppressed := incident.Mute.Suppressed
	e.Payload = jobs.Unmuted{Suppressed: suppressed}
	b.tell(b.audience(incident), news{event: e, notes: stillOpen(incident), pace: outbox.Pace{Flow: flowNews}})
	incident.Mute = nil
	if suppressed > 0 && len(incident.Open) > 0 {
		b.remind(incident)
	}
}

// remind tells of an incident's newest trouble with the count of those like it.
func (b *batch) remind(incident *Incident) {
	var notes []locale.Text
	if streak := incident.Streak; streak.Count > 1 {
		notes = append(notes, streak.Text())
	}
	b.announce(incident, alarm{Problem: incident.newest()}, notes)
}
