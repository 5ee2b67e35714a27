package render

import (
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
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

// SlotText writes a slot for --date. A daily job's slot is written as its day, unless it is
// from an earlier schedule, which may have given that day several.
func SlotText(job *jobs.Job, slot time.Time) string {
	return schedule.FormatSlot(slot, job.Daily() && job.Schedule.Latest(slot).Equal(slot))
}

// Buttons returns what a person can do about a run now. The job is nil once it has been
// removed from the config, and then its runs can only be approved or rejected.
func Buttons(job *jobs.Job, run jobs.Run) []chat.Button {
	if job == nil {
		job = jobs.RemovedJob(run.Job, run.Project)
	}
	var buttons []chat.Button
	add := func(verb chat.Verb, options ...chat.Option) {
		buttons = append(buttons, chat.NewButton(verb, AttemptTarget(job, run), options...))
	}
	switch {
	case job.Removed && run.State.Done():
		if !run.Released() {
			add(chat.Approve)
		}
		if run.Unresolved() {
			add(chat.Reject)
		}
	case run.State.Done():
		if job.Rerun.Allows(run) && ToneOf(run) != chat.Good {
			add(chat.Rerun)
		}
		if run.Unresolved() {
			add(chat.Approve)
		}
	case run.Wait == jobs.ForApproval:
		// Without the option, a late tap would decide about the run's result.
		add(chat.Approve, chat.ToStart)
		add(chat.Reject, chat.ToStart)
	case run.Wait == jobs.ForResume:
		buttons = append(buttons, chat.NewButton(chat.Resume, chat.OnJob.Named(job.Name)))
	case run.Wait == jobs.ForSignal && job.Kind.Traits().Signal:
		add(chat.Approve)
		add(chat.Cancel)
	default:
		add(chat.Cancel)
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
	return chat.NewButton(chat.Rerun, chat.OnSource.Named(source), chat.Yes)
}

// RerunListedButton reruns the failed attempts that a merged message lists, at once or after
// a preview. If the message has no name, the button previews a rerun of every failed run.
func RerunListedButton(name string, preview bool) chat.Button {
	switch {
	case name == "":
		return chat.NewButton(chat.Rerun, chat.Target{}, chat.AllFailed)
	case preview:
		return chat.NewButton(chat.Rerun, chat.OnMessage.Named(name))
	default:
		return chat.NewButton(chat.Rerun, chat.OnMessage.Named(name), chat.Yes)
	}
}

// ExpectedButton adds a table's current anomalies to its baseline. With sameCause, it does
// the same for the other tables that have the same root cause.
func ExpectedButton(table string, incident int, sameCause bool) chat.Button {
	b := chat.NewButton(chat.Expected, chat.Target{Kind: chat.OnTable, Name: table, Incident: incident})
	if sameCause {
		b.Options = []chat.Option{chat.SameCause}
	}
	return b
}

var statusButton = chat.NewButton(chat.Status, chat.Target{})
