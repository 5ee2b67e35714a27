package command

import (
	"slices"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
)

var whyCommand = &spec{
	Command: syntax.New("why JOB", 1, "原因 为什么", dateFlag, bizDateFlag),
	help:    "cmd_help:why",
	who:     viewers,
	read:    why,
}

func why(q *query) error {
	name, err := q.jobName(partOfName)
	if err != nil {
		return err
	}
	run, err := q.attemptToShow(name)
	t := q.view.Flow.TargetOf(run)
	if err != nil || t.Job == nil {
		return jobStatus(q, name)
	}
	r := q.reply
	r.setRunTitle(name, run.Slot)
	if cause := q.view.Runs.StaleCause(run); cause != nil {
		r.addLead("cmd_status:why_stale")
		explainBlocker(q, *cause)
		r.Tone = chat.Warn
	} else if chain := q.view.Flow.Why(t); chain.Up != nil {
		r.addLead("cmd_status:why_waiting")
		explainBlocker(q, chain.Root())
		listRunsBetween(q, chain)
	} else {
		return jobStatus(q, name) // no other run keeps it waiting
	}
	// These buttons act on another job than the one that the person asked about.
	for i, b := range r.Buttons {
		r.Buttons[i].Preview = b.Target.Name != name
	}
	return nil
}

// explainBlocker describes the upstream slot that keeps a run waiting or makes it stale, and offers buttons for it.
func explainBlocker(q *query, t flow.Target) {
	r := q.reply
	title := titleIfVisible(q.view, t)
	switch state := q.view.Flow.JobState(t.Job.Name); {
	case !q.view.Sees(t.Job):
		r.addLeadText(title)
		return
	case t.Run != nil:
		r.Tone = render.ToneOf(*t.Run)
		r.addLeadText(r.runLine(q.view.Runs.Filtered(*t.Run), title))
	case flow.Coming(state, t.Time):
		r.addLead("cmd_status:slot_not_due", "run", title)
	case state.InOpenGap(t.Time):
		r.addLead("cmd_status:slot_missed", "run", title)
		r.addButtons(chat.NewButton(chat.Approve, chat.OnJob.Named(t.Job.Name), chat.AllMissed).Labelled(locale.New("cmd_status:approve_missed")))
	default:
		r.addLead("cmd_status:slot_without_run", "run", title)
	}
	if t.Run != nil || t.Time.Before(jobs.DayStart(q.view.Now, 1)) {
		r.Buttons = append(render.BlockerButtons(t.Job, t.Time, t.Run), r.Buttons...)
	}
	if t.Job.Removed {
		r.addLeadText(render.RemovedBlocker(t.Job.Name))
	}
}

// listRunsBetween lists the runs that wait between the root of a chain and its end.
func listRunsBetween(q *query, chain *flow.Chain) {
	r := q.reply
	var between []flow.Target
	others := chain.Others
	for link := chain.Up; link.Up != nil; link = link.Up {
		between = append(between, link.Target)
		others += link.Others
	}
	slices.Reverse(between)
	if len(between) > 0 {
		r.addLead("cmd_status:why_between")
	}
	for _, t := range first(between, pageSize) {
		r.addItem(locale.New("cmd_status:run_between", "run", titleIfVisible(q.view, t)))
	}
	r.Omitted = len(between) - len(r.Items)
	if others > 0 {
		r.addFoot("cmd_status:why_others", "count", others)
	}
}

func titleIfVisible(v *view.View, t flow.Target) locale.Text {
	if !v.Sees(t.Job) {
		return locale.New("cmd_status:hidden_job")
	}
	return runTitle(t)
}
