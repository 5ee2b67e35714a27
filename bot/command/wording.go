package command

import (
	"cmp"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

func runCount(n int) locale.Text { return locale.New("cmd_reply:runs", "count", n) }

func jobCount(n int) locale.Text { return locale.New("cmd_reply:jobs", "count", n) }

func tableCount(n int) locale.Text { return locale.New("cmd_reply:tables", "count", n) }

// someNames lists the first few names, and counts the others.
func someNames(names []string) locale.Text {
	const listed = 8
	if len(names) <= listed {
		return locale.Names(names...)
	}
	return locale.New("cmd_reply:names_and_more", "names", locale.Names(names[:listed]...), "count", len(names)-listed)
}

func minute(t time.Time) string { return render.Moment(t.Truncate(time.Minute)) }

var openIcons = map[jobs.State]string{jobs.Waiting: "⏳", jobs.Running: "▶️"}

// runLine describes a run in one line that starts with a label. The run must have been filtered by the reader's rights.
func runLine(run jobs.Run, label locale.Text, l locale.Language) locale.Text {
	state := render.Status(run)
	if run.Attempt > 1 {
		state = locale.New("cmd_status:state_of_attempt", "state", state, "attempt", run.Attempt)
	}
	line := locale.New("cmd_status:run_line", "icon", cmp.Or(render.ToneOf(run).Icon(), openIcons[run.State]), "label", label, "state", state)
	if reason := render.Lines(run.Reason.In(l)); len(reason) > 0 && run.State != jobs.Passed {
		return locale.Join(locale.Dot, line, locale.Verbatim(chat.Clip(reason[0], 120)))
	}
	return line
}
