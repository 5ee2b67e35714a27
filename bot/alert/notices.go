package alert

import (
	"cmp"

	"github.com/sluicebot/sluice/bot/outbox"
	"github.com/sluicebot/sluice/bot/route"
	"github.com/sluicebot/sluice/jobs"
)

func onNotice(b *batch, e jobs.Event, _ *Incident) {
	channels := b.Routes.Operators("")
	if only := jobs.PayloadOf[jobs.Notice](e).Channel; only != "" {
		channels = []string{only}
	} else if e.Job() != "" {
		channels = b.Routed(e, route.Notice)
	}
	b.notify(channels, nil, e, asAlert)
}

// onFileRequest sends files to the chat that asked for them. They have no topic, so they never
// wait behind another message.
func onFileRequest(b *batch, e jobs.Event, _ *Incident) {
	if e.By == nil || e.By.Origin.Platform == "" {
		return
	}
	var to outbox.Address
	reporting := b.Routes.ReportingChannel(e.By.Origin, b.Graph.Job(e.Job()))
	if channel := cmp.Or(reporting, b.Routes.At(e.By.Origin)); channel != nil {
		to.Channel = channel.Name
	} else { // a direct chat, or a group that is not a channel
		to.Chat = e.By.Origin
		to.Chat.Thread = ""
	}
	var policy outbox.Policy
	if e.Kind == jobs.EventChart {
		policy.Class = outbox.Optional
	}
	b.queue(to, outbox.Item{Event: e}, policy)
}
