package alert

import (
	"slices"
	"strings"
	"time"

	"github.com/sluicebot/sluice/bot/outbox"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/route"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

func (s *state) expect(at time.Time) {
	if at.Before(s.nextDue) {
		s.nextDue = at
	}
}

// takeDue returns the incidents whose timers have fired, and sets nextDue from the others.
func (s *state) takeDue(now time.Time) (due []*Incident) {
	if now.Before(s.nextDue) {
		return nil
	}
	s.nextDue = now.Add(forgetAfter)
	for _, incident := range s.incidents {
		if at := incident.due(); at.After(now) {
			s.expect(at)
		} else {
			due = append(due, incident)
		}
	}
	slices.SortFunc(due, func(x, y *Incident) int { return strings.Compare(x.Key, y.Key) })
	return due
}

// onTimer does what is due: the end of a mute, an escalation or a reminder.
func onTimer(b *batch, incident *Incident) {
	about := incident.About()
	forgotten := b.now.Sub(incident.Updated) >= forgetAfter && len(incident.Escalations) == 0 && incident.Streak.Suppressed == 0
	b.edit(incident)
	switch {
	case incident.isBackfill(): // it ends with its runs
	case b.Owned(about) == nil: // it has left the config
		incident.drop()
	case incident.Mute != nil:
		onUnmute(b, jobs.Event{Kind: jobs.EventUnmute, At: b.now, Subject: about.Subject}, incident)
	case forgotten && about.Kind != jobs.EventTable: // only the watcher ends a table's incident
		incident.drop()
	}
	incident.Escalations = without(incident.Escalations, func(step Escalation) bool {
		due := !step.At.After(b.now)
		if due {
			escalate(b, incident, step)
		}
		return due
	})
	if incident.Streak.Suppressed > 0 && !b.now.Before(incident.Streak.nextReminder()) {
		b.remind(incident)
	}
}

// startEscalations starts those that are not counting down already.
func (i *Incident) startEscalations(steps []route.Escalation, from time.Time) {
	for _, step := range steps {
		if !slices.ContainsFunc(i.Escalations, func(e Escalation) bool { return e.Escalation == step }) {
			i.Escalations = append(i.Escalations, Escalation{step, from.Add(step.After)})
		}
	}
}

// escalate announces the newest problem that the routes still send to the step's channel.
func escalate(b *batch, incident *Incident, step Escalation) {
	sameChannel := func(other route.Escalation) bool { return other.Channel == step.Channel }
	for _, p := range slices.Backward(incident.Problems) {
		if slices.ContainsFunc(b.Routes.Later(b.Profile(p.Event), p.Kind), sameChannel) && !causeIsHandled(b, incident, step.Channel) {
			b.noteNotified(incident, step.Channel)
			item := outbox.Item{Topic: topicOf(p.Event), Event: p.Event, Notes: []locale.Text{render.Escalated(step.After)}, Required: true}
			b.queue(outbox.Address{Channel: step.Channel}, item, p.policy())
			return
		}
	}
}
