package command

import (
	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
)

// planReruns works out which runs the command would start, beginning at the roots. It refuses if there are none.
// If create is set, slots that have no run get one, as in a backfill.
func planReruns(a *action, roots []flow.Target, create bool) (flow.BulkPlan, error) {
	plan, err := a.view.Flow.PlanBulk(roots, flow.BulkOptions{
		Downstream:     a.line.Has(downstreamFlag),
		Create:         create,
		Missed:         a.line.Has(missedFlag),
		IgnoreUpstream: a.line.Has(ignoreUpstreamFlag),
		Now:            a.view.Now,
		May:            func(job *jobs.Job) bool { return a.rights.may(job) },
	})
	if err != nil || len(plan.ToRun) > 0 {
		return plan, err
	}
	for _, stale := range plan.Stale {
		switch {
		case !a.view.Sees(stale.Job):
		case stale.Cause == flow.ByRights:
			return plan, a.rights.refuse(stale.Job)
		case stale.Cause == flow.ByPolicy:
			a.audit.about(stale.Job)
			return plan, flow.MayRerun(stale.Target)
		}
	}
	return plan, conflict("cmd_action:all_running")
}

// previewPlan lists the runs of a plan, and the upstream runs that it would wait for and that do not exist.
func previewPlan(a *action, plan flow.BulkPlan, missing []flow.Target) error {
	var rows []flow.Target
	var notes []locale.Text
	hidden := 0
	add := func(note locale.Text, targets ...flow.Target) {
		for _, t := range targets {
			if a.view.Sees(t.Job) {
				rows = append(rows, t)
				notes = append(notes, note)
			} else {
				hidden++
			}
		}
	}
	// The runs that the plan will not fix come first, so that a long list does not hide them.
	add(locale.New("cmd_action:row_missing"), missing...)
	for _, stale := range plan.Stale {
		add(whySkipped(stale), stale.Target)
	}
	for _, t := range plan.ToRun {
		add(onlyIf(t.Run != nil && isOpen(t), "cmd_action:row_restarted"), t)
	}
	add(locale.New("cmd_action:row_pending"), plan.Pending...)

	noteStale(a.reply, plan)
	if hidden > 0 {
		a.reply.addFoot("cmd_action:rows_hidden", "count", hidden)
	}
	return a.reply.listPage(len(rows), func(i int) locale.Text { return labelled(runTitle(rows[i]), notes[i]) })
}

func whySkipped(stale flow.Stale) locale.Text {
	switch stale.Cause {
	case flow.ByPolicy:
		return locale.New("cmd_action:row_skipped_by_policy", "policy", stale.Job.Rerun)
	case flow.ByRights:
		return locale.New("cmd_action:row_skipped_by_rights", "project", stale.Job.Project)
	default:
		return locale.New("cmd_action:row_skipped_by_upstream")
	}
}

func noteStale(r *answer, plan flow.BulkPlan) {
	if len(plan.Stale) > 0 {
		r.Tone = chat.Warn
		r.addLead("cmd_action:left_stale", "count", len(plan.Stale))
	}
}
