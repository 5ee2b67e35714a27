package command

import (
	"cmp"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
)

func jobCount(n int) locale.Text { return locale.New("cmd_reply:jobs", "count", n) }

func tableCount(n int) locale.Text { return locale.New("cmd_reply:tables", "count", n) }

func runTitle(t flow.Target) locale.Text { return render.RunTitle(t.Job.Name, t.Time) }

func minute(t time.Time) string { return render.Moment(t.Truncate(time.Minute)) }

// labelled returns "label: value", or just the label if the value is empty. Each is a string or a locale.Text.
func labelled(label, value any) locale.Text {
	return locale.New("cmd_reply:labelled", "label", label, "value", value)
}

// onlyIf returns a catalog entry, or an empty text if the condition is false. locale.Join leaves out empty texts.
func onlyIf(condition bool, code locale.Code, args ...any) locale.Text {
	if !condition {
		return locale.Text{}
	}
	return locale.New(code, args...)
}

// countOfState returns one part of a line like "3 passed | 1 failed", or an empty text for a count of zero.
func countOfState(count int, state any) locale.Text {
	return onlyIf(count > 0, "cmd_status:count_of_state", "count", count, "state", state)
}

// bar is the separator of such a line.
const bar locale.Code = "cmd_reply:bar"

// first returns at most n items from the start of a list.
func first[T any](items []T, n int) []T { return items[:min(len(items), n)] }

var openIcons = map[jobs.State]string{jobs.Waiting: "⏳", jobs.Running: "▶️"}

// runLine describes a run in one line that starts with a label, which is a string or a
// locale.Text. The run must have been filtered by the reader's rights.
func (r *answer) runLine(run jobs.Run, label any) locale.Text {
	state := render.Status(run)
	if run.Attempt > 1 {
		state = locale.New("cmd_status:state_of_attempt", "state", state, "attempt", run.Attempt)
	}
	var reason string
	if lines := render.Lines(run.Reason.In(r.Language)); len(lines) > 0 && run.State != jobs.Passed {
		reason = chat.Clip(lines[0], 120)
	}
	return locale.New("cmd_status:run_line", "icon", cmp.Or(render.ToneOf(run).Icon(), openIcons[run.State]), "label", label, "state", state, "reason", reason)
}
