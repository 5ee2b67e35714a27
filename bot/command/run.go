package command

import (
	"cmp"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

var runCommand = &spec{
	Command: syntax.New("run JOB", 1, "运行 执行 立即运行", dateFlag, bizDateFlag, attemptFlag, previewFlag, confirmFlag),
	help:    "cmd_help:run",
	who:     owners,
	act:     run,
}

func run(a *action) error {
	job, err := a.jobToActOn()
	if err != nil {
		return err
	}
	t, err := slotToRun(a, job)
	if err != nil {
		return err
	}
	if earlier, found := runJustRequested(a, t); found {
		t = a.view.Flow.TargetOf(earlier)
	}
	if err := a.requireCurrentAttempt(t); err != nil {
		return err
	}
	finished := t.Run != nil && !isOpen(t)
	possible := !finished || job.Rerun.Allows(*t.Run)
	if finished && isDoubleTap(a, *t.Run) {
		if possible {
			a.reply.offer(chat.Rerun, render.AttemptTarget(job, *t.Run))
		}
		return conflict("cmd_action:double_tap", "state", render.Status(*t.Run))
	}
	if possible && a.previewsRun(t) {
		a.reply.setTitle("cmd_action:run_question", "run", runTitle(t))
		a.reply.addLead("cmd_action:run_effect", "job", job.Name)
		return nil
	}

	started, err := a.state.Start(t.Slot, a.decision())
	if err != nil {
		return err
	}
	title := render.RunTitle(job.Name, started.Slot)
	if t.Run != nil && !finished {
		a.done("cmd_action:run_joined", "run", title)
	} else {
		a.done("cmd_action:run_done", "who", a.sender, "run", title, "attempt", started.Attempt)
	}
	describeAttempt(a, job, started)
	return nil
}

// doubleTap is the time within which a person's second `run` of a job is taken to be a mistake.
const doubleTap = 10 * time.Second

// runJustRequested returns the run that a second `run` of a job with no schedule refers to. For such a
// job every second is a new slot, so a command that was sent twice would otherwise start it twice.
func runJustRequested(a *action, t flow.Target) (jobs.Run, bool) {
	today := jobs.DayStart(a.view.Now, 0)
	if t.Job.Schedule != nil || a.date != nil && a.date.Exact || t.Time.Before(today) || t.Time.After(a.view.Now) {
		return jobs.Run{}, false
	}
	from := today
	if a.date == nil {
		from = today.Add(-doubleTap) // midnight may fall between the two commands
	}
	run, found := a.view.Flow.Last(t.Job.Name, from, t.Time.Add(time.Second))
	underWay := !run.State.Done() && !run.Slot.Before(today)
	return run, found && (underWay || isDoubleTap(a, run))
}

// isDoubleTap reports whether the sender asked for this attempt a moment ago. A call
// of the API is never a mistake, and neither is a button that names the attempt to replace.
func isDoubleTap(a *action, run jobs.Run) bool {
	deliberate := a.req.Origin.Platform == chat.API || a.line.Has(attemptFlag)
	return !deliberate && askedBy(run) == a.sender && a.view.Now.Sub(run.Asked.At).Abs() < doubleTap
}

// slotToRun returns the job's slot for the command's date, or for the present if it has none.
func slotToRun(a *action, job *jobs.Job) (flow.Target, error) {
	now := a.view.Now
	if a.date == nil && job.Schedule != nil && !job.Daily() {
		return a.view.Flow.Target(graph.Slot{Job: job, Time: job.Schedule.Latest(now)}), nil
	}
	date := cmp.Or(a.date, &schedule.Date{Time: now})
	if a.date == nil || job.Daily() {
		date = &schedule.Date{Time: jobs.DayStart(date.Time, 0)}
	}
	at, scheduled := date.Slot(job.Schedule, now)
	t := a.view.Flow.Target(graph.Slot{Job: job, Time: at})
	// A run can exist outside the schedule, if the schedule has changed or another job's failure started it.
	if scheduled || t.Run != nil {
		return t, nil
	}
	var earlier string
	if before := job.Schedule.Latest(at.Add(-time.Second)); !before.IsZero() && before.Before(now) {
		a.reply.offer(chat.Run, render.SlotTarget(job, before))
		earlier = render.Moment(before)
	}
	return t, conflict("cmd_action:no_slot", "job", job.Name, "date", dateText(date), "earlier", earlier)
}

// describeAttempt adds a new attempt to the answer. If it waits for more than a free worker, the answer says for what.
func describeAttempt(a *action, job *jobs.Job, run jobs.Run) {
	r := a.reply
	r.Runs = []jobs.Ref{run.Ref()}
	if run.State != jobs.Waiting || run.Wait == jobs.ForTurn {
		return
	}
	r.addSentence(a.view.Runs.Filtered(run).Reason)
	switch run.Wait {
	case jobs.ForUpstream:
		r.offer(chat.Why, render.SlotTarget(job, run.Slot))
	case jobs.ForResume:
		r.addButtons(render.Buttons(job, run)...)
	}
}
