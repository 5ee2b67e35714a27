package alert

import (
	"slices"

	"github.com/sluicebot/sluice/bot/outbox"
	"github.com/sluicebot/sluice/bot/route"
	"github.com/sluicebot/sluice/jobs"
)

// outside takes another system's alert. Its key says what is the same, whatever its
// words, but one that changes its severity has other routes to take.
func (b *batch) outside(e jobs.Event) {
	alert := e.Subject.(jobs.Alert)
	incident := b.incidents[e.Subject.IncidentKey()]
	if !alert.Resolved {
		// With no word of its end, a day's silence is taken for one.
		if incident != nil && len(incident.Open) > 0 && e.At.Sub(incident.newest().Event.At) >= remindEvery {
			b.edit(incident.Key).settle(func(Problem) bool { return true })
		}
		b.raise(alarm{Problem: Problem{Kind: route.Alert, Event: e}, sign: string(alert.Severity), repeats: true})
		return
	}
	if incident == nil || len(incident.Open) == 0 {
		return
	}
	told := slices.Clone(incident.Notified)
	// Word of an end seldom repeats how grave it was.
	alert.Severity = b.profile(incident.About()).Severity
	e.Subject = alert
	b.edit(incident.Key).settle(func(Problem) bool { return true })
	b.reviseBundles(incident.Key)
	if incident.muted(e.At) {
		incident.Mute.Suppressed++
		return
	}
	b.tell(told, news{event: e, pace: outbox.Pace{Flow: flowNews}})
}
