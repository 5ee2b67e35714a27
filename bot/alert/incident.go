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

// Incident is what is remembered of the trouble of one job, table, outside alert or
// backfill, from its first message until nothing about it is open.
type Incident struct {
	Key      string
	Open     []Problem // oldest first
	Notified []string  // the channels that have heard of it
	Updated  time.Time

	Streak      Streak
	Acked       *jobs.Decision
	Escalations []Escalation // still to come
	Mute        *Mute
}

// Problem is a run, or an outside alert, that needs a person.
type Problem struct {
	Kind  route.Event
	Event jobs.Event
	Down  string // the source whose outage caused it
}

// Streak counts trouble since the last time that it was mended or decided.
type Streak struct {
	Fingerprints []string // the kinds of failure that were told; another of the same is only counted
	Since        time.Time
	Count        int
	Suppressed   int
	NotifiedAt   time.Time
	NotifiedRun  jobs.RunID // the run whose message shows the count, where messages can be edited
}

// Text says how often the trouble has come. The count covers every kind of failure in the streak.
func (s Streak) Text() locale.Text {
	if len(s.Fingerprints) > 1 {
		return render.MixedStreak(s.Count, s.Since)
	}
	return render.Streak(s.Count, s.Since)
}

// Escalation is a channel that is told At, unless the trouble ends or is acknowledged first.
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

const backfillPrefix = "backfill:"

// About returns an event whose subject is the incident's.
func (i *Incident) About() jobs.Event {
	switch {
	case len(i.Open) > 0:
		return i.newest().Event
	case i.Mute != nil:
		return i.Mute.Event
	default:
		return jobs.Event{Subject: jobs.JobSubject{Job: strings.TrimPrefix(i.Key, jobs.JobKeyPrefix)}}
	}
}

func (i *Incident) newest() Problem { return i.Open[len(i.Open)-1] }

func (i *Incident) find(run jobs.RunID) int {
	return slices.IndexFunc(i.Open, func(t Problem) bool { return t.Event.Run().ID == run })
}

// maxOpen bounds the record of a job that fails each minute for months. The runs
// that drop out stay unresolved, and a rerun of one is told as any other that is asked for.
const maxOpen = 100

// add notes trouble as the newest, and reports whether its run had none before.
func (i *Incident) add(t Problem) (first bool) {
	first = i.find(t.Event.Run().ID) < 0
	i.Open = append(slices.DeleteFunc(i.Open, func(old Problem) bool {
		return old.Event.Run().ID == t.Event.Run().ID || old.Kind == route.Weak // a warning leaves nothing to do
	}), t)
	i.Open = i.Open[max(len(i.Open)-maxOpen, 0):]
	return first
}

// settle forgets the trouble that gone picks. What fails after a mend or a decision
// is news again, so the streak ends.
func (i *Incident) settle(gone func(Problem) bool) {
	i.Open, i.Streak = slices.DeleteFunc(i.Open, gone), Streak{}
	if len(i.Open) == 0 {
		i.Notified, i.Acked, i.Escalations = nil, nil, nil
	}
}

func (i *Incident) muted(at time.Time) bool { return i.Mute != nil && at.Before(i.Mute.Until()) }

const (
	remindEvery = 24 * time.Hour
	// forgetAfter ends what nobody ever closes, such as an outside alert that is never resolved.
	forgetAfter = 8 * 24 * time.Hour
)

// due returns when the incident next needs looking at. A mute puts all else off.
func (i *Incident) due() time.Time {
	if i.Mute != nil {
		return i.Mute.Until()
	}
	times := []time.Time{i.Updated.Add(forgetAfter)}
	if i.Streak.Suppressed > 0 {
		times = append(times, i.Streak.NotifiedAt.Add(remindEvery))
	}
	for _, e := range i.Escalations {
		times = append(times, e.At)
	}
	return slices.MinFunc(times, time.Time.Compare)
}
