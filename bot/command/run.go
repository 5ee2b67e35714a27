package command

import (
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command/reply"
	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

var runCommand = &spec{
	Command: syntax.Command{
		Name: "run", Aliases: []string{"运行", "执行", "立即运行"}, Usage: "JOB", MaxArgs: 1,
		Phrases: map[string]string{"run it": "", "run now": ""},
		Flags:   flags{dateFlag, bizDateFlag, attemptFlag, previewFlag, confirmFlag},
	},
	help: "cmd_help:run",
	who:  owners,
	act:  run,
}

func run(a *action) error {
	job, err := a.find.jobToActOn()
	if err != nil {
		return err
	}
	date, err := a.find.date()
	if err != nil {
		return err
	}
	slot, err := slotToRun(a.query, job, date)
	if err != nil {
		return err
	}
	t := a.view.Flow.Target(slot)
	if earlier, found := runJustRequested(a.query, t, date); found {
		t = a.view.Flow.TargetOf(earlier)
	}
	if err := a.find.requireCurrentAttempt(t); err != nil {
		return err
	}
	finished := t.Run != nil && t.Run.State.Done()
	if finished && isDoubleTap(a.query, *t.Run) {
		if job.Rerun.Allows(*t.Run) {
			a.reply.Offer(chat.NewButton(chat.Rerun, render.AttemptTarget(job, *t.Run)))
		}
		return reply.Conflict("cmd_action:double_tap", "state", render.Status(*t.Run))
	}
	return a.changeRun(runChange{
		target:   t,
		possible: !finished || job.Rerun.Allows(*t.Run),
		question: locale.New("cmd_action:run_question", "run", render.RunTitle(job.Name, t.Time)),
		effects:  func() { a.reply.AddLead("cmd_action:run_effect", "job", job.Name) },
		apply:    func() error { return start(a, t) },
	})
}

func start(a *action, t flow.Target) error {
	started, err := a.state.Start(t.Slot, a.decision())
	if err != nil {
		return err
	}
	title := render.RunTitle(t.Job.Name, started.Slot)
	if t.Run != nil && !t.Run.State.Done() {
		a.done("cmd_action:run_joined", "run", title)
	} else {
		a.done("cmd_action:run_done", "who", a.sender(), "run", title, "attempt", started.Attempt)
	}
	describeAttempt(a.query, t.Job, started)
	return nil
}

// doubleTap is the time within which a person's second `run` of a job is taken to be a mistake.
const doubleTap = 10 * time.Second

// runJustRequested returns the run that a second `run` of a job with no schedule refers to. For such a
// job every second is a new slot, so a command that was sent twice would otherwise start it twice.
func runJustRequested(q *query, t flow.Target, date *schedule.Date) (jobs.Run, bool) {
	today := jobs.DayStart(q.view.Now, 0)
	if t.Job.Schedule != nil || date != nil && date.Exact || t.Time.Before(today) || t.Time.After(q.view.Now) {
		return jobs.Run{}, false
	}
	from := today
	if date == nil {
		from = today.Add(-doubleTap) // midnight may fall between the two commands
	}
	run, found := q.view.Flow.Last(t.Job.Name, from, t.Time.Add(time.Second))
	underWay := !run.State.Done() && !run.Slot.Before(today)
	return run, found && (underWay || isDoubleTap(q, run))
}

// isDoubleTap reports whether the sender asked for this attempt a moment ago. A call
// of the API is never a mistake, and neither is a button that names the attempt to replace.
func isDoubleTap(q *query, run jobs.Run) bool {
	if q.req.Origin.Platform == chat.API || q.line.Has(attemptFlag) || run.Asked == nil {
		return false
	}
	return run.Asked.By == q.sender() && q.view.Now.Sub(run.Asked.At).Abs() < doubleTap
}

// slotToRun returns the job's slot for a date, which is nil for the present.
func slotToRun(q *query, job *jobs.Job, date *schedule.Date) (graph.Slot, error) {
	now := q.view.Now
	switch {
	case date == nil && job.Schedule != nil && !job.Daily():
		return graph.Slot{Job: job, Time: job.Schedule.Latest(now)}, nil
	case date == nil:
		date = &schedule.Date{Time: jobs.DayStart(now, 0)}
	case job.Daily():
		date = &schedule.Date{Time: jobs.DayStart(date.Time, 0)}
	}
	at, scheduled := date.Slot(job.Schedule, now)
	// A run can exist outside the schedule, if the schedule has changed or another job's failure started it.
	if slot := (graph.Slot{Job: job, Time: at}); scheduled || q.view.Flow.Target(slot).Run != nil {
		return slot, nil
	}
	asked := schedule.FormatSlot(at, !date.Exact)
	if before := job.Schedule.Latest(at.Add(-time.Second)); !before.IsZero() && before.Before(now) {
		q.reply.Offer(chat.NewButton(chat.Run, render.SlotTarget(job, before)))
		return graph.Slot{}, reply.Conflict("cmd_action:no_slot_but_earlier", "job", job.Name, "date", asked, "earlier", render.Moment(before))
	}
	return graph.Slot{}, reply.Conflict("cmd_action:no_slot", "job", job.Name, "date", asked)
}

// describeAttempt adds a new attempt to the reply. If it waits for more than a free worker, the reply says for what.
func describeAttempt(q *query, job *jobs.Job, run jobs.Run) {
	r := q.reply
	r.Runs = []jobs.Ref{run.Ref()}
	if run.State != jobs.Waiting || run.Wait == jobs.ForTurn {
		return
	}
	r.Lead = append(r.Lead, render.Capital(q.view.Runs.Filtered(run).Reason.In(r.Language)))
	switch run.Wait {
	case jobs.ForUpstream:
		r.Offer(chat.NewButton(chat.Why, render.SlotTarget(job, run.Slot)))
	case jobs.ForResume:
		r.Offer(render.Buttons(job, run)...)
	}
}
