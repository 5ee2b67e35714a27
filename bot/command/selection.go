package command

import (
	"math"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/bot/alert"
	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command/reply"
	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
)

// selection is the runs that --failed, --missed, --source or --message means, oldest first. It covers
// the job or project that the command names, or else all the jobs that the sender may view.
type selection struct {
	allowed   []flow.Target   // the runs on which the sender has the right, up to flow.MaxSweep
	overLimit int             // how many more of those there are
	unstored  []flow.Unstored // with --missed, the slots that have no run and on which the sender has the right

	forbidden      []flow.Target // up to flow.MaxSweep of the other runs, with one for each range of unstored slots
	forbiddenCount int
}

func (s *selection) forbid(t flow.Target, count int) {
	s.forbiddenCount += count
	if len(s.forbidden) < flow.MaxSweep {
		s.forbidden = append(s.forbidden, t)
	}
}

// firstJob returns one of the selection's jobs, or nil if it is empty.
func (s *selection) firstJob() *jobs.Job {
	switch {
	case len(s.allowed) > 0:
		return s.allowed[0].Job
	case len(s.unstored) > 0:
		return s.unstored[0].Job
	case len(s.forbidden) > 0:
		return s.forbidden[0].Job
	default:
		return nil
	}
}

// selectRuns returns the unresolved runs that the command's flags select. It refuses if there are none.
func selectRuns(q *query) (selection, error) {
	var s selection
	scope, inScope, err := selectionScope(q.find)
	if err != nil {
		return s, err
	}
	matches, err := runFilter(q)
	if err != nil {
		return s, err
	}
	briefs, err := q.view.Runs.Briefs(scope, math.MaxInt, inScope)
	if err != nil {
		return s, err
	}
	for _, b := range slices.Backward(briefs) {
		run, found := q.view.Flow.Run(b.Ref.ID)
		if !found || !run.Unresolved() || !matches(run) || !q.view.SeesRun(run) {
			continue
		}
		switch t := q.view.Flow.Subject(run); {
		case !q.rights.may(t.Job):
			s.forbid(t, 1)
		case len(s.allowed) < flow.MaxSweep:
			s.allowed = append(s.allowed, t)
		default:
			s.overLimit++
		}
	}
	if q.line.Has(missedFlag) {
		s.addUnstored(q, scope, inScope)
	}
	first := s.firstJob()
	if first == nil {
		// This is often the button of an old message, on a platform where messages cannot be edited.
		q.reply.Offer(chat.NewButton(chat.Status, chat.Target{}))
		return s, reply.Conflict("cmd_action:nothing_selected")
	}
	if q.line.Has(projectFlag) || q.line.Has(sourceFlag) {
		q.audit.named = first.Name
	}
	return s, nil
}

// addUnstored adds the missed slots that have no runs, because there were too many to store.
func (s *selection) addUnstored(q *query, scope jobs.Query, inScope func(*jobs.Job) bool) {
	for _, job := range q.view.Graph.Jobs() {
		if scope.Job != "" && job.Name != scope.Job || !inScope(job) {
			continue
		}
		for _, slots := range q.view.Flow.Unstored(job, scope.From, scope.To) {
			if q.rights.may(job) {
				s.unstored = append(s.unstored, slots)
				continue
			}
			for _, first := range q.view.Flow.Oldest(slots, 1) {
				s.forbid(first, slots.Count)
			}
		}
	}
}

// selectAllowedRuns is selectRuns for a command that skips the runs on which the sender lacks
// the right. The answer says how many were skipped. If all of them were, the command is refused.
func selectAllowedRuns(q *query) (selection, error) {
	s, err := selectRuns(q)
	if err != nil {
		return s, err
	}
	if len(s.allowed)+len(s.unstored) == 0 {
		return s, q.rights.refuse(s.firstJob())
	}
	noteSkipped(q.reply, s.forbiddenCount)
	return s, nil
}

func noteSkipped(r *reply.Builder, count int) {
	if count > 0 {
		r.AddLead("cmd_action:skipped_for_rights", "count", count)
	}
}

// selectionScope returns the query and the jobs that the command's job, project and date limit a selection to.
func selectionScope(f *finder) (scope jobs.Query, inScope func(*jobs.Job) bool, err error) {
	// The job may be left out before a reason. That is not allowed with --yes: a
	// mistyped name would be taken for the reason, and the command would act on every job.
	switch first := f.line.LeadingName(); {
	case !f.line.TakesText() || first == "" || f.view.SeesName(first):
	case f.line.DateAt(0) != "":
		return scope, nil, syntax.DateNeedsFlag(f.line.DateAt(0))
	case !f.line.Has(yesFlag) && f.beginsWithReason():
		f.line.InsertTarget("")
	}
	project, err := f.project()
	if err != nil {
		return scope, nil, err
	}
	scope = jobs.Query{States: view.BadStates, Undecided: true}
	var job *jobs.Job
	if f.line.Arg(0) != "" {
		if job, err = f.jobToActOn(); err != nil {
			return scope, nil, err
		}
		scope.Job = job.Name
	}
	scope.From, scope.To, err = f.span(job)
	return scope, func(job *jobs.Job) bool { return (project == "" || job.Project == project) && f.view.Sees(job) }, err
}

// runFilter returns the test of --message, --source, --failed or --missed.
func runFilter(q *query) (func(jobs.Run) bool, error) {
	switch {
	case q.line.Has(messageFlag):
		message, err := mergedMessage(q)
		listed := message.Attempts()
		return func(run jobs.Run) bool { return listed[run.Ref()] }, err
	case q.line.Has(sourceFlag):
		return func(run jobs.Run) bool {
			return run.Down != "" && strings.EqualFold(run.Down, q.line.Value(sourceFlag))
		}, nil
	default:
		return func(run jobs.Run) bool { return run.Missed || q.line.Has(failedFlag) }, nil
	}
}

// mergedMessage returns the contents of the message that --message names. They are not filtered by rights.
func mergedMessage(q *query) (alert.Bundle, error) {
	id, ok := alert.BundleID(q.line.Value(messageFlag))
	if !ok {
		return alert.Bundle{}, q.line.Misuse("cmd_action:bad_message_name")
	}
	bundle, found, err := q.store.Bundle(id)
	if !found && err == nil {
		q.reply.Offer(chat.NewButton(chat.Status, chat.Target{}))
		err = reply.NotFound("cmd_action:no_message")
	}
	return bundle, err
}

// noteOverLimit says how many runs a bulk action leaves for the next command. Once the action is done, it offers to continue.
func noteOverLimit(r *reply.Builder, count int) {
	if count == 0 {
		return
	}
	r.AddLead("cmd_action:over_limit", "count", count)
	if r.Result == chat.Changed {
		r.OfferFollowUp(locale.New("cmd_action:next_ones"), r.Command(confirmFlag, pageFlag, yesFlag, previewFlag))
	}
}
