package render

import (
	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// Notice is a message from the service to its operators.
func Notice(text locale.Text, l locale.Language) chat.Message {
	return chat.Message{Language: l, Tone: chat.Warn, Title: l.Say("msg_notice:title"), Items: Lines(text.In(l))}
}

// Undelivered notifies other channels of a dead letter. It names no job, because they may not be
// allowed to view it. The channel is empty for readers who may not know of the channel either.
func Undelivered(channel, cause string, l locale.Language) chat.Message {
	if channel == "" {
		return chat.Message{
			Language: l, Tone: chat.Broken, Title: l.Say("msg_notice:undelivered_elsewhere"),
			Lead: []string{l.Say("msg_notice:undelivered_elsewhere_advice")},
		}
	}
	return chat.Message{
		Language: l, Tone: chat.Broken, Title: l.Say("msg_notice:undelivered", "channel", channel),
		Lead:    Lines(cause),
		Foot:    []string{l.Say("msg_notice:undelivered_advice")},
		Buttons: []chat.Button{chat.NewButton(chat.Resend, chat.OnChannel.Named(channel))},
	}
}

var severityNames = map[jobs.Severity]locale.Code{
	jobs.Info: "msg_notice:info", jobs.Warning: "msg_notice:warning", jobs.Critical: "msg_notice:critical",
}

// ExternalAlert is the message for another system's alert.
func ExternalAlert(a *jobs.Alert, l locale.Language) chat.Message {
	source := l.Say("msg_notice:alert", "name", a.Name(), "severity", l.Say(severityNames[a.Severity]), "project", a.Project)
	m := chat.Message{Language: l, Title: chat.OneLine(a.Title), Foot: []string{chat.OneLine(source)}}
	if a.Resolved {
		m.Tone = chat.Good
		m.Lead = []string{Capital(l.Say("msg_notice:resolved"))}
		return m
	}
	m.Tone = map[jobs.Severity]chat.Tone{jobs.Warning: chat.Warn, jobs.Critical: chat.Bad}[a.Severity]
	m.Items = Lines(a.Text)
	return m
}
