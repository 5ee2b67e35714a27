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
	// doubtFor is how long a request that may not have arrived is given to show.
	doubtFor = time.Minute
	// patience is how long an accepted request may take to show, and how long the
	// scheduler may be out of reach, before a person is told.
	patience = 30 * time.Minute
	// timerLag is how late the other scheduler's timer may be.
	timerLag = 5 * time.Minute

	fastestPoll = time.Second
	slowestPoll = 30 * time.Second
	shownTasks  = 10
)

// find looks for the run that a start made.
func (s *step) find(ctx context.Context) (jobs.Outcome, error) {
	runs, err := s.scheduler.Started(ctx, s.Workflow, s.order(s.attempt), s.Mark)
	if err != nil {
		return s.blind(err)
	}
	s.Blind = time.Time{}
	switch len(runs) {
	case 0:
		return s.pending(), nil
	case 1:
		s.adopt(runs[0].ID)
		return s.judge(ctx, runs[0])
	}
	return s.giveUp(locale.Textf("%s has %d new runs for this time, and any could be ours", "%s 在该时间有 %d 个新实例，无法确定是哪一个", s.name(), len(runs))), nil
}

// seek looks for the run that the other scheduler starts by itself.
func (s *step) seek(ctx context.Context) (jobs.Outcome, error) {
	from, to := s.span(s.attempt)
	runs, err := s.scheduler.Scheduled(ctx, s.Workflow, from, to)
	if err != nil {
		return s.blind(err)
	}
	s.Blind = time.Time{}
	if len(runs) > 0 {
		distance := func(r Run) time.Duration { return r.Time.Sub(s.attempt.Slot).Abs() }
		run := slices.MinFunc(runs, func(a, b Run) int { return cmp.Compare(distance(a), distance(b)) })
		// At the slot itself its own run is not there yet, and an earlier one must not stand in.
		if !run.Time.Before(s.attempt.Slot) || s.attempt.NextSlot.IsZero() || s.attempt.Now.Sub(s.attempt.Slot) >= min(distance(run), timerLag) {
			s.adopt(run.ID)
			return s.judge(ctx, run)
		}
	}
	product := s.scheduler.Product().Name
	if s.attempt.Now.Before(to) || len(runs) > 0 {
		return s.later(locale.Textf("%s has not started %s yet", "%s 尚未启动 %s", product, s.name())), nil
	}
	s.enter(ended)
	return jobs.Outcome{State: jobs.NotPassed, Reason: locale.Textf("%s has no run of %s scheduled from %s to %s", "%s 中没有 %s 在 %s 至 %s 之间调度的实例",
		product, s.name(), from.Format(time.DateTime), to.Format(time.DateTime))}, nil
}

func (s *step) watch(ctx context.Context) (jobs.Outcome, error) {
	run, err := s.scheduler.Run(ctx, s.Workflow, s.RunID)
	if errors.Is(err, ErrNoRun) {
		return s.giveUp(locale.Textf("%s has been deleted", "%s 已被删除", s.title())), nil
	}
	if err != nil {
		return s.blind(err)
	}
	// A success takes one more request to judge, and that one may be what keeps failing.
	if run.State != jobs.Passed || s.stale(run) {
		s.Blind = time.Time{}
	}
	if s.stale(run) {
		return s.pending(), nil
	}
	if s.Phase != watching {
		s.adopt(run.ID)
	}
	return s.judge(ctx, run)
}

// stale reports whether a run still shows the verdict from before its rerun.
func (s *step) stale(run Run) bool {
	return s.Phase == reviving && run.State != jobs.Running && run.Round == s.Round
}

func (s *step) judge(ctx context.Context, run Run) (jobs.Outcome, error) {
	switch {
	case run.State == jobs.Running:
		return s.later(locale.Textf("%s is %s", "%s 状态为 %s", s.title(), run.Status)), nil
	case run.State == jobs.Interrupted && s.Owed:
		return s.intendRerun(run), nil
	}
	idle, err := s.idle(ctx, run)
	if err != nil {
		return s.blind(err)
	}
	if !idle.IsZero() {
		return s.didNothing(run, idle), nil
	}
	s.enter(ended)
	out := jobs.Outcome{State: run.State, Reason: locale.Textf("%s ended as %s", "%s 已结束，状态为 %s", s.title(), run.Status)}
	if run.State == jobs.Passed {
		return out, nil
	}
	tasks, err := s.scheduler.FailedTasks(ctx, s.Workflow, run.ID)
	if err != nil {
		out.Log = []string{"its failed tasks could not be listed: " + err.Error()}
	}
	if tasks = slices.Compact(slices.Sorted(slices.Values(tasks))); len(tasks) > shownTasks {
		tasks = append(tasks[:shownTasks], "…")
	}
	out.Fault = jobs.Faultf("workflow %s %q", run.Status, tasks)
	if len(tasks) > 0 {
		out.Reason = locale.Textf("%s; failed tasks: %s", "%s；失败的任务：%s", out.Reason, strings.Join(tasks, ", "))
	}
	return out, nil
}

