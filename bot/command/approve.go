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

var approveCommand = &spec{
	Command: syntax.Command{
		Name: "approve", Aliases: []string{"放行", "批准"}, Usage: "JOB [REASON]", MaxArgs: syntax.NameAndText,
		Phrases: map[string]string{"approve missed slots": "--missed", "放行错过的调度": "--missed"},
		Flags:   flags{dateFlag, bizDateFlag, attemptFlag, startFlag, missedFlag, projectFlag, previewFlag, yesFlag, confirmFlag, pageFlag},
	},
	help:          "cmd_help:approve",
	act:           approve,
	onRemovedJobs: true,
}

func approve(a *action) error {
	if a.line.Has(missedFlag) {
		return approveMissed(a)
	}
	t, err := runToDecide(a.query, flow.Approvable)
	if err != nil {
		return err
	}
	title := render.RunTitle(t.Job.Name, t.Time)
	toStart := t.Run.Wait == jobs.ForApproval
	return a.changeRun(runChange{
		target:   t,
		possible: flow.Approvable(t) || t.Run.Rejected != nil,
		question: locale.New("cmd_action:approve_question", "run", title),
		effects: func() {
			if toStart {
				a.reply.AddLead("cmd_action:approve_start_effect", "job", t.Job.Name)
			} else {
				releaseOf(a.view, t).describe(a.reply, false)
			}
		},
		apply: func() error {
			release := releaseOf(a.view, t) // afterwards the runs are not waiting any more
			run, err := a.state.Approve(t, a.decision())
			if err != nil {
				return err
			}
			a.reply.Runs = []jobs.Ref{run.Ref()}
			if toStart {
				a.done("cmd_action:approve_start_done", "who", a.sender(), "run", title)
				return nil
			}
			// Auditors may not be allowed to view the released jobs, so these are not in the first line.
			a.done("cmd_action:approve_done", "who", a.sender(), "run", title)
			release.describe(a.reply, true)
			return nil
		},
	})
}

// release is what approving a run does, as far as the readers of the answer may know.
type release struct {
	job           *jobs.Job
	now           locale.Text // the jobs that can start at once
	later         locale.Text // the jobs that still wait for their time, the end of a pause, or their own approval
	hasDependents bool        // whether any job depends on the run's job
}

func releaseOf(v *view.View, t flow.Target) release {
	var now, later []*jobs.Job
	for _, down := range v.Flow.ReleasedBy(t, v.Now) {
		if waitsOnlyForUpstream(v, down) {
			now = append(now, down.Job)
		} else {
			later = append(later, down.Job)
		}
	}
	return release{job: t.Job, now: nameVisible(v, now), later: nameVisible(v, later), hasDependents: len(v.Graph.Below(t.Job.Name)) > 0}
}

func waitsOnlyForUpstream(v *view.View, t flow.Target) bool {
	if t.Run == nil || t.Run.Timers.Wake.After(v.Now) || v.Flow.Mark(t.Job.Name).Paused != nil {
		return false
	}
	return !t.Job.Approval && !t.Run.Gate.NeedsApproval || t.Run.Cleared != nil
}

// nameVisible lists each job once. The jobs that the readers may not view are only counted.
func nameVisible(v *view.View, all []*jobs.Job) locale.Text {
	var names []string
	seen := map[*jobs.Job]bool{}
	for _, job := range all {
		if !seen[job] && v.Sees(job) {
			names = append(names, job.Name)
		}
		seen[job] = true
	}
	if hidden := len(seen) - len(names); hidden > 0 {
		return locale.Join(locale.Comma, someNames(names), locale.New("cmd_action:hidden_jobs", "count", hidden))
	}
	return someNames(names)
}

