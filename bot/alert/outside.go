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
	if e.Alert == nil {
		return
	}
	incident := b.incidents[keyOf(e)]
	if !e.Alert.Resolved {
		// With no word of its end, a day's silence is taken for one.
		if incident != nil && len(incident.Open) > 0 && e.At.Sub(incident.newest().Event.At) >= remindEvery {
			b.edit(incident.Key).settle(func(Trouble) bool { return true })
		}
		b.raise(alarm{Trouble: Trouble{What: route.Alert, Event: e}, sign: string(e.Alert.Severity), repeats: true})
		return
	}
	if incident == nil || len(incident.Open) == 0 {
		return
	}
	told, ended := slices.Clone(incident.Told), *e.Alert
	// Word of an end seldom repeats how grave it was.
	ended.Severity, e.Alert = incident.newest().Event.Alert.Severity, &ended
	b.edit(incident.Key).settle(func(Trouble) bool { return true })
	b.reviseBundles(incident.Key)
	if incident.muted(e.At) {
		incident.Mute.Held++
		return
	}
	b.tell(told, news{event: e, pace: outbox.Pace{Flow: flowNews}})
}
