package alert

import (
	"slices"
	"strings"
	"time"

	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/route"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// Incident is a jobs.Incident together with the state of its notifications. It is stored for as long
// as it has a problem or a mute. A running backfill has one too, under a key of its own.
type Incident struct {
	// The embedded incident has its problems oldest first.
	jobs.Incident[Problem]
	Key      string
	Notified []string // the channels that were notified of it
	Updated  time.Time

	Streak      Streak
	Acked       *jobs.Decision
	Escalations []Escalation // those that are still to come
	Mute        *Mute
}

func newIncident(key string, e jobs.Event) *Incident {
	incident := &Incident{Key: key}
	incident.Subject = e.IncidentSubject()
	return incident
}

// Problem is a run, a table or an external alert that needs a person.
type Problem struct {
	Kind  route.Event
	Event jobs.Event
	Down  string // the source whose outage caused it
}

// SameAs implements jobs.Problem. A job has one problem for each run, and any other subject has only one.
func (p Problem) SameAs(other Problem) bool { return p.Event.Run().ID == other.Event.Run().ID }

// ofRun returns a test for the problem of an event's run.
func ofRun(e jobs.Event) func(Problem) bool { return Problem{Event: e}.SameAs }

func anyProblem(Problem) bool { return true }

// Streak counts the failures since the last recovery or decision.
type Streak struct {
	Fingerprints []string // of the failures that were announced; another like them is only counted
	Since        time.Time
	Count        int
	Suppressed   int // how many were only counted since the last message
	NotifiedAt   time.Time
	NotifiedRun  jobs.RunID // the run whose message shows the count, where messages can be edited
}

// Text says how often the subject has failed. The count covers every kind of failure in the streak.
func (s Streak) Text() locale.Text {
	if len(s.Fingerprints) > 1 {
		return render.MixedStreak(s.Count, s.Since)
	}
	return render.Streak(s.Count, s.Since)
}

// Escalation is a channel to notify at a time, unless the incident ends or is acknowledged first.
type Escalation struct {
	route.Escalation
	At time.Time
}

// Mute suppresses an incident's messages.
type Mute struct {
	Event      jobs.Event // the EventMute
	Suppressed int        // how many messages were not sent
}

// Until returns when the mute ends.
func (m *Mute) Until() time.Time { return jobs.PayloadOf[jobs.Muted](m.Event).Until }

// About returns the event of the newest problem, or else that of the mute.
func (i *Incident) About() jobs.Event {
	switch {
	case i.IsOpen():
		return i.newest().Event
	case i.Mute != nil:
		return i.Mute.Event
	default:
		return jobs.Event{Subject: i.Subject}
	}
}

// Has reports whether an event's run, table or external alert is one of the problems.
func (i *Incident) Has(e jobs.Event) bool { return slices.ContainsFunc(i.Problems, ofRun(e)) }

func (i *Incident) newest() Problem { return i.Problems[len(i.Problems)-1] }

func (i *Incident) isEmpty() bool { return !i.IsOpen() && i.Mute == nil }

func (i *Incident) isBackfill() bool { return strings.HasPrefix(i.Key, backfillPrefix) }

func (i *Incident) muted(at time.Time) bool { return i.Mute != nil && at.Before(i.Mute.Until()) }

// drop empties the incident, so that it is deleted.
func (i *Incident) drop() { *i = *newIncident(i.Key, i.About()) }

// maxProblems limits the record of a job that fails each minute for months. The runs that drop
// out stay unresolved, and a rerun of one is announced like any other run that a person asks for.
const maxProblems = 100

// add makes a problem the newest. It replaces its run's earlier one, and any warning, which needs no action.
func (i *Incident) add(p Problem) {
	problems := append(without(i.Problems, func(old Problem) bool { return old.SameAs(p) || old.Kind == route.Weak }), p)
	i.Update(problems[max(len(problems)-maxProblems, 0):], p.Event.At)
	i.Subject = p.Event.IncidentSubject() // an external alert's title and severity may change
}

// resolve removes the problems that gone picks, and returns the channels that were notified. It
// ends the streak, so the next failure is announced again.
func (i *Incident) resolve(gone func(Problem) bool) (notified []string) {
	notified = i.Notified
	i.Update(without(i.Problems, gone), i.Updated)
	i.Streak = Streak{}
	if !i.IsOpen() {
		i.Notified = nil
		i.Acked = nil
		i.Escalations = nil
	}
	return notified
}

const (
	remindEvery = 24 * time.Hour
	// forgetAfter ends what nobody ever closes, such as an external alert that is never resolved.
	forgetAfter = 8 * 24 * time.Hour
)

// due returns when the incident's next timer fires. A mute postpones all the others.
func (i *Incident) due() time.Time {
	if i.Mute != nil {
		return i.Mute.Until()
	}
	times := []time.Time{i.Updated.Add(forgetAfter)}
	if i.Streak.Suppressed > 0 {
		times = append(times, i.Streak.nextReminder())
	}
	for _, e := range i.Escalations {
		times = append(times, e.At)
	}
	return slices.MinFunc(times, time.Time.Compare)
}

func (s Streak) nextReminder() time.Time { return s.NotifiedAt.Add(remindEvery) }
