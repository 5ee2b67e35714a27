package command

import (
	"fmt"
	"slices"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

// latest returns a job's latest run within the command's date, or the attempt of it
// that --attempt names.
func (c *call) latest(name string) (jobs.Run, bool, error) {
	from, to, err := c.span(c.Graph.Job(name))
	if err != nil {
		return jobs.Run{}, false, err
	}
	attempt, err := c.number(attemptFlag, 1, 0)
	run, found := c.Flow.Last(name, from, to)
	if !found || err != nil {
		return run, false, err
	}
	if attempt > run.Attempt {
		return run, false, notFound("That run has no attempt %d; its latest is %d.", "该运行没有第 %d 次尝试，最新为第 %d 次。", attempt, run.Attempt)
	}
	run, found = c.Run(jobs.Ref{ID: run.ID, Attempt: attempt})
	c.shown = run.Ref()
	return run, found, nil
}

func (c *call) noRun(name string) error {
	if d, _ := c.date(); d != nil {
		return notFound("%s has no run for %s.", "%s 在 %s 没有运行记录。", name, schedule.FormatSlot(d.Time, !d.Exact))
	}
	return notFound("%[1]s has not run yet. `run %[1]s` starts it.", "%[1]s 还没有运行过；可用 run %[1]s 启动。", name)
}

// runToActOn returns the one run of a job that needs the command, or else its latest,
// about which the command will then have something to say. It asks when several do.
func (c *call) runToActOn(job *jobs.Job, states []jobs.State, needs func(flow.Target) bool) (flow.Target, error) {
	from, to, err := c.span(job)
	if err != nil {
		return flow.Target{}, err
	}
	briefs, err := c.Briefs(jobs.Query{Job: job.Name, From: from, To: to, States: states, Undecided: true}, view.MaxListed, func(job *jobs.Job) bool { return c.Sees(job) })
	if err != nil {
		return flow.Target{}, err
	}
	var needing []jobs.Run
	for _, b := range briefs {
		if run, ok := c.Flow.Run(b.Ref.ID); ok && needs(c.Flow.Subject(run)) {
			needing = append(needing, run)
		}
	}
	if len(needing) > 1 {
		return flow.Target{}, c.askWhich(job, needing)
	}
	run, found := c.Flow.Last(job.Name, from, to)
	if len(needing) == 1 {
		run = needing[0]
	} else if !found {
		return flow.Target{}, c.noRun(job.Name)
	}
	t := c.Flow.Subject(run)
	if t.Job.Project != job.Project { // a removed job's run is judged by the project that the run had
		if err := c.requireWithoutNaming(c.spec, t.Job); err != nil {
			return t, err
		}
	}
	return t, c.requireFresh(t)
}

func (c *call) askWhich(job *jobs.Job, runs []jobs.Run) error {
	const offered = 5
	m := &c.reply.Message
	for _, run := range runs[:min(len(runs), offered)] {
		// A daily job has several runs on a day on which it was more frequent.
		sharesDay := slices.ContainsFunc(runs, func(other jobs.Run) bool {
			return other.ID != run.ID && jobs.DayStart(other.Slot, 0).Equal(jobs.DayStart(run.Slot, 0))
		})
		slot := schedule.FormatSlot(run.Slot, job.Daily() && !sharesDay)
		command := fmt.Sprintf("%s --date %s --attempt %d", c.kept(dateFlag, bizDateFlag, attemptFlag, startFlag), slot, run.Attempt)
		if run.Wait == jobs.ForApproval && c.takes(startFlag) {
			command += " --" + startFlag.name
		}
		m.Items = append(m.Items, render.When(run.Slot, c.language)+render.Colon(c.language)+render.RunStatus(run, c.language))
		m.Buttons = append(m.Buttons, chat.Button{Typed: command, Caption: locale.Verbatim(slot)})
	}
	m.Omitted = len(runs) - len(m.Items)
	return conflict("%d runs of %s need that. Which one? Add --date, or tap it.", "%[2]s 有 %[1]d 个运行待处理，请用 --date 指明或点击按钮。", len(runs), job.Name)
}

// requireFresh refuses a button, or its typed form, that was made for another attempt.
func (c *call) requireFresh(t flow.Target) error {
	attempt, err := c.number(attemptFlag, 0, -1)
	switch {
	case t.Run != nil:
		c.reply.Message.Title = render.Title(t.Job.Name, t.Time, c.language)
	case attempt > 0:
		return c.noRun(t.Job.Name)
	}
	if err != nil || t.Run == nil || attempt < 0 || attempt == t.Run.Attempt {
		return err
	}
	run, by := *t.Run, locale.Text{}
	if attempt > run.Attempt {
		return conflict("That run has no attempt %d; its latest is %d.", "该运行没有第 %d 次尝试，最新为第 %d 次。", attempt, run.Attempt)
	}
	if run.Asked != nil {
		by = locale.Textf(" by %s", "由 %s ", run.Asked.By)
	}
	if run.State.Done() {
		c.reply.Message.Buttons = render.Buttons(t.Job, run)
	}
	return conflict("That button is stale, and changed nothing: attempt %[1]d was already started%[2]s. Now: %[3]s.",
		"该按钮已过期，未做任何更改：第 %[1]d 次尝试已%[2]s发起，当前状态：%[3]s。", run.Attempt, by, standing(run))
}

// standing words a run's state in both languages.
func standing(run jobs.Run) locale.Text {
	return locale.Pair(render.RunStatus(run, locale.English), render.RunStatus(run, locale.Chinese))
}

// title names a run in both languages.
func title(job string, slot time.Time) locale.Text {
	return locale.Pair(render.Title(job, slot, locale.English), render.Title(job, slot, locale.Chinese))
}
