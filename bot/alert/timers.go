package alert

import (
	"slices"
	"strings"
	"time"

	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// takeDue returns the incidents whose time has come, and sets the next alarm by the others.
func (b *batch) takeDue() []*Incident {
	if b.next.IsZero() || b.now.Before(b.next) {
		return nil
	}
	var due []*Incident
	b.next = time.Time{}
	for _, incident := range b.incidents {
		if at := incident.due(); at.After(b.now) {
			b.expect(at)
		} else {
			due = append(due, incident)
		}
	}
	slices.SortFunc(due, func(x, y *Incident) int { return strings.Compare(x.Key, y.Key) })
	return due
}

// ring does what has come due: the end of a mute, an escalation or a reminder.
func (b *batch) ring(incident *Incident) {
	about := incident.About()
	idle := !b.now.Before(incident.Updated.Add(forgetAfter)) && len(incident.Escalations) == 0 && incident.Streak.Suppressed == 0
	b.edit(incident.Key)
	if strings.HasPrefix(incident.Key, backfillPrefix) {
		return // it ends with its runs
	}
	if b.owned(about) == nil { // it left the config
		*incident = Incident{Key: incident.Key}
		return
	}
	if incident.Mute != nil {
		b.unmute(jobs.Event{Kind: jobs.EventUnmute, At: b.now, Subject: about.Subject})
	} else if idle && !isWatched(about) { // the watcher ends a table's
		incident.Open = nil
	}
	if len(incident.Open) == 0 {
		return
	}
	var waiting []Escalation
	for _, step := range incident.Escalations {
		if step.At.After(b.now) {
			waiting = append(waiting, step)
		} else {
			b.escalate(incident, step)
		}
	}
	incident.Escalations = waiting
	if streak := incident.Streak; streak.Suppressed > 0 && !b.now.Before(streak.NotifiedAt.Add(remindEvery)) {
		b.remind(incident)
	}
}

// escalate tells of the newest open trouble that the routes still send this way.
func (b *batch) escalate(incident *Incident, step Escalation) {
	for _, t := range slices.Backward(incident.Open) {
		for _, now := range b.Routes.Later(b.profile(t.Event), t.Kind) {
			if now.Channel == step.Channel && !b.covered(incident, step.Channel) {
				incident.Notified = b.Routes.Distinct(append(incident.Notified, step.Channel))
				b.tell([]string{step.Channel}, news{event: t.Event, notes: []locale.Text{render.Escalated(step.After)}, pace: paceOf(t), vital: true})
				return
			}
		}
	}
}
