package alert

import (
	"fmt"
	"slices"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/outbox"
	"github.com/sluicebot/sluice/bot/route"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// alarm is trouble as it comes in.
type alarm struct {
	Problem
	sign    string         // the same for the same failure
	repeats bool           // whether the same failure again may be only counted
	asked   *jobs.Decision // set if a person waits for this answer
}

// maxSigns lets a job swing between a few failures and still have them counted.
const maxSigns = 8

// raise notes trouble, and tells of it unless it is muted or the same as before.
func (b *batch) raise(a alarm) {
	incident := b.edit(a.Event.Subject.IncidentKey())
	b.adoptFormat1Streak(incident, a)
	first, streak := incident.add(a.Problem), &incident.Streak
	if streak.Count++; streak.Count == 1 {
		streak.Since = a.Event.At
	}
	same := slices.Contains(streak.Fingerprints, a.sign)
	repeat := same && a.repeats
	if repeat && a.asked == nil && b.now.Before(streak.NotifiedAt.Add(remindEvery)) {
		b.count(incident, a.Event)
		return
	}
	if !same {
		streak.Fingerprints = append(streak.Fingerprints[max(len(streak.Fingerprints)-maxSigns+1, 0):], a.sign)
	}
	// An ack covers its run through reruns, and the same failure in later slots.
	if first && !repeat || a.Kind == route.Alert && !same {
		incident.Acked = nil
	}
	if incident.Acked == nil && !repeat {
		b.arm(incident, a.Problem)
	}
	if incident.muted(a.Event.At) && a.asked == nil {
		incident.Mute.Suppressed++
		return
	}
	var notes []locale.Text
	if same && first || streak.Suppressed > 0 {
		notes = append(notes, streak.Text())
	}
	b.announce(incident, a, notes)
}

// count adds one to the number that the next reminder, and any message that can be edited, shows.
func (b *batch) count(incident *Incident, e jobs.Event) {
	incident.Streak.Suppressed++
	if incident.muted(e.At) {
		incident.Mute.Suppressed++
	}
	if told := incident.Streak.NotifiedRun; told != 0 {
		b.refreshSummaries(jobs.Event{Subject: jobs.JobSubject{Job: e.Job(), Run: jobs.Ref{ID: told}}})
	}
}

func (b *batch) announce(incident *Incident, a alarm, notes []locale.Text) {
	to := b.Routes.Now(b.profile(a.Event), a.Kind)
	incident.Notified = b.Routes.Distinct(slices.Concat(incident.Notified, to))
	incident.Streak.Suppressed, incident.Streak.NotifiedAt, incident.Streak.NotifiedRun = 0, b.now, a.Event.Run().ID
	n := news{event: a.Event, notes: notes, pace: paceOf(a.Problem), vital: !b.reachAnyone(to, a.Event)}
	switch {
	case a.asked != nil && a.Event.Run().Attempt > 1:
		n.pace = answering(a.asked, n.pace.Group)
		n.pace.Flow += ", bad" // so that no pass takes the room of fresh buttons
	case a.asked != nil: // another scheduler may start every run this way
		n.pace.Flow += " for " + a.asked.By
	case a.Down != "":
		if b.outages[a.Down] == 0 {
			b.outages[a.Down] = uint64(b.now.UnixNano()) + b.consumed
		}
		n.pace.Spell = b.outages[a.Down]
	}
	b.tellAsker(b.unheard(incident, to), a.asked, n)
}

// reachAnyone reports whether news of an event would get to somebody by these channels.
// One that lists only `owners` has nobody for what has none.
func (b *batch) reachAnyone(channels []string, e jobs.Event) bool {
	probe := chat.Post{Message: chat.Message{Title: e.Subject.IncidentKey()}}
	probe.Owners = b.People.Persons(b.profile(e).Owners)
	return slices.ContainsFunc(channels, func(name string) bool { return len(b.Routes.Channel(name).Parts(probe)) > 0 })
}

// The prefixes of the groups that have a wording of their own.
const (
	groupOutage = "outage:"
	groupLate   = "late:"
	groupMissed = "missed"
)

// paceOf groups trouble by its cause.
func paceOf(t Problem) outbox.Pace {
	pace := outbox.Pace{Flow: flowAlerts}
	if t.Down != "" {
		pace.Group = groupOutage + t.Down
	} else if t.Kind == route.Late {
		root := blockerOf(t.Event)
		pace.Group = fmt.Sprint(groupLate, root.Job, "@", root.Slot.Unix())
	}
	return pace
}

// blockerOf returns the run at the root of a late one's wait, which may be itself.
func blockerOf(e jobs.Event) jobs.Blocker {
	if blocker, ok := e.Payload.(jobs.Blocker); ok {
		return blocker
	}
	return jobs.Blocker{Job: e.Job(), Slot: e.Slot(), Run: e.Run()}
}

// arm starts the escalations that are not already counting down.
func (b *batch) arm(incident *Incident, t Problem) {
	for _, step := range b.Routes.Later(b.profile(t.Event), t.Kind) {
		if !slices.ContainsFunc(incident.Escalations, func(e Escalation) bool { return e.Escalation == step }) {
			incident.Escalations = append(incident.Escalations, Escalation{step, t.Event.At.Add(step.After)})
		}
	}
}
