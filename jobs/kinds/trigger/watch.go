package trigger

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

const (
	// maxWaitInDoubt is how long to wait for the effect of a request that may not have arrived.
	maxWaitInDoubt = time.Minute
	// maxWait is how long to wait for the effect of an accepted request, or for an unreachable
	// scheduler, before a person is notified.
	maxWait = 30 * time.Minute
	// timerLag is how late the other scheduler's timer may be.
	timerLag = 5 * time.Minute

	fastestPoll = time.Second
	slowestPoll = 30 * time.Second
	shownTasks  = 10
)

// find looks for the run that Start created.
func (s *step) find(ctx context.Context) (jobs.Outcome, error) {
	runs, err := s.scheduler.Started(ctx, s.Workflow, s.order(s.attempt), s.Mark)
	if err != nil {
		return s.couldNotCheck(err)
	}
	s.UnreachableSince = time.Time{}
	switch len(runs) {
	case 0:
		return s.pending(), nil
	case 1:
		s.adopt(runs[0].ID)
		return s.judge(ctx, runs[0])
	}
	return s.giveUp(locale.New("trigger:several_new_runs", "workflow", s.name(), "count", len(runs))), nil
}

// seek looks for the run that the other scheduler starts by itself.
func (s *step) seek(ctx context.Context) (jobs.Outcome, error) {
	from, to := s.span(s.attempt)
	runs, err := s.scheduler.Scheduled(ctx, s.Workflow, from, to)
	if err != nil {
		return s.couldNotCheck(err)
	}
	s.UnreachableSince = time.Time{}
	if len(runs) > 0 {
		distance := func(r Run) time.Duration { return r.Time.Sub(s.attempt.Slot).Abs() }
		run := slices.MinFunc(runs, func(a, b Run) int { return cmp.Compare(distance(a), distance(b)) })
		// Right at the slot, the slot's own run may not exist yet, and an earlier run must not be
		// taken for it.
		if !run.Time.Before(s.attempt.Slot) || s.attempt.NextSlot.IsZero() || s.attempt.Now.Sub(s.attempt.Slot) >= min(distance(run), timerLag) {
			s.adopt(run.ID)
			return s.judge(ctx, run)
		}
	}
	product := s.scheduler.Product().Name
	if s.attempt.Now.Before(to) || len(runs) > 0 {
		return s.pollLater(locale.New("trigger:not_started_yet", "scheduler", product, "workflow", s.name())), nil
	}
	s.enter(ended)
	return jobs.Outcome{State: jobs.NotPassed, Reason: locale.New("trigger:no_scheduled_run", "scheduler", product, "workflow", s.name(), "from", from.Format(time.DateTime), "to", to.Format(time.DateTime))}, nil
}

func (s *step) watch(ctx context.Context) (jobs.Outcome, error) {
	run, err := s.scheduler.Run(ctx, s.Workflow, s.RunID)
	if errors.Is(err, ErrNoRun) {
		return s.giveUp(locale.New("trigger:run_deleted", "run", s.title())), nil
	}
	if err != nil {
		return s.couldNotCheck(err)
	}
	// Judging a success takes one more request, and that request may be the one that keeps failing.
	if run.State != jobs.Passed || s.stale(run) {
		s.UnreachableSince = time.Time{}
	}
	if s.stale(run) {
		return s.pending(), nil
	}
	if s.Phase != watching {
		s.adopt(run.ID)
	}
	return s.judge(ctx, run)
}

// stale reports whether a run still shows the result from before its rerun.
func (s *step) stale(run Run) bool {
	return s.Phase == awaitingRerun && run.State != jobs.Running && run.Round == s.Round
}

