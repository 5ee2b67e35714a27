package command

import (
	"slices"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command/reply"
	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
)

var whyCommand = &spec{
	Command: syntax.Command{Name: "why", Aliases: []string{"原因", "为什么"}, Usage: "JOB", MaxArgs: 1, Flags: flags{dateFlag, bizDateFlag}},
	help:    "cmd_help:why",
	who:     viewers,
	read:    why,
}

func why(q *query) error {
	name, err := q.find.jobToRead()
	if err != nil {
		return err
	}
	run, found, err := q.find.latestRun(name)
	if err != nil {
		return err
	}
	t := q.view.Flow.TargetOf(run)
	if !found || t.Job == nil {
		return jobStatus(q, name)
	}
	r := q.reply
	r.Title = render.RunTitle(name, run.Slot).In(r.Language)
	if cause := q.view.Runs.StaleCause(run); cause != nil {
		explainStale(q, *cause)
	} else if chain := q.view.Flow.Why(t); chain.Up != nil {
		explainWait(q, chain)
	} else {
		return jobStatus(q, name) // no other run keeps it waiting
	}
	// These buttons act on another job than the one that the person asked about.
	for i, b := range r.Buttons {
		r.Buttons[i].Preview = b.Target.Name != name
	}
	return nil
}

// explainStale shows the upstream run that makes a run stale.
func explainStale(q *query, cause flow.Target) {
	r := q.reply
	r.Tone = chat.Warn
	r.AddLead("cmd_status:why_stale")
	r.Lead = append(r.Lead, describeBlocker(q.view, cause, r.Language).In(r.Language))
	if q.view.Sees(cause.Job) {
		r.Offer(render.Buttons(cause.Job, *cause.Run)...)
	}
}

// explainWait shows the root of a chain of waiting runs, and then the runs in between.
func explainWait(q *query, chain *flow.Chain) {
	r := q.reply
	root := chain.Root()
	r.AddLead("cmd_status:why_waiting")
	r.Lead = append(r.Lead, describeBlocker(q.view, root, r.Language).In(r.Language))
	if q.view.Sees(root.Job) {
		offerToUnblock(q, root)
	}

	var between []flow.Target
	others := chain.Others
	for link := chain.Up; link.Up != nil; link = link.Up {
		between = append(between, link.Target)
		others += link.Others
	}
	slices.Reverse(between)
	if len(between) > 0 {
		r.AddLead("cmd_status:why_between")
	}
	for _, t := range between[:min(len(between), reply.PageSize)] {
		r.Items = append(r.Items, "↳ "+titleIfVisible(q.view, t).In(r.Language))
	}
	r.Omitted = len(between) - len(r.Items)
	if others > 0 {
		r.AddFoot("cmd_status:why_others", "count", others)
	}
}

func offerToUnblock(q *query, root flow.Target) {
	r := q.reply
	if root.Run != nil {
		r.Tone = render.ToneOf(*root.Run)
	}
	if root.Run != nil || root.Time.Before(jobs.DayStart(q.view.Now, 1)) {
		r.Offer(render.BlockerButtons(root.Job, root.Time, root.Run)...)
	}
	if root.Run == nil && q.view.Flow.Mark(root.Job.Name).InOpenGap(root.Time) {
		r.Offer(chat.NewButton(chat.Approve, chat.OnJob.Named(root.Job.Name), chat.AllMissed).Labelled(locale.New("cmd_status:approve_missed")))
	}
	if root.Job.Removed {
		r.Lead = append(r.Lead, render.RemovedBlocker(root.Job.Name).In(r.Language))
	}
}

func titleIfVisible(v *view.View, t flow.Target) locale.Text {
	if !v.Sees(t.Job) {
		return locale.New("cmd_status:hidden_job")
	}
	return render.RunTitle(t.Job.Name, t.Time)
}

func describeBlocker(v *view.View, t flow.Target, l locale.Language) locale.Text {
	title := titleIfVisible(v, t)
	switch {
	case !v.Sees(t.Job):
		return title
	case t.Run != nil:
		return runLine(v.Runs.Filtered(*t.Run), title, l)
	case flow.Coming(v.Flow.Mark(t.Job.Name), t.Time):
		return locale.New("cmd_status:slot_not_due", "run", title)
	case v.Flow.Mark(t.Job.Name).InOpenGap(t.Time):
		return locale.New("cmd_status:slot_missed", "run", title)
	default:
		return locale.New("cmd_status:slot_without_run", "run", title)
	}
}
