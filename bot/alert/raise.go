package alert

import (
	"fmt"
	"slices"

	"github.com/sluicebot/sluice/bot/outbox"
	"github.com/sluicebot/sluice/bot/route"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// alarm is a problem as it comes in.
type alarm struct {
	Problem
	fingerprint string         // equal for the same failure
	countable   bool           // if the same failure was announced, this one is only counted
	asker       *jobs.Decision // set if a person is waiting for this result
}

// maxFingerprints lets a job alternate between a few failures, and still have them counted.
const maxFingerprints = 8

// raise records a problem, and announces it unless it is muted or a repeat.
func (b *batch) raise(incident *Incident, a alarm) {
	e, streak := a.Event, &incident.Streak
	isNew := !incident.Has(e)
	b.edit(incident).add(a.Problem)
	streak.Count++
	if streak.Count == 1 {
		streak.Since = e.At
	}
	known := slices.Contains(streak.Fingerprints, a.fingerprint)
	repeat := known && a.countable
	if repeat && a.asker == nil && b.now.Before(streak.nextReminder()) {
		// The count shows in the next reminder, and in the last message if that can be edited.
		streak.Suppressed++
		b.suppress(incident, e)
		if streak.NotifiedRun != 0 {
			b.editSummaries(jobs.Event{Subject: jobs.JobSubject{Job: e.Job(), Run: jobs.Ref{ID: streak.NotifiedRun}}})
		}
		return
	}
	if !known {
		streak.Fingerprints = append(streak.Fingerprints[max(len(streak.Fingerprints)-maxFingerprints+1, 0):], a.fingerprint)
	}
	// An ack covers reruns of its run, and the same failure in later slots.
	if isNew && !repeat || a.Kind == route.Alert && !known {
		incident.Acked = nil
	}
	if incident.Acked == nil && !repeat {
		incident.startEscalations(b.Routes.Later(b.Profile(e), a.Kind), e.At)
	}
	if a.asker != nil || !b.suppress(incident, e) {
		b.announce(incident, a, known && isNew || streak.Suppressed > 0)
	}
}

// suppress reports whether a mute stops the message about an event, and if so counts that message.
func (b *batch) suppress(incident *Incident, e jobs.Event) bool {
	muted := incident.muted(e.At)
	if muted {
		b.edit(incident).Mute.Suppressed++
	}
	return muted
}

// remind announces an incident's newest problem again.
func (b *batch) remind(incident *Incident) {
	b.announce(incident, alarm{Problem: incident.newest()}, incident.Streak.Count > 1)
}

func (b *batch) announce(incident *Incident, a alarm, withCount bool) {
	e := a.Event
	channels := b.Routed(e, a.Kind)
	b.noteNotified(incident, channels...)
	incident.Streak.Suppressed = 0
	incident.Streak.NotifiedAt = b.now
	incident.Streak.NotifiedRun = e.Run().ID

	item := outbox.Item{Topic: topicOf(e), Event: e, Required: !b.reachesAnyone(channels, e)}
	if withCount {
		item.Notes = []locale.Text{incident.Streak.Text()}
	}
	for _, to := range b.addresses(unawareOfCause(b, incident, channels), a.asker, e) {
		policy := a.policy()
		switch {
		case a.asker != nil && e.Run().Attempt > 1:
			policy = asAnswer(a.asker, policy)
			policy.RateLimit += ", bad" // passes must not use up the room for messages with new buttons
		case a.asker != nil: // another scheduler may start every run this way
			policy.RateLimit += " for " + a.asker.By
		case slices.Contains(b.outages[a.Down], to):
			policy.Class = outbox.FollowUp
		case a.Down != "":
			b.outages[a.Down] = append(b.outages[a.Down], to)
		}
		b.queue(to, item, policy)
	}
}

func (b *batch) noteNotified(incident *Incident, channels ...string) {
	b.edit(incident).Notified = b.Routes.Distinct(slices.Concat(incident.Notified, channels))
}

// The groups, or prefixes of groups, that have a message of their own. They are stored.
const (
	OutageGroup = "outage:"
	LateGroup   = "late:"
	MissedGroup = "missed"
)

// policy groups a problem with others of the same cause.
func (p Problem) policy() outbox.Policy {
	policy := asAlert
	if p.Down != "" {
		policy.Group = OutageGroup + p.Down
	} else if p.Kind == route.Late {
		root := p.Event.Blocker()
		policy.Group = fmt.Sprint(LateGroup, root.Job, "@", root.Slot.Unix())
	}
	return policy
}
