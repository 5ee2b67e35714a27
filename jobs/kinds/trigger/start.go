package trigger

import (
	"context"
	"errors"
	"fmt"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// prepare decides, by reading only, what the attempt must do.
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
	unseen := before.Phase == lost || before.Phase == finding || s.follow && before.Phase == watching
	switch {
	case down && s.follow && s.attempt.Previous == nil:
		return s.blind(err)
	case err != nil:
		return jobs.Outcome{}, err
	case run.ID == "" && s.follow:
		s.enter(seeking)
		return s.seek(ctx)
	case run.State == jobs.Running, run.State == jobs.Passed && unseen, run.ID != "" && s.follow && unseen:
		// It is going, or has a verdict that nobody here has heard. Neither calls for another round.
		s.adopt(run.ID)
		s.Owed = !s.follow && before.Phase != ended && before.Phase != lost // so it was cancelled
		return s.judge(ctx, run)
	case s.Workflow.Paused:
		return jobs.Outcome{State: jobs.Failed, Fault: "paused", Reason: locale.Textf(
			"%s is paused in %s, so its run would never begin; unpause it and rerun",
			"%s 在 %s 中已暂停，触发后也不会运行；请启用后重跑", s.name(), s.scheduler.Product().Name)}, nil
	case run.ID != "":
		return s.rerunUnlessIdle(ctx, run)
	}
	if s.Mark, err = s.scheduler.Mark(ctx, s.Workflow); err != nil {
		return jobs.Outcome{}, err
	}
	s.enter(starting)
	return s.atOnce(locale.Textf("starting %s", "正在启动 %s", s.name())), nil
}

// earlierRun returns the remote run of the attempt before, if it had one that is still there.
func (s *step) earlierRun(ctx context.Context, before progress) (Run, error) {
	if before.Workflow.Project != s.Workflow.Project || before.Workflow.ID != s.Workflow.ID {
		return Run{}, nil // the job has been pointed at another workflow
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
	// Its start may have arrived after all.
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
	s.RunID, s.Round, s.Owed = run.ID, run.Round, false
	return s.atOnce(locale.Textf("rerunning %s", "正在重跑 %s", s.title()))
}

// start and rerun hear the answer out even when cancelled, so that Cancel knows what to stop.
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
		return s.blind(err)
	}
	if id != "" {
		s.adopt(id)
		return s.later(locale.Textf("started %s", "已启动 %s", s.title())), nil
	}
	return s.sent(finding, err)
}

func (s *step) rerun(ctx context.Context) (jobs.Outcome, error) {
	if ctx.Err() != nil {
		return jobs.Outcome{}, context.Cause(ctx)
	}
	return s.sent(reviving, s.scheduler.Rerun(context.WithoutCancel(ctx), s.Workflow, s.RunID))
}

// sent goes on to await the effect of a call, unless it was refused.
func (s *step) sent(next phase, err error) (jobs.Outcome, error) {
	if err != nil && !errors.Is(err, jobs.ErrUnknownOutcome) {
		s.enter(ended)
		return jobs.Outcome{}, fmt.Errorf("%s was not started: %w", s.name(), err)
	}
	if s.enter(next); err != nil {
		s.Doubt = err.Error()
	}
	return s.pending(), nil
}

func (s *step) taken(ctx context.Context, t *Taken) (jobs.Outcome, error) {
	switch byHand := s.attempt.Run == 0; {
	case t.Ours && byHand && t.Run.State != jobs.Running:
		// `sluice run` keeps no attempts, so running it again is its way to rerun.
		return s.rerunUnlessIdle(ctx, t.Run)
	case t.Ours && (byHand || s.attempt.Resumed || s.attempt.Number > 1):
		// On a first try that nothing cut short, it can only be from `sluice run`.
		s.adopt(t.Run.ID)
		return s.judge(ctx, t.Run)
	case t.OtherJob:
		s.enter(ended)
		return jobs.Outcome{State: jobs.Failed, Fault: "run of another job", Reason: locale.Textf(
			"%s takes one run for each time, and another job made it (%s); give the two jobs different slots",
			"%s 同一时间只能有一次运行，且已由另一个任务创建（%s）；请错开两个任务的时间", s.name(), t.Run.ID)}, nil
	}
	// Its verdict is not ours to take: it may have run before the data was right.
	s.enter(ended)
	s.RunID = t.Run.ID
	return jobs.Outcome{State: jobs.Interrupted, Fault: "run already exists", Reason: locale.Textf(
		"%s already exists for this time (%s), and this attempt did not start it; rerun to run it again, or set `follow: true` to only observe it",
		"%s 在该时间已存在（%s），且不是本次尝试启动的；重跑可使其重新运行，或设置 `follow: true` 只做观察", s.title(), t.Run.Status)}, nil
}

var errNotYet = errors.New("the run has not appeared yet; stop it there once it does")

// stop tries once to stop whatever the checkpoint may have set going.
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
	case rerunning, reviving, watching:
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