// describe adds the release to a preview, or to the answer once it is done.
func (rel release) describe(r *reply.Builder, done bool) {
	if kind := rel.job.Kind; kind != nil && kind.Traits().Signal {
		r.AddLead("cmd_action:approve_replaces_wait", "job", rel.job.Name)
	}
	switch {
	case !rel.now.IsZero() && done:
		r.AddLead("cmd_action:released_now", "jobs", rel.now)
	case !rel.now.IsZero():
		r.AddLead("cmd_action:would_release_now", "jobs", rel.now)
	case !rel.later.IsZero():
	case rel.hasDependents:
		r.AddLead("cmd_action:released_none")
	default:
		r.AddLead("cmd_action:no_downstream")
	}
	if !rel.later.IsZero() {
		r.AddLead("cmd_action:released_later", "jobs", rel.later)
	}
}

// runToDecide returns the run that `approve` or `reject` is for.
func runToDecide(q *query, applies func(flow.Target) bool) (flow.Target, error) {
	job, err := q.find.jobToActOn()
	if err != nil {
		return flow.Target{}, err
	}
	if err := checkReason(q); err != nil {
		return flow.Target{}, err
	}
	if !q.line.Has(startFlag) {
		return q.find.runToActOn(job, slices.Concat(view.BadStates, view.OpenStates), applies)
	}
	// One attempt can need two decisions: whether it may start, and later whether to accept
	// its result. A late answer to the first question must not be taken for the second.
	waitsToStart := func(t flow.Target) bool { return t.Run.Wait == jobs.ForApproval }
	t, err := q.find.runToActOn(job, view.OpenStates, waitsToStart)
	switch {
	case err != nil || waitsToStart(t):
		return t, err
	case t.Run.Cleared != nil:
		return t, reply.Conflict("cmd_action:start_already_approved", "who", t.Run.Cleared.By, "time", t.Run.Cleared.At.Format("15:04"), "state", render.Status(*t.Run))
	default:
		q.reply.Offer(chat.NewButton(chat.Why, render.SlotTarget(job, t.Time)))
		return t, reply.Conflict("cmd_action:not_waiting_to_start", "state", render.Status(*t.Run))
	}
}

// checkReason refuses a reason that is a date or a list of jobs. The person probably meant it to
// choose the runs, so taking it as a reason would decide about another run than they intended.
func checkReason(q *query) error {
	if date, _ := q.find.date(); date == nil && q.line.DateAt(1) != "" {
		return syntax.DateNeedsFlag(q.line.DateAt(1))
	}
	words := q.line.ReasonWords()
	isOrdinary := func(word string) bool {
		job := q.view.Graph.Job(word)
		return job == nil || !q.view.Sees(job)
	}
	if len(words) > 0 && !slices.ContainsFunc(words, isOrdinary) {
		return q.line.Misuse("cmd_action:one_job_at_a_time")
	}
	return nil
}

func approveMissed(a *action) error {
	s, err := selectAllowedRuns(a.query)
	if err != nil {
		return err
	}
	total := len(s.allowed)
	var listed []flow.Target // a range of unstored slots is listed by its first slot
	for _, slots := range s.unstored {
		total += slots.Count
		listed = append(listed, a.view.Flow.Oldest(slots, 1)...)
	}
	listed = append(listed, s.allowed...)
	count := locale.New("cmd_action:missed_slots", "count", total)
	err = a.carryOut(change{
		code: flow.Token(listed),
		preview: func() error {
			a.reply.Title = a.reply.Say("cmd_action:approve_missed_question", "slots", count)
			if unlisted := total - len(listed); unlisted > 0 {
				a.reply.AddFoot("cmd_action:missed_unlisted", "count", unlisted)
			}
			return previewPlan(a.query, flow.Sweep{Again: listed}, nil)
		},
		apply: func() error {
			a.state.ApproveUnstored(s.unstored, a.decision())
			for _, slots := range s.unstored {
				a.audit.count(slots.Job, slots.Count)
			}
			for _, t := range s.allowed {
				if _, err := a.state.Approve(t, a.decision()); err != nil {
					return err
				}
				a.audit.count(t.Job, 1)
			}
			a.done("cmd_action:approve_missed_done", "who", a.sender(), "slots", count)
			a.audit.bulkResult("cmd_action:audit_approve_missed", "who", a.sender())
			return nil
		},
	})
	noteOverLimit(a.reply, s.overLimit)
	return err
}
