// Package render turns runs, tables and alerts into chat messages, in the reader's language.
package render

import (
	"strings"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

// Slot shows a slot with its business date, because people think in either.
func Slot(slot time.Time) locale.Text {
	return locale.New("state:slot", "time", Moment(slot), "bizdate", bizDate(slot))
}

func bizDate(slot time.Time) string { return jobs.BizDate(slot).Format(time.DateOnly) }

// Moment shows a time to the minute, or to the second if the seconds are not zero.
func Moment(t time.Time) string { return strings.TrimSuffix(t.Format(time.DateTime), ":00") }

func minute(t time.Time) string { return Moment(t.Truncate(time.Minute)) }

// Duration writes a length of time as the config does, such as 1h30m.
func Duration(d time.Duration) string {
	text := d.Round(time.Second).String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

// FirstNames lists the first few names, and counts the rest.
func FirstNames(names []string) locale.Text {
	const shown = 5
	if len(names) > shown {
		return locale.New("msg_run:and_more", "names", locale.Names(names[:shown]...), "count", len(names)-shown)
	}
	return locale.Names(names...)
}

// ShortList is FirstNames in one language.
func ShortList(names []string, l locale.Language) string { return FirstNames(names).In(l) }

// RunName names a run in a list. The job is nil once it has been removed from the config.
func RunName(job *jobs.Job, name string, slot time.Time) string {
	return name + " " + schedule.FormatSlot(slot, job != nil && job.Daily())
}

// RunTitle names a run by its job and slot.
func RunTitle(job string, slot time.Time) locale.Text {
	return locale.New("state:title", "job", job, "slot", Slot(slot))
}

var stateNames = map[jobs.State]locale.Code{
	jobs.Waiting:     "state:waiting",
	jobs.Running:     "state:running",
	jobs.Passed:      "state:passed",
	jobs.NotPassed:   "state:not_passed",
	jobs.Failed:      "state:failed",
	jobs.Interrupted: "state:interrupted",
}

// State names a run's state.
func State(s jobs.State) locale.Text { return locale.New(stateNames[s]) }

// Status is a run's state with any decision about it, such as "not passed, approved by lin".
func Status(run jobs.Run) locale.Text {
	state := State(run.State)
	if run.Stale != nil {
		state = locale.New("state:stale", "state", state)
	}
	switch {
	case run.Approved != nil:
		return locale.New("state:approved_by", "state", state, "who", run.Approved.By)
	case run.Rejected != nil:
		return locale.New("state:rejected_by", "state", state, "who", run.Rejected.By)
	default:
		return state
	}
}

// When is Slot in one language.
func When(slot time.Time, l locale.Language) string { return Slot(slot).In(l) }

// Title is RunTitle in one language.
func Title(job string, slot time.Time, l locale.Language) string { return RunTitle(job, slot).In(l) }

// StateName is State in one language.
func StateName(s jobs.State, l locale.Language) string { return State(s).In(l) }

// RunStatus is Status in one language.
func RunStatus(run jobs.Run, l locale.Language) string { return Status(run).In(l) }

// CountLabel is what a run is counted as in a message about many runs.
func CountLabel(run jobs.Run, l locale.Language) string {
	switch {
	case run.Approved != nil:
		return l.Say("state:approved")
	case run.Rejected != nil:
		return l.Say("state:rejected")
	default:
		return StateName(run.State, l)
	}
}

// ToneOf is how a message about the run should look.
func ToneOf(run jobs.Run) chat.Tone {
	switch {
	case run.Approved != nil || run.Stale != nil:
		return chat.Warn
	case run.State == jobs.NotPassed:
		return chat.Bad
	case run.State.Bad():
		return chat.Broken
	case run.State != jobs.Passed:
		return chat.Neutral
	case len(Broken(run.Rules)) > 0:
		return chat.Warn
	default:
		return chat.Good
	}
}
