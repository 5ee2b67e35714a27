package command

import (
	"cmp"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command/reply"
	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
)

var (
	bizRangeFlag       = newFlag("bizdate", "业务日期", "", "with `backfill`: FROM and TO are business dates")
	ignoreUpstreamFlag = newFlag("ignore-upstream", "忽略上游", "", "do not wait for upstream runs that do not exist; needs the `approve` right")
)

var backfillCommand = &spec{
	Command: syntax.Command{
		Name: "backfill", Aliases: []string{"补数", "补数据"}, Usage: "JOB FROM TO [--downstream] [--bizdate]", MaxArgs: 3,
		Flags: flags{downstreamFlag, bizRangeFlag, ignoreUpstreamFlag, yesFlag, confirmFlag, pageFlag},
	},
	help: "cmd_help:backfill",
	act:  backfill,
}

func backfill(a *action) error {
	job, err := a.find.jobToActOn()
	if err != nil {
		return err
	}
	roots, err := slotsToFill(a.query, job)
	if err != nil {
		return err
	}
	plan, err := planReruns(a.query, roots, true)
	if err != nil {
		return err
	}
	ignoreUpstream := a.line.Has(ignoreUpstreamFlag)
	for i := 0; ignoreUpstream && i < len(plan.Again); i++ {
		if err := a.rights.to(approveCommand).check(plan.Again[i].Job); err != nil {
			return err
		}
	}
	missing := a.view.Flow.Missing(plan)
	noteMissing(a.reply, len(missing), ignoreUpstream)
	runs := runCount(len(plan.Again))
	code := flow.Token(plan.Again)
	return a.carryOut(change{
		code: code,
		preview: func() error {
			a.reply.Title = a.reply.Say("cmd_action:backfill_question", "job", job.Name, "runs", runs)
			if len(missing) > 0 && !ignoreUpstream {
				command := a.confirmation(code)
				if len(plan.Pending) > 0 {
					command = a.reply.Command(pageFlag, yesFlag) // it may restart those runs, so it needs a preview of its own
				}
				a.reply.OfferFollowUp(locale.New("cmd_action:ignore_upstream"), command+" --"+ignoreUpstreamFlag.Name)
			}
			return previewPlan(a.query, plan, missing)
		},
		apply: func() error {
			b := jobs.Backfill{Job: job.Name, From: roots[0].Time, To: roots[len(roots)-1].Time, Asked: a.decision()}
			b, a.reply.Runs = a.state.StartBackfill(b, plan, ignoreUpstream)
			a.done("cmd_action:backfill_done", "who", a.sender(), "backfill", b.ID, "job", job.Name, "runs", runs)
			noteStale(a.reply, plan)
			a.reply.Offer(chat.NewButton(chat.Cancel, chat.OnBackfill.Named(b.ID.String())))
			countRuns(a.audit, plan.Again)
			a.audit.bulkResult("cmd_action:audit_backfill", "who", a.sender(), "backfill", b.ID)
			return nil
		},
	})
}

func noteMissing(r *reply.Builder, count int, ignored bool) {
	switch {
	case count == 0:
	case ignored:
		r.AddLead("cmd_action:upstream_ignored", "count", count)
	default:
		r.AddLead("cmd_action:upstream_missing", "count", count)
	}
}

// slotsToFill returns the job's slots from FROM to TO that are not in the future.
func slotsToFill(q *query, job *jobs.Job) ([]flow.Target, error) {
	if q.line.NumArgs() < 3 {
		return nil, q.line.Misuse("cmd_action:backfill_needs_range")
	}
	now := q.view.Now
	first, firstErr := parseDate(q.line.Arg(1), q.line.Has(bizRangeFlag), now)
	last, lastErr := parseDate(q.line.Arg(2), q.line.Has(bizRangeFlag), now)
	if err := cmp.Or(firstErr, lastErr); err != nil {
		return nil, err
	}
	from, _ := first.Span()
	_, to := last.Span()
	switch {
	case !from.Before(to):
		return nil, reply.Invalid("cmd_action:range_reversed", "from", q.line.Arg(1), "to", q.line.Arg(2))
	case to.After(jobs.DayStart(now, 1)):
		return nil, reply.Invalid("cmd_action:range_in_future", "to", q.line.Arg(2))
	}
	slots := graph.SlotsIn(job, from, to, flow.MaxSweep+1)
	if len(slots) > flow.MaxSweep {
		return nil, reply.Invalid("cmd_action:range_too_long", "limit", flow.MaxSweep)
	}
	var targets []flow.Target
	for _, slot := range slots {
		if !slot.Time.After(now) {
			targets = append(targets, q.view.Flow.Target(slot))
		}
	}
	if len(targets) == 0 {
		return nil, reply.Conflict("cmd_action:range_empty", "job", job.Name)
	}
	return targets, nil
}
