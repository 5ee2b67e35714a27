package command

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/bot/alert"
	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
)

// selection is the runs that --failed, --missed, --source or --message means, oldest first. It covers
// the job or project that the command names, or else all the jobs that the sender may view.
type selection struct {
	allowed   []flow.Target   // the runs on which the sender has the right, up to flow.MaxBulkRuns
	overLimit int             // how many more of those there are
	unstored  []flow.Unstored // with --missed, the slots that have no run and on which the sender has the right

	forbidden      []flow.Target // up to flow.MaxBulkRuns of the other runs, with one for each range of unstored slots
	forbiddenCount int

	someJob *jobs.Job // the job of any one of these; nil if there are none
}

func (s *selection) forbid(count int, listed ...flow.Target) {
	s.forbiddenCount += count
	s.forbidden = first(append(s.forbidden, listed...), flow.MaxBulkRuns)
}

// selectRuns returns the unresolved runs that the command's flags select. It refuses if there are none.
func selectRuns(a *action) (s selection, err error) {
	scope, err := selectionScope(a)
	if err != nil {
		return s, err
	}
	matches, err := runFilter(a)
	if err != nil {
		return s, err
	}
	scope.States = view.BadStates
	scope.Undecided = true
	inScope := func(job *jobs.Job) bool {
		return (scope.Job == "" || job.Name == scope.Job) && a.view.SeesIn(a.project, job)
	}
	summaries, err := a.view.Runs.Summaries(scope, math.MaxInt, inScope)
	if err != nil {
		return s, err
	}
	for _, b := range slices.Backward(summaries) {
		run, _ := a.view.Flow.Run(b.Ref.ID)
		if !run.Unresolved() || !matches(run) || !a.view.SeesRun(run) {
			continue
		}
		t := a.view.Flow.Subject(run)
		s.someJob = cmp.Or(s.someJob, t.Job)
		switch {
		case !a.rights.may(t.Job):
			s.forbid(1, t)
		case len(s.allowed) < flow.MaxBulkRuns:
			s.allowed = append(s.allowed, t)
		default:
			s.overLimit++
		}
	}
	// Some missed slots have no runs, because there were too many to store.
	for _, job := range a.view.Graph.Jobs() {
		if !a.line.Has(missedFlag) || !inScope(job) {
			continue
		}
		for _, slots := range a.view.Flow.Unstored(job, scope.From, scope.To) {
			s.someJob = cmp.Or(s.someJob, job)
			if a.rights.may(job) {
				s.unstored = append(s.unstored, slots)
			} else {
				s.forbid(slots.Count, a.view.Flow.Oldest(slots, 1)...)
			}
		}
	}
	if s.someJob == nil {
		// This is often the button of an old message, on a platform where messages cannot be edited.
		a.reply.offer(chat.Status, chat.Target{})
		return s, conflict("cmd_action:nothing_selected")
	}
	if a.project != "" || a.line.Has(sourceFlag) {
		a.audit.named = s.someJob.Name
	}
	return s, nil
}

// selectAllowedRuns is selectRuns for a command that skips the runs on which the sender lacks
// the right. The answer says how many were skipped. If all of them were, the command is refused.
func selectAllowedRuns(a *action) (selection, error) {
	s, err := selectRuns(a)
	if err == nil && len(s.allowed)+len(s.unstored) == 0 {
		return s, a.rights.refuse(s.someJob)
	}
	noteSkipped(a.reply, s.forbiddenCount)
	return s, err
}

func noteSkipped(r *answer, count int) {
	if count > 0 {
		r.addLead("cmd_action:skipped_for_rights", "count", count)
	}
}

// selectionScope returns the query that the command's job and date limit a selection to.
func selectionScope(a *action) (scope jobs.Query, err error) {
	// The job may be left out before a reason. That is not allowed with --yes: a
	// mistyped name would be taken for the reason, and the command would act on every job.
	switch name := a.line.LeadingName(); {
	case !a.line.TakesText() || name == "" || a.view.SeesName(name):
	case a.line.DateAt(0) != "":
		return scope, syntax.DateNeedsFlag(a.line.DateAt(0))
	case !a.line.Has(yesFlag) && a.beginsWithReason():
		a.line.InsertTarget("")
	}
	if a.line.Arg(0) != "" {
		_, err = a.jobToActOn() // it writes the job's exact name into the command
	}
	return a.runsOf(a.line.Arg(0)), err
}

// runFilter returns the test of --message, --source, --failed or --missed.
func runFilter(a *action) (func(jobs.Run) bool, error) {
	if a.line.Has(messageFlag) {
		message, err := mergedMessage(a)
		listed := message.Attempts()
		return func(run jobs.Run) bool { return listed[run.Ref()] }, err
	}
	return func(run jobs.Run) bool {
		if source, given := a.line.Given[sourceFlag]; given {
			return strings.EqualFold(run.Down, source)
		}
		return run.Missed || a.line.Has(failedFlag)
	}, nil
}

// mergedMessage returns the contents of the message that --message names. They are not filtered by rights.
func mergedMessage(a *action) (alert.Bundle, error) {
	id, ok := alert.BundleID(a.line.Given[messageFlag])
	if !ok {
		return alert.Bundle{}, a.line.Misuse("cmd_action:bad_message_name")
	}
	bundle, found, err := a.store.Bundle(id)
	if !found && err == nil {
		a.reply.offer(chat.Status, chat.Target{})
		err = notFound("cmd_action:no_message")
	}
	return bundle, err
}

// noteOverLimit says how many runs a bulk action leaves for the next command. Once the action is done, it offers to continue.
func noteOverLimit(r *answer, count int) {
	if count == 0 {
		return
	}
	r.addLead("cmd_action:over_limit", "count", count)
	if r.Result == chat.Changed {
		r.offerFollowUp(locale.New("cmd_action:next_ones"), r.command(confirmFlag, pageFlag, yesFlag, previewFlag))
	}
}
