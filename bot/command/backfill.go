package command

import (
	"cmp"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
)

var (
	bizRangeFlag       = syntax.NewFlag("bizdate", "业务日期", "")
	ignoreUpstreamFlag = syntax.NewFlag("ignore-upstream", "忽略上游", "")
)

var backfillCommand = &spec{
	Command: syntax.New("backfill JOB FROM TO [--downstream] [--bizdate]", 3, "补数 补数据",
		downstreamFlag, bizRangeFlag, ignoreUpstreamFlag, yesFlag, confirmFlag, pageFlag),
	help: "cmd_help:backfill",
	act:  backfill,
}

func backfill(a *action) error {
	roots, err := slotsToFill(a)
	if err != nil {
		return err
	}
	plan, err := planReruns(a, roots, true)
	if err != nil {
		return err
	}
	ignoreUpstream := a.line.Has(ignoreUpstreamFlag)
	for i := 0; ignoreUpstream && i < len(plan.ToRun); i++ {
		if err := a.rights.to(approveCommand).check(plan.ToRun[i].Job); err != nil {
			return err
		}
	}
	r := a.reply
	missing := a.view.Flow.Missing(plan)
	waits := len(missing) > 0 && !ignoreUpstream
	if waits {
		r.addLead("cmd_action:upstream_missing", "count", len(missing))
	} else if len(missing) > 0 {
		r.addLead("cmd_action:upstream_ignored", "count", len(missing))
	}

	job := roots[0].Job.Name
	if code := flow.Token(plan.ToRun); a.previews(code, unlessYes) {
		r.setTitle("cmd_action:backfill_question", "job", job, "count", len(plan.ToRun))
		if waits {
			command := a.confirmation(code)
			if len(plan.Pending) > 0 {
				command = r.command(pageFlag, yesFlag) // it may restart those runs, so it needs a preview of its own
			}
			r.offerFollowUp(locale.New("cmd_action:ignore_upstream"), command+" --ignore-upstream")
		}
		return previewPlan(a, plan, missing)
	}
	b := jobs.Backfill{Job: job, From: roots[0].Time, To: roots[len(roots)-1].Time, Asked: a.decision()}
	b, r.Runs = a.state.StartBackfill(b, plan, ignoreUpstream)
	a.done("cmd_action:backfill_done", "who", a.sender, "backfill", b.ID, "job", job, "count", len(plan.ToRun))
	noteStale(r, plan)
	r.offer(chat.Cancel, chat.OnBackfill.Named(b.ID.String()))
	a.audit.countRuns(plan.ToRun)
	a.audit.bulkResult = locale.New("cmd_action:audit_backfill", "backfill", b.ID)
	return nil
}

// slotsToFill returns the job's slots from FROM to TO that are not in the future. It refuses if there are none.
func slotsToFill(a *action) (targets []flow.Target, err error) {
	job, err := a.jobToActOn()
	firstDay, lastDay := a.line.Arg(1), a.line.Arg(2)
	if err != nil || lastDay == "" {
		return nil, cmp.Or(err, a.line.Misuse("cmd_action:backfill_needs_range"))
	}
	start, startErr := a.parseDate(firstDay, a.line.Has(bizRangeFlag))
	end, endErr := a.parseDate(lastDay, a.line.Has(bizRangeFlag))
	if err := cmp.Or(startErr, endErr); err != nil {
		return nil, err
	}
	_, to := end.Span()
	switch {
	case !start.Time.Before(to):
		return nil, invalid("cmd_action:range_reversed", "from", firstDay, "to", lastDay)
	case to.After(jobs.DayStart(a.view.Now, 1)):
		return nil, invalid("cmd_action:range_in_future", "to", lastDay)
	}
	slots := graph.SlotsIn(job, start.Time, to, flow.MaxBulkRuns+1)
	if len(slots) > flow.MaxBulkRuns {
		return nil, invalid("cmd_action:range_too_long", "limit", flow.MaxBulkRuns)
	}
	for _, slot := range slots {
		if !slot.Time.After(a.view.Now) {
			targets = append(targets, a.view.Flow.Target(slot))
		}
	}
	if targets == nil {
		return nil, conflict("cmd_action:range_empty", "job", job.Name)
	}
	return targets, nil
}
