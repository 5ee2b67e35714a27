package render

import (
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

// AttemptTarget names one attempt of a run. A command on it is refused once there is a later attempt.
func AttemptTarget(job *jobs.Job, run jobs.Run) chat.Target {
	return chat.Target{Kind: chat.OnAttempt, Name: job.Name, Slot: SlotText(job, run.Slot), Attempt: run.Attempt}
}

// SlotTarget names one slot of a job.
func SlotTarget(job *jobs.Job, slot time.Time) chat.Target {
	return chat.Target{Kind: chat.OnJob, Name: job.Name, Slot: SlotText(job, slot)}
}

// SlotText writes a slot for --date. A daily job's slot is written as its day, unless it is from an
// earlier schedule, which may have had several slots on that day.
func SlotText(job *jobs.Job, slot time.Time) string {
	return schedule.FormatSlot(slot, job.Daily() && job.Schedule.Latest(slot).Equal(slot))
}

// Buttons returns what a person can do about a run now. The job is nil once it has been
// removed from the config, and then its runs can only be approved or rejected.
func Buttons(job *jobs.Job, run jobs.Run) []chat.Button {
	if job == nil {
		job = jobs.RemovedJob(run.Job, run.Project)
	}
	target := AttemptTarget(job, run)
	approve := chat.NewButton(chat.Approve, target)
	isWait := job.Kind != nil && job.Kind.Traits().Signal
	if isWait {
		approve.Effect = locale.New("button:does_approve_wait", "name", job.Name)
	}
	var buttons []chat.Button
	switch {
	case job.Removed && run.State.Done():
		if !run.Released() {
			buttons = append(buttons, approve)
		}
		if run.Unresolved() {
			buttons = append(buttons, chat.NewButton(chat.Reject, target))
		}
		return buttons
	case run.State.Done():
		if job.Rerun.Allows(run) && ToneOf(run) != chat.Good {
			buttons = append(buttons, chat.NewButton(chat.Rerun, target))
		}
		if run.Unresolved() {
			buttons = append(buttons, approve)
		}
		return buttons
	case run.Wait == jobs.ForApproval:
		// Without ToStart, a late tap would decide about the run's result.
		return []chat.Button{
			chat.NewButton(chat.Approve, target, chat.ToStart).Described(locale.New("button:does_approve_start", "name", job.Name)),
			chat.NewButton(chat.Reject, target, chat.ToStart).Described(locale.New("button:does_reject_start", "name", job.Name)),
		}
	case run.Wait == jobs.ForResume:
		return []chat.Button{chat.NewButton(chat.Resume, chat.OnJob.Named(job.Name))}
	case run.Wait == jobs.ForSignal && isWait:
		return []chat.Button{approve, chat.NewButton(chat.Cancel, target)}
	default:
		return []chat.Button{chat.NewButton(chat.Cancel, target)}
	}
}

// Previewed returns buttons for a message about another job than theirs. A tap then shows what it
// would do, because the person may not have noticed which job it is for.
func Previewed(buttons []chat.Button) []chat.Button {
	for i := range buttons {
		buttons[i].Preview = true
	}
	return buttons
}

// BlockerButtons returns what a person can do about the upstream slot that others wait for.
// The run is nil when that slot has none.
func BlockerButtons(job *jobs.Job, slot time.Time, run *jobs.Run) []chat.Button {
	switch {
	case job == nil, job.Removed && run == nil:
		return nil
	case run == nil:
		return []chat.Button{chat.NewButton(chat.Run, AttemptTarget(job, jobs.Run{Slot: slot}))}
	default:
		return Buttons(job, *run)
	}
}

// OutageButton reruns every run that failed because a source could not be reached.
func OutageButton(source string) chat.Button {
	return chat.NewButton(chat.Rerun, chat.OnSource.Named(source), chat.Yes).Described(locale.New("button:does_rerun_source", "name", source))
}

// RerunListedButton reruns the failed attempts that a merged message lists, at once or after
// a preview. If the message has no name, the button previews a rerun of every failed run.
func RerunListedButton(name string, preview bool) chat.Button {
	if name == "" {
		return chat.NewButton(chat.Rerun, chat.Target{}, chat.AllFailed).Described(locale.New("button:does_rerun_failed"))
	}
	b := chat.NewButton(chat.Rerun, chat.OnMessage.Named(name)).Described(locale.New("button:does_rerun_listed"))
	if !preview {
		b.Options = []chat.Option{chat.Yes}
	}
	return b
}

// ExpectedButton adds a table's current anomalies to its baseline. With sameCause, it does
// the same for the other tables that have the same root cause.
func ExpectedButton(table string, incident int, sameCause bool) chat.Button {
	b := chat.NewButton(chat.Expected, chat.Target{Kind: chat.OnTable, Name: table, Incident: incident})
	if sameCause {
		b.Options = []chat.Option{chat.SameCause}
		b.Effect = locale.New("button:does_expected_all", "name", table)
	}
	return b
}

var statusButton = chat.NewButton(chat.Status, chat.Target{})
