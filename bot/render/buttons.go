package render

import (
	"fmt"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

// Typed is the command for one attempt of a run. It is refused once that attempt is stale.
func Typed(command string, job *jobs.Job, run jobs.Run) string {
	return fmt.Sprintf("%s --attempt %d", TypedSlot(command, job, run.Slot), run.Attempt)
}

// TypedSlot is the command for one slot of a job.
func TypedSlot(command string, job *jobs.Job, slot time.Time) string {
	return fmt.Sprintf("%s %s --date %s", command, job.Name, SlotText(job, slot))
}

// SlotText writes a slot for --date. A daily job's slot is written as its day, unless it is
// from an earlier schedule, which may have given that day several.
func SlotText(job *jobs.Job, slot time.Time) string {
	return schedule.FormatSlot(slot, job.Daily() && job.Schedule.Latest(slot).Equal(slot))
}

// Buttons are what a person can do about a run as it stands. The job is nil once it
// has left the config, and then its runs can only be decided about.
func Buttons(job *jobs.Job, run jobs.Run, l locale.Language) []chat.Button {
	if job == nil {
		job = jobs.RemovedJob(run.Job, run.Project)
	}
	button := func(command, en, zh string) chat.Button {
		return chat.Button{Label: l.Sprintf(en, zh), Command: Typed(command, job, run), Primary: command == "rerun", Danger: command == "cancel"}
	}
	var buttons []chat.Button
	switch {
	case job.Removed && run.State.Done():
		if !run.Released() {
			buttons = append(buttons, button("approve", "Approve", "放行"))
		}
		if run.Unresolved() {
			buttons = append(buttons, button("reject", "Reject", "驳回"))
		}
	case run.State.Done():
		if job.Rerun.Allows(run) && ToneOf(run) != chat.Good {
			buttons = append(buttons, button("rerun", "Rerun", "重跑"))
		}
		if run.Unresolved() {
			buttons = append(buttons, button("approve", "Approve", "放行"))
		}
	case run.Wait == jobs.ForApproval:
		buttons = append(buttons, button("approve", "Approve", "批准"), button("reject", "Reject", "驳回"))
		for i := range buttons {
			buttons[i].Command += " --start" // or a late tap would decide about the verdict
		}
	case run.Wait == jobs.ForResume:
		buttons = append(buttons, chat.Button{Label: l.Sprintf("Resume", "恢复"), Command: "resume " + job.Name, Primary: true})
	case run.Wait == jobs.ForSignal && job.Kind.Traits().Signal:
		buttons = append(buttons, button("approve", "Approve", "放行"), button("cancel", "Cancel", "取消"))
	default:
		buttons = append(buttons, button("cancel", "Cancel", "取消"))
	}
	return buttons
}

// BlockerButtons are what a person can do about the root of a wait. run is nil when
// that slot has no run.
func BlockerButtons(job *jobs.Job, slot time.Time, run *jobs.Run, l locale.Language) []chat.Button {
	switch {
	case job == nil, job.Removed && run == nil:
		return nil
	case run == nil:
		return []chat.Button{{Label: l.Sprintf("Run it", "运行"), Command: TypedSlot("run", job, slot) + " --attempt 0", Primary: true}}
	default:
		return Buttons(job, *run, l)
	}
}
