package alert

import (
	"slices"

	"github.com/sluicebot/sluice/bot/outbox"
	"github.com/sluicebot/sluice/bot/route"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

func (b *batch) ack(e jobs.Event) {
	if incident := b.incidents[keyOf(e)]; incident == nil || len(incident.Open) == 0 || incident.Acked != nil {
		return
	}
	incident := b.edit(keyOf(e))
	incident.Acked, incident.Escalations = e.By, nil
	about := incident.About()
	e.Slot, e.Run = about.Slot, about.Run
	b.refresh(e)
	b.tell(incident.Told, news{event: e, pace: answering(e.By, groupOfAck(incident))})
}

// groupOfAck answers the ack of a whole outage with one message.
func groupOfAck(incident *Incident) string {
	if source := incident.newest().Down; source != "" {
		return "acked:" + source
	}
	return ""
}

func (b *batch) mute(e jobs.Event) {
	incident := b.edit(keyOf(e))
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
	if about.Alert != nil {
		events = []route.Event{route.Alert}
	} else if about.Table != nil {
		events = []route.Event{route.Unhealthy}
	}
	to := slices.Clone(incident.Told)
	for _, what := range events {
		to = append(to, b.Routes.Now(b.subject(about), what)...)
	}
	return to
}

// unmute ends a mute, says how much it held back, and tells of what is still open.
func (b *batch) unmute(e jobs.Event) {
	if incident := b.incidents[keyOf(e)]; incident == nil || incident.Mute == nil {
		return
	}
	incident := b.edit(keyOf(e))
	e.Count = incident.Mute.Held
	b.tell(b.audience(incident), news{event: e, notes: stillOpen(incident), pace: outbox.Pace{Flow: flowNews}})
	incident.Mute = nil
	if e.Count > 0 && len(incident.Open) > 0 {
		b.remind(incident)
	}
}

// remind tells of an incident's newest trouble with the count of those like it.
func (b *batch) remind(incident *Incident) {
	var notes []locale.Text
	if streak := incident.Streak; streak.Count > 1 {
		notes = append(notes, streak.Text())
	}
	b.announce(incident, alarm{Trouble: incident.newest()}, notes)
}
