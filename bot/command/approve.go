package command

import (
	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
)

var approveCommand = &spec{
	Command: syntax.New("approve JOB [REASON]", syntax.NameAndText, "放行 批准",
		dateFlag, bizDateFlag, attemptFlag, startFlag, missedFlag, projectFlag, previewFlag, yesFlag, confirmFlag, pageFlag),
	help:          "cmd_help:approve",
	act:           approve,
	onRemovedJobs: true,
}

func approve(a *action) error {
	if a.line.Has(missedFlag) {
		return approveMissed(a)
	}
	t, err := runToDecide(a, flow.Approvable)
	if err != nil {
		return err
	}
	toStart := waitsToStart(t)
	if (flow.Approvable(t) || flow.ApprovableAfterRejection(t)) && a.previewsRun(t) {
		a.reply.setTitle("cmd_action:approve_question", "run", runTitle(t))
		if toStart {
			a.reply.addLead("cmd_action:approve_start_effect", "job", t.Job.Name)
		} else {
			a.reply.addSentence(releaseOf(a.view, t))
		}
		return nil
	}
	release := releaseOf(a.view, t) // afterwards the runs are not waiting any more
	run, err := a.state.Approve(t, a.decision())
	if err != nil {
		return err
	}
	a.reply.Runs = []jobs.Ref{run.Ref()}
	if toStart {
		a.done("cmd_action:approve_start_done", "who", a.sender, "run", runTitle(t))
		return nil
	}
	// Auditors may not be allowed to view the released jobs, so these are not in the first line.
	a.done("cmd_action:approve_done", "who", a.sender, "run", runTitle(t))
	a.reply.addSentence(release)
	return nil
}

func waitsToStart(t flow.Target) bool { return t.Run.Wait == jobs.ForApproval }

// releaseOf says what approving a run does, as far as the readers of the answer may know.
func releaseOf(v *view.View, t flow.Target) locale.Text {
	var now, later []flow.Target
	for _, down := range v.Flow.ReleasedBy(t, v.Now) {
		if waitsOnlyForUpstream(v, down) {
			now = append(now, down)
		} else {
			later = append(later, down)
		}
	}
	startNow, _ := v.Downstream().JobsOf(now)
	startLater, _ := v.Downstream().JobsOf(later)
	releases := len(now)+len(later) > 0
	hasDependents := len(v.Graph.Downstream(t.Job.Name)) > 0
	return locale.Join(locale.Lines,
		onlyIf(!t.Job.Removed && t.Job.Kind.Traits().Signal, "cmd_action:approve_replaces_wait", "job", t.Job.Name),
		onlyIf(now != nil, "cmd_action:released_now", "jobs", startNow),
		onlyIf(later != nil, "cmd_action:released_later", "jobs", startLater),
		onlyIf(!releases && hasDependents, "cmd_action:released_none"),
		onlyIf(!releases && !hasDependents, "cmd_action:no_downstream"),
	)
}

func waitsOnlyForUpstream(v *view.View, t flow.Target) bool {
	if t.Run == nil || t.Run.Timers.Wake.After(v.Now) || v.Flow.JobState(t.Job.Name).Paused != nil {
		return false
	}
	return !t.Job.Approval && !t.Run.Gate.NeedsApproval || t.Run.StartApproved != nil
}

func approveMissed(a *action) error {
	s, err := selectAllowedRuns(a)
	if err != nil {
		return err
	}
	defer noteOverLimit(a.reply, s.overLimit)
	total := len(s.allowed)
	var listed []flow.Target // a range of unstored slots is listed by its first slot
	for _, slots := range s.unstored {
		total += slots.Count
		listed = append(listed, a.view.Flow.Oldest(slots, 1)...)
	}
	listed = append(listed, s.allowed...)
	if a.previews(flow.Token(listed), unlessYes) {
		a.reply.setTitle("cmd_action:approve_missed_question", "count", total)
		if total > len(listed) {
			a.reply.addFoot("cmd_action:missed_unlisted", "count", total-len(listed))
		}
		return previewPlan(a, flow.BulkPlan{ToRun: listed}, nil)
	}
	a.state.ApproveUnstored(s.unstored, a.decision())
	for _, t := range s.allowed {
		if _, err := a.state.Approve(t, a.decision()); err != nil {
			return err
		}
	}
	for _, slots := range s.unstored {
		a.audit.count(slots.Job, slots.Count)
	}
	a.audit.countRuns(s.allowed)
	a.done("cmd_action:approve_missed_done", "who", a.sender, "count", total)
	return nil
}