// idle says why a run that the scheduler calls successful did no work, if that is so.
func (s *step) idle(ctx context.Context, run Run) (locale.Text, error) {
	if run.State != jobs.Passed {
		return locale.Text{}, nil
	}
	return s.scheduler.Idle(ctx, s.Workflow, run.ID)
}

// didNothing asks for the run to be deleted, since it would have no tasks when rerun either.
func (s *step) didNothing(run Run, cause locale.Text) jobs.Outcome {
	s.enter(ended)
	s.RunID = run.ID
	return jobs.Outcome{State: jobs.Failed, Fault: "no task ran", Reason: locale.Textf(
		"%s ended as %s but ran no task: %s; correct that, delete that run in %s, and rerun",
		"%s 状态为 %s，但没有运行任何任务：%s；请修正后在 %s 中删除该实例，再重跑", s.title(), run.Status, cause, s.scheduler.Product().Name)}
}

// pending waits for a start or rerun to show. It is never sent again on a guess.
func (s *step) pending() jobs.Outcome {
	switch waited := s.attempt.Now.Sub(s.Since); {
	case s.Doubt != "" && waited >= doubtFor:
		return s.giveUp(locale.Textf("%s has not begun, and may never have been asked to (%s)", "%s 没有开始运行，请求可能未送达（%s）", s.title(), s.Doubt))
	case waited >= patience:
		return s.giveUp(locale.Textf("%s was accepted, but has not begun within %s", "%s 已被受理，但 %s 内没有开始运行", s.title(), patience))
	}
	return s.later(locale.Textf("waiting for %s to begin", "等待 %s 开始运行", s.title()))
}

// blind rides out an outage: the remote run goes on whether we can see it or not.
func (s *step) blind(err error) (jobs.Outcome, error) {
	if errors.Is(err, context.Canceled) {
		return jobs.Outcome{}, err
	}
	reason := locale.Textf("could not check %s: %v", "无法检查 %s：%v", s.title(), err)
	if s.Blind.IsZero() {
		s.Blind = s.attempt.Now
	}
	if s.attempt.Now.Sub(s.Blind) < patience {
		return s.later(reason), nil
	}
	out := s.giveUp(reason)
	if down, ok := errors.AsType[*jobs.Unreachable](err); ok {
		out.Down = down.Source
	}
	return out, nil
}

func (s *step) giveUp(why locale.Text) jobs.Outcome {
	// Were it forgotten that this is a rerun, the old verdict would pass for a new one.
	if s.Phase == reviving {
		s.enter(ended)
	} else {
		s.enter(lost)
	}
	return jobs.Outcome{State: jobs.Interrupted, Reason: locale.Textf("%s; look in %s before you rerun it", "%s；请先在 %s 中核实再重跑", why, s.scheduler.Product().Name)}
}

func (s *step) title() locale.Text {
	if s.RunID == "" {
		return locale.Verbatim(s.name())
	}
	return locale.Textf("%s (run %s)", "%s（实例 %s）", s.name(), s.RunID)
}

// atOnce has the checkpoint committed before the next step acts on it.
func (s *step) atOnce(reason locale.Text) jobs.Outcome {
	return jobs.Outcome{State: jobs.Waiting, Reason: reason, WakeAt: s.attempt.Now}
}

// later polls less often the longer the wait has lasted.
func (s *step) later(reason locale.Text) jobs.Outcome {
	pause := min(max(s.attempt.Now.Sub(s.Since)/10, fastestPoll), slowestPoll)
	return jobs.Outcome{State: jobs.Waiting, Reason: reason, WakeAt: s.attempt.Now.Add(pause)}
}
