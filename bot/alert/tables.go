package alert

import (
	"fmt"
	"slices"

	"github.com/sluicebot/sluice/bot/outbox"
	"github.com/sluicebot/sluice/bot/route"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// causeIndex finds the incidents of tables by their root cause.
type causeIndex map[jobs.RootCause]map[*Incident]bool

func (c causeIndex) add(incident *Incident) {
	if e := incident.About(); e.Kind == jobs.EventTable {
		cause := e.Health().Cause
		if c[cause] == nil {
			c[cause] = map[*Incident]bool{}
		}
		c[cause][incident] = true
	}
}

// find returns a matching incident of another table with the same cause as an event's, or nil.
func (c causeIndex) find(e jobs.Event, matches func(*Incident) bool) *Incident {
	for other := range c[e.Health().Cause] {
		if other.Key != e.Subject.IncidentKey() && matches(other) {
			return other
		}
	}
	return nil
}

// notifiedOfCause returns another table's incident through which a channel knows of an event's
// cause, or nil. A message that is a day old does not count. Otherwise one table that is always
// late would hide everything downstream of it.
func notifiedOfCause(b *batch, e jobs.Event, channel string) *Incident {
	return b.causes.find(e, func(other *Incident) bool {
		return slices.Contains(other.Notified, channel) && b.now.Before(other.Streak.nextReminder())
	})
}

// unawareOfCause leaves out the channels that know of a table's root cause through another table.
// It keeps them all for the root itself, and for anything that is not a table.
func unawareOfCause(b *batch, incident *Incident, channels []string) []string {
	e := incident.About()
	if e.Kind != jobs.EventTable || e.IsRootCause() {
		return channels
	}
	return without(channels, func(channel string) bool {
		other := notifiedOfCause(b, e, channel)
		if other != nil {
			incident.Streak.NotifiedAt = other.Streak.NotifiedAt
		}
		return other != nil
	})
}

// causeIsHandled reports whether a table's escalation is not needed: the channel knows of its
// cause, or someone in its project has acknowledged another table with that cause.
func causeIsHandled(b *batch, incident *Incident, channel string) bool {
	e := incident.About()
	// An ack that is a day old does not count, because lost rows stay a cause for days.
	acked := func(other *Incident) bool {
		return other.Acked != nil && b.now.Sub(other.Acked.At) < remindEvery && b.Profile(other.About()).Project == b.Profile(e).Project
	}
	return e.Kind == jobs.EventTable && (b.causes.find(e, acked) != nil || notifiedOfCause(b, e, channel) != nil)
}

func onTable(b *batch, e jobs.Event, incident *Incident) {
	health, problem := e.Health(), Problem{Kind: route.Unhealthy, Event: e}
	healthy := len(health.Findings) == 0 || b.Owned(e) == nil
	delete(b.causes[incident.About().Health().Cause], incident) // the cause may change
	switch {
	case !healthy && !health.Quiet:
		incident.Acked = nil
		incident.Streak = Streak{}
		b.raise(incident, alarm{Problem: problem, fingerprint: fmt.Sprint(health.Incident)})
	case !incident.IsOpen():
	case healthy:
		notified := b.edit(incident).resolve(anyProblem)
		if !health.Quiet {
			announceRecovery(b, e, incident, notified)
		}
	default:
		if !health.Recovery.IsZero() {
			announceRecovery(b, e, incident, incident.Notified)
		}
		health.Recovery = locale.Text{} // a later escalation only says what is still wrong
		problem.Event.Payload = health
		b.edit(incident).add(problem)
	}
	b.causes.add(incident)
}

// announceRecovery announces the recovery of a root, or of the last table that a cause affected.
func announceRecovery(b *batch, e jobs.Event, incident *Incident, notified []string) {
	if b.suppress(incident, e) {
		return
	}
	channels := without(notified, func(channel string) bool {
		// It does not wait for the root, because a table that lost rows stays unhealthy for days.
		waits := !e.IsRootCause() && b.causes.find(e, func(other *Incident) bool {
			return !other.About().IsRootCause() && slices.Contains(other.Notified, channel)
		}) != nil
		return waits || !b.isFirst(onceKey{outbox.Address{Channel: channel}, fmt.Sprint(e.Health().Cause), e.Kind})
	})
	b.notify(channels, nil, e, asAnswer(e.By, asUpdate))
}

func onSchema(b *batch, e jobs.Event, _ *Incident) {
	b.notify(b.Routed(e, route.Unhealthy), nil, e, asAnswer(e.By, asAlert))
}
