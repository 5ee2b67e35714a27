package command

import (
	"slices"

	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
)

var failedFlag = newFlag("failed", "失败", "", "every run that failed, did not pass or was interrupted, and is neither approved nor rejected")

var rerunCommand = &spec{
	Command: syntax.Command{
		Name: "rerun", Aliases: []string{"重跑", "重新运行"}, Usage: "JOB [--downstream] | --failed [--project P]", MaxArgs: 1,
		Phrases: map[string]string{
			"rerun all": "--failed", "全部重跑": "--failed", "rerun failed": "--failed", "重跑失败项": "--failed",
			"rerun downstream": "--downstream", "重跑下游": "--downstream",
		},
		Flags: flags{
			dateFlag, bizDateFlag, attemptFlag, downstreamFlag, failedFlag, missedFlag, sourceFlag, messageFlag, projectFlag,
			previewFlag, yesFlag, confirmFlag, pageFlag,
		},
	},
	help: "cmd_help:rerun",
	who:  owners,
	act:  rerun,
}

func rerun(a *action) error {
	if slices.ContainsFunc(flags{failedFlag, missedFlag, sourceFlag, messageFlag}, a.line.Has) {
		return rerunSelection(a)
	}
	job, err := a.find.jobToActOn()
	if err != nil {
		return err
	}
	t, err := a.find.runToActOn(job, view.BadStates, func(t flow.Target) bool { return t.Run.Unresolved() })
	if err != nil {
		return err
	}
	if a.line.Has(downstreamFlag) {
		return rerunWithDownstream(a, t)
	}
	return a.changeRun(runChange{
		target:   t,
		possible: t.Run.State.Done() && flow.MayRerun(t) == nil,
		question: locale.New("cmd_action:rerun_question", "run", render.RunTitle(job.Name, t.Time)),
		effects:  func() { a.reply.AddLead("cmd_action:rerun_effect", "attempt", t.Run.Attempt+1, "job", job.Name) },
		apply:    func() error { return rerunOne(a, t) },
	})
}

func rerunOne(a *action, t flow.Target) error {
	again, err := a.state.Rerun(t, a.decision())
	if err != nil {
		return err
	}
	a.done("cmd_action:rerun_done", "who", a.sender(), "run", render.RunTitle(t.Job.Name, t.Time), "attempt", again.Attempt)
	describeAttempt(a.query, t.Job, again)
	if t.Run.Released() && len(a.view.Graph.Below(t.Job.Name)) > 0 {
		a.reply.AddFoot("cmd_action:downstream_not_rerun")
	}
	return nil
}

func rerunWithDownstream(a *action, t flow.Target) error {
	if t.Run.State.Done() || !t.Run.Started.IsZero() {
		if err := flow.MayRerun(t); err != nil {
			return err
		}
	}
	a.pinSlot(t)
	return rerunMany(a, []flow.Target{t})
}

// maxMissedReruns is how many missed slots one `rerun --missed` starts. It is far
// less than flow.MaxSweep, to leave room for the runs that --downstream adds.
const maxMissedReruns = 10_000

// rerunSelection takes the oldest runs first, so that a job's slots stay in order from one command to the next.
func rerunSelection(a *action) error {
	s, err := selectRuns(a.query)
	if err != nil {
		return err
	}
	limit := flow.MaxSweep
	if a.line.Has(missedFlag) {
		limit = maxMissedReruns
	}
	total := len(s.allowed) + s.overLimit
	var roots []flow.Target
	for _, slots := range s.unstored {
		total += slots.Count
		roots = append(roots, a.view.Flow.Oldest(slots, limit-len(roots))...)
	}
	roots = append(roots, s.allowed[:min(len(s.allowed), limit-len(roots))]...)
	overLimit := total - len(roots)
	// The preview lists these as skipped.
	roots = append(roots, s.forbidden[:min(len(s.forbidden), limit-len(roots))]...)
	if err := rerunMany(a, roots); err != nil {
		return err
	}
	noteOverLimit(a.reply, overLimit)
	return nil
}

func rerunMany(a *action, roots []flow.Target) error {
	plan, err := planReruns(a.query, roots, false)
	if err != nil {
		return err
	}
	runs := runCount(len(plan.Again))
	return a.carryOut(change{
		code: flow.Token(plan.Again),
		preview: func() error {
			a.reply.Title = a.reply.Say("cmd_action:rerun_many_question", "runs", runs)
			return previewPlan(a.query, plan, nil)
		},
		apply: func() error {
			a.reply.Runs = a.state.RerunAll(plan, a.decision())
			a.done("cmd_action:rerun_many_done", "who", a.sender(), "runs", runs)
			noteStale(a.reply, plan)
			countRuns(a.audit, plan.Again)
			a.audit.bulkResult("cmd_action:audit_rerun", "who", a.sender())
			return nil
		},
	})
}
