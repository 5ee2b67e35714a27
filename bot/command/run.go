package command

import (
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

var runCommand = &spec{
	name: "run", aliases: []string{"运行", "执行"}, usage: "JOB", args: 1, who: owners, stored: true,
	flags: []*flag{dateFlag, bizDateFlag, attemptFlag},
	help:  locale.Pair("start today's slot now; on a finished slot, rerun it", "立即运行今天的调度；已结束的则重跑"),
	run:   run,
}

func run(c *call) error {
	job, err := c.jobToActOn()
	if err != nil {
		return err
	}
	slot, err := c.slotToRun(job)
	if err != nil {
		return err
	}
	t := c.Flow.Target(slot)
	if earlier, found := c.runAlreadyAskedFor(t); found {
		t = c.Flow.TargetOf(earlier)
	}
	if err := c.requireFresh(t); err != nil {
		return err
	}
	if t.Run != nil && t.Run.State.Done() && c.isDoubleTap(*t.Run) {
		return c.refuseDoubleTap(t)
	}
	started, err := c.state.Start(t.Slot, c.decision())
	if err != nil {
		return err
	}
	if t.Run != nil && !t.Run.State.Done() {
		c.changed("%s is already under way; its result will be posted.", "%s 已在进行中，结果会发出。", title(job.Name, started.Slot))
	} else {
		c.changed("%s started %s, attempt %d.", "%s 已启动 %s，第 %d 次尝试。", c.who(), title(job.Name, started.Slot), started.Attempt)
	}
	c.followUp(job, started)
	return nil
}

// doubleTap is how soon after a person's `run` the same command from them is taken for a slip.
const doubleTap = 10 * time.Second

// runAlreadyAskedFor returns the run that answers for the present moment, for a job with no
// schedule. Each second would be a new slot of such a job, so nothing else keeps a command
// that was sent twice from starting it twice.
func (c *call) runAlreadyAskedFor(t flow.Target) (jobs.Run, bool) {
	d, _ := c.date() // slotToRun has reported a bad one
	today := jobs.DayStart(c.Now, 0)
	if t.Job.Schedule != nil || d != nil && d.Exact || t.Time.Before(today) || t.Time.After(c.Now) {
		return jobs.Run{}, false
	}
	from := today
	if d == nil {
		from = today.Add(-doubleTap) // midnight may fall between the two taps
	}
	run, found := c.Flow.Last(t.Job.Name, from, t.Time.Add(time.Second))
	underWay := !run.State.Done() && !run.Slot.Before(today)
	return run, found && (underWay || c.isDoubleTap(run))
}

// isDoubleTap reports whether the sender asked for this attempt a moment ago. A program means
// each of its calls, and so does a button that names the attempt to replace.
func (c *call) isDoubleTap(run jobs.Run) bool {
	if c.req.Origin.Platform == chat.API || c.has(attemptFlag) || run.Asked == nil {
		return false
	}
	return run.Asked.By == c.who() && c.Now.Sub(run.Asked.At).Abs() < doubleTap
}

func (c *call) refuseDoubleTap(t flow.Target) error {
	if t.Job.Rerun.Allows(*t.Run) {
		c.offer(chat.NewButton(chat.Run, render.AttemptTarget(t.Job, *t.Run)).Labelled(locale.Pair("Run it again", "再运行一次")))
	}
	return conflict("You started this job a moment ago, so it was not started again. Its result: %s.",
		"你刚刚已启动过该任务，因此没有再次启动。运行结果：%s。", standing(*t.Run))
}

func (c *call) slotToRun(job *jobs.Job) (graph.Slot, error) {
	d, err := c.date()
	if err != nil {
		return graph.Slot{}, err
	}
	if d == nil && job.Schedule != nil && !job.Daily() {
		return graph.Slot{Job: job, Time: job.Schedule.Latest(c.Now)}, nil
	} else if d == nil {
		d = &schedule.Date{Time: jobs.DayStart(c.Now, 0)}
	}
	if job.Daily() {
		d = &schedule.Date{Time: jobs.DayStart(d.Time, 0)}
	}
	at, scheduled := d.Slot(job.Schedule, c.Now)
	// A run can stand off the schedule: that has changed, or a failure started the job.
	if slot := (graph.Slot{Job: job, Time: at}); scheduled || c.Flow.Target(slot).Run != nil {
		return slot, nil
	}
	if before := job.Schedule.Latest(at.Add(-time.Second)); !before.IsZero() && before.Before(c.Now) {
		c.offer(chat.NewButton(chat.Run, render.SlotTarget(job, before)).Labelled(locale.Pair("Run the one before", "运行上一次调度")))
		return graph.Slot{}, conflict("%s has no slot for %s. The one before is %s.", "%s 在 %s 没有调度，上一次是 %s。",
			job.Name, schedule.FormatSlot(at, !d.Exact), render.Moment(before))
	}
	return graph.Slot{}, conflict("%s has no slot for %s.", "%s 在 %s 没有调度。", job.Name, schedule.FormatSlot(at, !d.Exact))
}

// followUp says what a new attempt waits for, if that is more than a free worker.
func (c *call) followUp(job *jobs.Job, run jobs.Run) {
	m := &c.reply.Message
	m.Title, c.reply.Runs = "", []jobs.Ref{run.Ref()}
	if run.State != jobs.Waiting || run.Wait == jobs.ForTurn {
		return
	}
	m.Lead = append(m.Lead, render.Capital(c.Filtered(run).Reason.In(c.language)))
	switch run.Wait {
	case jobs.ForUpstream:
		c.offer(chat.NewButton(chat.Why, render.SlotTarget(job, run.Slot)))
	case jobs.ForResume:
		m.Buttons = render.Buttons(job, run)
	}
}
