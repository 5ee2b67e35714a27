package command

import (
	"slices"

	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
)

var failedFlag = syntax.NewFlag("failed", "失败", "")

var rerunCommand = &spec{
	Command: syntax.New("rerun JOB [--downstream] | --failed [--project P]", 1, "重跑 重新运行",
		dateFlag, bizDateFlag, attemptFlag, downstreamFlag, failedFlag, missedFlag, sourceFlag, messageFlag, projectFlag,
		previewFlag, yesFlag, confirmFlag, pageFlag),
	help: "cmd_help:rerun",
	who:  owners,
	act:  rerun,
}

func rerun(a *action) error {
	if slices.ContainsFunc([]*syntax.Flag{failedFlag, missedFlag, sourceFlag, messageFlag}, a.line.Has) {
		return rerunSelection(a)
	}
	job, err := a.jobToActOn()
	if err != nil {
		return err
	}
	t, err := a.runToActOn(job, view.BadStates, func(t flow.Target) bool { return t.Run.Unresolved() })
	if err != nil {
		return err
	}
	byPolicy := flow.MayRerun(t)
	switch {
	case !a.line.Has(downstreamFlag):
	case byPolicy != nil && (!isOpen(t) || !t.Run.Started.IsZero()):
		return byPolicy
	default:
		a.pinSlot(t)
		return rerunMany(a, []flow.Target{t})
	}
	if !isOpen(t) && byPolicy == nil && a.previewsRun(t) {
		a.reply.setTitle("cmd_action:rerun_question", "run", runTitle(t))
		a.reply.addLead("cmd_action:rerun_effect", "attempt", t.Run.Attempt+1, "job", job.Name)
		return nil
	}
	again, err := a.state.Rerun(t, a.decision())
	if err != nil {
		return err
	}
	a.done("cmd_action:rerun_done", "who", a.sender, "run", runTitle(t), "attempt", again.Attempt)
	describeAttempt(a, job, again)
	if t.Run.Released() && len(a.view.Graph.Downstream(job.Name)) > 0 {
		a.reply.addFoot("cmd_action:downstream_not_rerun")
	}
	return nil
}

// maxMissedReruns is how many missed slots one `rerun --missed` starts. It is far
// less than flow.MaxBulkRuns, to leave room for the runs that --downstream adds.
const maxMissedReruns = 10_000

// rerunSelection takes the oldest runs first, so that a job's slots stay in order from one command to the next.
func rerunSelection(a *action) error {
	s, err := selectRuns(a)
	if err != nil {
		return err
	}
	limit := flow.MaxBulkRuns
	if a.line.Has(missedFlag) {
		limit = maxMissedReruns
	}
	total := len(s.allowed) + s.overLimit
	var roots []flow.Target
	for _, slots := range s.unstored {
		total += slots.Count
		roots = append(roots, a.view.Flow.Oldest(slots, limit-len(roots))...)
	}
	roots = first(append(roots, s.allowed...), limit)
	defer noteOverLimit(a.reply, total-len(roots))
	return rerunMany(a, first(append(roots, s.forbidden...), limit)) // the preview lists the forbidden ones as skipped
}

func rerunMany(a *action, roots []flow.Target) error {
	plan, err := planReruns(a, roots, false)
	if err != nil {
		return err
	}
	if a.previews(flow.Token(plan.ToRun), unlessYes) {
		a.reply.setTitle("cmd_action:rerun_many_question", "count", len(plan.ToRun))
		return previewPlan(a, plan, nil)
	}
	a.reply.Runs = a.state.RerunAll(plan, a.decision())
	a.done("cmd_action:rerun_many_done", "who", a.sender, "count", len(plan.ToRun))
	noteStale(a.reply, plan)
	a.audit.countRuns(plan.ToRun)
	return nil
}
