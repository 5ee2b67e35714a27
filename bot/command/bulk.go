package command

import (
	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command/reply"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
)

// planReruns works out which runs the command would start, beginning at the roots. It refuses if there are none.
// If create is set, slots that have no run get one, as in a backfill.
func planReruns(q *query, roots []flow.Target, create bool) (flow.Sweep, error) {
	plan, err := q.view.Flow.Sweep(roots, flow.Reach{
		Downstream:     q.line.Has(downstreamFlag),
		Create:         create,
		Missed:         q.line.Has(missedFlag),
		IgnoreUpstream: q.line.Has(ignoreUpstreamFlag),
		Now:            q.view.Now,
		May:            func(job *jobs.Job) bool { return q.rights.may(job) },
	})
	if err != nil || len(plan.Again) > 0 {
		return plan, err
	}
	for _, stale := range plan.Stale {
		switch {
		case !q.view.Sees(stale.Job):
		case stale.Cause == flow.ByRights:
			return plan, q.rights.refuse(stale.Job)
		case stale.Cause == flow.ByPolicy:
			q.audit.about(stale.Job)
			return plan, flow.MayRerun(stale.Target)
		}
	}
	return plan, reply.Conflict("cmd_action:all_running")
}

// countRuns notes the runs of a bulk action for the audit log.
func countRuns(audit *trail, targets []flow.Target) {
	for _, t := range targets {
		audit.count(t.Job, 1)
	}
}

// previewPlan lists the runs of a plan, and the upstream runs that it would wait for and that do not exist.
func previewPlan(q *query, plan flow.Sweep, missing []flow.Target) error {
	type row struct {
		flow.Target
		note locale.Text
	}
	var rows []row
	hidden := 0
	add := func(t flow.Target, note locale.Text) {
		if q.view.Sees(t.Job) {
			rows = append(rows, row{t, note})
		} else {
			hidden++
		}
	}
	// The runs that the plan will not fix come first, so that a long list does not hide them.
	for _, t := range missing {
		add(t, locale.New("cmd_action:row_missing"))
	}
	for _, stale := range plan.Stale {
		add(stale.Target, whySkipped(stale))
	}
	for _, t := range plan.Again {
		if t.Run != nil && !t.Run.State.Done() {
			add(t, locale.New("cmd_action:row_restarted"))
		} else {
			add(t, locale.Text{})
		}
	}
	for _, t := range plan.Pending {
		add(t, locale.New("cmd_action:row_pending"))
	}

	noteStale(q.reply, plan)
	if hidden > 0 {
		q.reply.AddFoot("cmd_action:rows_hidden", "count", hidden)
	}
	return q.reply.ListPage(len(rows), func(i int) locale.Text {
		return locale.Join(locale.Colon, render.RunTitle(rows[i].Job.Name, rows[i].Time), rows[i].note)
	})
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

func noteStale(r *reply.Builder, plan flow.Sweep) {
	if len(plan.Stale) > 0 {
		r.Tone = chat.Warn
		r.AddLead("cmd_action:left_stale", "count", len(plan.Stale))
	}
}