func (s *step) judge(ctx context.Context, run Run) (jobs.Outcome, error) {
	switch {
	case run.State == jobs.Running:
		return s.pollLater(locale.New("trigger:run_status", "run", s.title(), "status", run.Status)), nil
	case run.State == jobs.Interrupted && s.RerunPending:
		return s.intendRerun(run), nil
	}
	idle, err := s.idle(ctx, run)
	if err != nil {
		return s.couldNotCheck(err)
	}
	if !idle.IsZero() {
		return s.didNothing(run, idle), nil
	}
	s.enter(ended)
	out := jobs.Outcome{State: run.State, Reason: locale.New("trigger:run_ended", "run", s.title(), "status", run.Status)}
	if run.State == jobs.Passed {
		return out, nil
	}
	tasks, err := s.scheduler.FailedTasks(ctx, s.Workflow, run.ID)
	if err != nil {
		out.Log = []locale.Text{locale.New("trigger:tasks_not_listed", "error", err)}
	}
	tasks = slices.Compact(slices.Sorted(slices.Values(tasks)))
	if len(tasks) > shownTasks {
		tasks = append(tasks[:shownTasks], "…")
	}
	out.Fault = jobs.Faultf("workflow %s %q", run.Status, tasks)
	if len(tasks) > 0 {
		out.Reason = locale.New("trigger:failed_tasks", "reason", out.Reason, "tasks", strings.Join(tasks, ", "))
	}
	return out, nil
}

// idle returns the likely cause if the scheduler reports success for a run that did no work.
func (s *step) idle(ctx context.Context, run Run) (locale.Text, error) {
	if run.State != jobs.Passed {
		return locale.Text{}, nil
	}
	return s.scheduler.Idle(ctx, s.Workflow, run.ID)
}

// didNothing asks the person to delete the run, because a rerun of it would have no tasks either.
func (s *step) didNothing(run Run, cause locale.Text) jobs.Outcome {
	s.enter(ended)
	s.RunID = run.ID
	return jobs.Outcome{State: jobs.Failed, Fault: "no task ran", Reason: locale.New("trigger:no_task_ran", "run", s.title(), "status", run.Status, "cause", cause, "scheduler", s.scheduler.Product().Name)}
}

// pending waits for a start or rerun to take effect. A request is never repeated on a guess.
func (s *step) pending() jobs.Outcome {
	switch waited := s.attempt.Now.Sub(s.Since); {
	case !s.Doubt.IsZero() && waited >= maxWaitInDoubt:
		return s.giveUp(locale.New("trigger:request_in_doubt", "run", s.title(), "error", s.Doubt))
	case waited >= maxWait:
		return s.giveUp(locale.New("trigger:accepted_not_begun", "run", s.title(), "duration", maxWait))
	}
	return s.pollLater(locale.New("trigger:waiting_to_begin", "run", s.title()))
}

// couldNotCheck waits through an outage, because the remote run goes on whether or not we can see
// it.
func (s *step) couldNotCheck(err error) (jobs.Outcome, error) {
	if errors.Is(err, context.Canceled) {
		return jobs.Outcome{}, err
	}
	reason := locale.New("wait:could_not_check", "what", s.title(), "error", err)
	if s.UnreachableSince.IsZero() {
		s.UnreachableSince = s.attempt.Now
	}
	if s.attempt.Now.Sub(s.UnreachableSince) < maxWait {
		return s.pollLater(reason), nil
	}
	out := s.giveUp(reason)
	if down, ok := errors.AsType[*jobs.Unreachable](err); ok {
		out.Down = down.Source
	}
	return out, nil
}

func (s *step) giveUp(why locale.Text) jobs.Outcome {
	// The attempt must not end as lost here, or the next would take the old result for a new one.
	if s.Phase == awaitingRerun {
		s.enter(ended)
	} else {
		s.enter(lost)
	}
	return jobs.Outcome{State: jobs.Interrupted, Reason: locale.New("trigger:check_before_rerun", "reason", why, "scheduler", s.scheduler.Product().Name)}
}

func (s *step) title() locale.Text {
	if s.RunID == "" {
		return locale.Verbatim(s.name())
	}
	return locale.New("trigger:run", "workflow", s.name(), "id", s.RunID)
}

// continueNow ends the step so that its checkpoint is committed before the next step acts on it.
func (s *step) continueNow(reason locale.Text) jobs.Outcome {
	return jobs.Outcome{State: jobs.Waiting, Reason: reason, WakeAt: s.attempt.Now}
}

// pollLater polls less often the longer the wait has lasted.
func (s *step) pollLater(reason locale.Text) jobs.Outcome {
	pause := min(max(s.attempt.Now.Sub(s.Since)/10, fastestPoll), slowestPoll)
	return jobs.Outcome{State: jobs.Waiting, Reason: reason, WakeAt: s.attempt.Now.Add(pause)}
}
