package alert

import (
	"github.com/sluicebot/sluice/bot/route"
	"github.com/sluicebot/sluice/jobs"
)

// onExternalAlert handles another system's alert. Alerts with one key are the same, whatever their
// text. A change of severity is announced again, because it may take other routes.
func onExternalAlert(b *batch, e jobs.Event, incident *Incident) {
	alert, last := e.Subject.(jobs.Alert), incident.About()
	if !alert.Resolved {
		// Some systems never report the end, so a day without a report counts as one.
		if e.At.Sub(last.At) >= remindEvery {
			b.edit(incident).resolve(anyProblem)
		}
		b.raise(incident, alarm{Problem: Problem{Kind: route.Alert, Event: e}, fingerprint: string(alert.Severity), countable: true})
	} else if incident.IsOpen() {
		alert.Severity = b.Profile(last).Severity // the report of the end rarely repeats it
		e.Subject = alert
		notified := b.edit(incident).resolve(anyProblem)
		b.editMessages(e)
		if !b.suppress(incident, e) {
			b.notify(notified, nil, e, asUpdate)
		}
	}
}
