package trigger

import (
	"context"
	"errors"
	"fmt"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// prepare decides what the attempt must do. It changes nothing on the scheduler.
func (s *step) prepare(ctx context.Context) (jobs.Outcome, error) {
	before, err := decode(s.attempt.Previous)
	if err != nil {
		return jobs.Outcome{}, err
	}
	var run Run
	if s.Workflow, err = s.scheduler.Resolve(ctx, s.project, s.workflow); err == nil {
		run, err = s.earlierRun(ctx, before)
	}
	_, down := errors.AsType[*jobs.Unreachable](err)
	unreported := before.Phase == lost || before.Phase == finding || s.follow && before.Phase == watching
	switch {
	case down && s.follow && s.attempt.Previous == nil:
		return s.couldNotCheck(err)
	case err != nil:
		return jobs.Outcome{}, err
	case run.ID == "" && s.follow:
		s.enter(seeking)
		return s.seek(ctx)
	case run.State == jobs.Running, run.State == jobs.Passed && unreported, run.ID != "" && s.follow && unreported:
		// The run is still going, or has a result that Sluice has not reported yet. Neither needs a
		// rerun.
		s.adopt(run.ID)
		s.RerunPending = !s.follow && before.Phase != ended && before.Phase != lost // the previous attempt was cancelled
		return s.judge(ctx, run)
	case s.Workflow.Paused:
		return jobs.Outcome{State: jobs.Failed, Fault: "paused", Reason: locale.New("trigger:paused", "workflow", s.name(), "scheduler", s.scheduler.Product().Name)}, nil
	case run.ID != "":
		return s.rerunUnlessIdle(ctx, run)
	}
	if s.Mark, err = s.scheduler.Mark(ctx, s.Workflow); err != nil {
		return jobs.Outcome{}, err
	}
	s.enter(starting)
	return s.continueNow(locale.New("trigger:starting", "workflow", s.name())), nil
}

// earlierRun returns the previous attempt's remote run, if it had one and that still exists.
func (s *step) earlierRun(ctx context.Context, before progress) (Run, error) {
	if before.Workflow.Project != s.Workflow.Project || before.Workflow.ID != s.Workflow.ID {
		return Run{}, nil // the job now names another workflow
	}
	if before.RunID != "" {
		run, err := s.scheduler.Run(ctx, s.Workflow, before.RunID)
		if errors.Is(err, ErrNoRun) {
			return Run{}, nil
		}
		return run, err
	}
	if s.follow || before.Phase == ended {
		return Run{}, nil
	}
	// The previous attempt's request may have arrived after all.
	runs, err := s.scheduler.Started(ctx, s.Workflow, s.order(s.attempt), before.Mark)
	if err != nil || len(runs) == 0 {
		return Run{}, err
	}
	return runs[0], nil
}

func (s *step) adopt(id string) {
	s.enter(watching)
	s.RunID = id
}

func (s *step) rerunUnlessIdle(ctx context.Context, run Run) (jobs.Outcome, error) {
	idle, err := s.idle(ctx, run)
	if err != nil {
		return jobs.Outcome{}, err
	}
	if !idle.IsZero() {
		return s.didNothing(run, idle), nil
	}
	return s.intendRerun(run), nil
}

func (s *step) intendRerun(run Run) jobs.Outcome {
	s.enter(rerunning)
	s.RunID = run.ID
	s.Round = run.Round
	s.RerunPending = false
	return s.continueNow(locale.New("trigger:rerunning", "run", s.title()))
}

// start waits for the response even if the step is cancelled, so that Cancel knows what to stop. So
// does rerun.
func (s *step) start(ctx context.Context) (jobs.Outcome, error) {
	if ctx.Err() != nil {
		return jobs.Outcome{}, context.Cause(ctx)
	}
	id, err := s.scheduler.Start(context.WithoutCancel(ctx), s.Workflow, s.order(s.attempt))
	if taken, ok := errors.AsType[*Taken](err); ok {
		return s.taken(ctx, taken)
	}
	if _, down := errors.AsType[*jobs.Unreachable](err); down && s.attempt.Resumed {
		// The same order may have gone through before the restart.
		s.enter(finding)
		s.Doubt = restarted
		return s.couldNotCheck(err)
	}
	if id != "" {
		s.adopt(id)
		return s.pollLater(locale.New("trigger:started", "run", s.title())), nil
	}
	return s.sent(finding, err)
}

func (s *step) rerun(ctx context.Context) (jobs.Outcome, error) {
	if ctx.Err() != nil {
		return jobs.Outcome{}, context.Cause(ctx)
	}
	return s.sent(awaitingRerun, s.scheduler.Rerun(context.WithoutCancel(ctx), s.Workflow, s.RunID))
}

// sent moves on to waiting for the effect of a request, unless the request was refused.
func (s *step) sent(next phase, err error) (jobs.Outcome, error) {
	if err != nil && !errors.Is(err, jobs.ErrUnknownOutcome) {
		s.enter(ended)
		return jobs.Outcome{}, fmt.Errorf("%s was not started: %w", s.name(), err)
	}
	s.enter(next)
	if err != nil {
		s.Doubt = locale.Verbatim(err.Error())
	}
	return s.pending(), nil
}

func (s *step) taken(ctx context.Context, t *Taken) (jobs.Outcome, error) {
	switch byHand := s.attempt.Run == 0; {
	case t.Ours && byHand && t.Run.State != jobs.Running:
		// `sluice run` stores no attempts, so running it again is how a person reruns.
		return s.rerunUnlessIdle(ctx, t.Run)
	case t.Ours && (byHand || s.attempt.Resumed || s.attempt.Number > 1):
		// On an uninterrupted first attempt, such a run can only have come from `sluice run`.
		s.adopt(t.Run.ID)
		return s.judge(ctx, t.Run)
	case t.OtherJob:
		s.enter(ended)
		return jobs.Outcome{State: jobs.Failed, Fault: "run of another job", Reason: locale.New("trigger:run_of_other_job", "workflow", s.name(), "id", t.Run.ID)}, nil
	}
	// Its result cannot be used, because it may have run before the data was right.
	s.enter(ended)
	s.RunID = t.Run.ID
	return jobs.Outcome{State: jobs.Interrupted, Fault: "run already exists", Reason: locale.New("trigger:run_exists", "run", s.title(), "status", t.Run.Status)}, nil
}

var errNotYet = errors.New("the run has not appeared yet; stop it there once it does")

// stop tries once to stop the remote run that this attempt may have started.
func (s *step) stop(ctx context.Context) error {
	var run Run
	var err error
	switch s.Phase {
	case starting, finding:
		runs, err := s.scheduler.Started(ctx, s.Workflow, s.order(s.attempt), s.Mark)
		switch {
		case err != nil:
			return err
		case len(runs) == 1:
			run = runs[0]
		case len(runs) > 1:
			return errors.New("several runs match; stop the right one there")
		case s.Phase == finding:
			return errNotYet
		}
	case rerunning, awaitingRerun, watching:
		if run, err = s.scheduler.Run(ctx, s.Workflow, s.RunID); errors.Is(err, ErrNoRun) {
			return nil
		} else if err != nil {
			return err
		}
		if s.stale(run) {
			return errNotYet
		}
	}
	if run.State != jobs.Running {
		return nil
	}
	return s.scheduler.Stop(ctx, s.Workflow, run.ID)
}
