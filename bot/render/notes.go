package render

import (
	"slices"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// Streak says how often the same failure has happened.
func Streak(count int, since time.Time) locale.Text {
	return locale.New("msg_run:streak", "times", count, "since", minute(since))
}

// MixedStreak says how often a job has failed, when the failure was not always the same.
func MixedStreak(count int, since time.Time) locale.Text {
	return locale.New("msg_run:mixed_streak", "times", count, "since", minute(since))
}

// Fixed says that a run that alerted has passed.
func Fixed(waitedFor bool) locale.Text {
	if waitedFor {
		return locale.New("msg_run:fixed_with_downstream")
	}
	return locale.New("msg_run:fixed")
}

// Recovered says that a later slot of a job that alerted has passed.
func Recovered(count int, since time.Time) locale.Text {
	return locale.New("msg_run:recovered", "count", count, "since", minute(since))
}

// StillOpen says how many of a job's failed runs nobody has dealt with.
func StillOpen(job string, count int, orMore bool) locale.Text {
	runs := locale.New("msg_run:runs", "count", count)
	if orMore {
		runs = locale.New("msg_run:at_least", "runs", runs)
	}
	return locale.New("msg_run:still_open", "runs", runs, "job", job)
}

// Escalated says why a channel is notified of a failure only now.
func Escalated(after time.Duration) locale.Text {
	return locale.New("msg_run:escalated", "after", Duration(after))
}

// Superseded turns the summary of an earlier attempt into history. It adds the state of the run's
// latest attempt, and removes the buttons.
func Superseded(m chat.Message, latest jobs.Run) chat.Message {
	l := m.Language
	now := l.Say("msg_run:now", "attempt", latest.Attempt, "status", Status(latest))
	if latest.Asked != nil {
		now = l.Say("msg_run:rerun_by", "who", latest.Asked.By, "now", now)
	}
	m.Lead = slices.Concat([]string{chat.OneLine(now)}, m.Lead)
	if len(m.Lead) > 1 {
		m.Lead[1] = l.Say("msg_run:before", "verdict", m.Lead[1])
	}
	m.Tone = ToneOf(latest)
	m.Summary = ""
	m.Buttons = nil
	return m
}

// Decision announces an approval or a rejection, with who made it and why.
func Decision(e jobs.Event, run jobs.Run, l locale.Language) chat.Message {
	m := chat.Message{Language: l, Tone: chat.Good, Title: Title(e.Job(), e.Slot(), l)}
	what := l.Say("msg_run:approved_by", "who", e.By.By)
	var effect string
	switch {
	case e.Kind == jobs.EventRejected:
		m.Tone = chat.Bad
		what = l.Say("msg_run:rejected_by", "who", e.By.By)
		effect = l.Say("msg_run:nothing_released")
	case run.Approved == nil || !run.Approved.At.Equal(e.By.At):
		what = l.Say("msg_run:cleared_by", "who", e.By.By)
	case run.State == jobs.Passed:
		effect = l.Say("msg_run:wait_over")
	default:
		m.Tone = chat.Warn
		effect = l.Say("msg_run:verdict_stays", "state", State(run.State))
	}
	m.Lead = Lines(withReason(what, e.By, l) + "\n" + effect)
	return m
}

// AckOrMute announces an ack, a mute or the end of a mute. The target is the job, table or alert.
func AckOrMute(e jobs.Event, target chat.Target, l locale.Language) chat.Message {
	m := chat.Message{Language: l, Title: chat.OneLine(e.Subject.Label())}
	if !e.Slot().IsZero() {
		m.Title = Title(e.Job(), e.Slot(), l)
	}
	suppressed := locale.New("msg_run:messages", "count", jobs.PayloadOf[jobs.Unmuted](e).Suppressed)
	switch {
	case e.Kind == jobs.EventAck:
		m.Lead = Lines(Acked(e.By, l))
	case e.Kind == jobs.EventMute:
		m.Lead = Lines(l.Say("msg_run:muted_by", "who", e.By.By, "end", MuteEnd(e)))
		m.Buttons = []chat.Button{chat.NewButton(chat.Unmute, target)}
	case e.By != nil:
		m.Lead = Lines(l.Say("msg_run:unmuted_by", "who", e.By.By, "messages", suppressed))
	default:
		m.Lead = Lines(l.Say("msg_run:mute_ended", "messages", suppressed))
	}
	return m
}

// Acked says who is dealing with an alert.
func Acked(by *jobs.Decision, l locale.Language) string {
	return withReason(l.Say("msg_run:acked_by", "who", by.By), by, l)
}

// MuteForever is the length of a table's mute that has no end.
const MuteForever = 100 * 365 * configs.Day

// MuteEnd says when a mute ends.
func MuteEnd(e jobs.Event) locale.Text {
	until := jobs.PayloadOf[jobs.Muted](e).Until
	if until.Sub(e.At) > MuteForever/2 {
		return locale.New("msg_run:until_unmuted")
	}
	return locale.Verbatim(Moment(until))
}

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
