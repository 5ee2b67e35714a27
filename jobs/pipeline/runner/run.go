package runner

import (
	"context"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// Run takes a job from its first step to its verdict, here and now, sleeping through
// waits and retries. a gives the slot; onWait is told each new reason for waiting.
func (r Runner) Run(ctx context.Context, job *jobs.Job, a jobs.Attempt, onWait func(locale.Text)) jobs.Run {
	for a.Number = 1; ; a.Number++ {
		run := r.attempt(ctx, job, a, onWait)
		if ctx.Err() != nil || !ShouldRetry(job, run.State, a.Number-1) {
			return run
		}
		onWait(locale.Textf("%s; trying again in %s", "%s；%s 后重试", run.Reason, job.RetryDelay))
		if jobs.Sleep(ctx, r.Clock, r.Clock.Now(), job.RetryDelay) != nil {
			return run
		}
		a.Previous = run.Checkpoints.Current
	}
}

func (r Runner) attempt(ctx context.Context, job *jobs.Job, a jobs.Attempt, onWait func(locale.Text)) jobs.Run {
	zone := a.Slot.Location()
	a.Started = r.Clock.Now().In(zone)
	run := jobs.Run{Job: job.Name, Project: job.Project, Slot: a.Slot, Attempt: a.Number, Started: a.Started}
	for !run.State.Done() {
		a.Now = r.Clock.Now().In(zone)
		out := r.Step(ctx, job, a)
		if out.State == jobs.Waiting && !out.Reason.Equal(run.Reason) {
			onWait(out.Reason)
		}
		if out.Checkpoint != nil {
			a.Checkpoint = out.Checkpoint
		}
		for _, line := range out.Log {
			run.Log = append(run.Log, jobs.LogLine{At: a.Now, Text: line})
		}
		run.State, run.Reason, run.Rules, run.Post, run.Checkpoints.Current = out.State, out.Reason, out.Rules, out.Post, a.Checkpoint
		if run.State == jobs.Waiting {
			r.sleep(ctx, job, &run, out)
		}
	}
	if _, remote := job.Kind.(jobs.Canceller); remote && run.State == jobs.Interrupted && a.Checkpoint != nil {
		r.Cancel(context.WithoutCancel(ctx), job, a)
	}
	run.Finished = r.Clock.Now().In(zone)
	return run
}

// sleep waits for the next step, and interrupts the run if that never comes.
func (r Runner) sleep(ctx context.Context, job *jobs.Job, run *jobs.Run, out jobs.Outcome) {
	wake, deadline := out.WakeAt, run.Started.Add(job.Timeout)
	timesOut := job.Timeout > 0 && !wake.Before(deadline)
	if timesOut {
		wake = deadline
	}
	if now := r.Clock.Now(); jobs.Sleep(ctx, r.Clock, now, wake.Sub(now)) != nil {
		run.State, run.Reason = jobs.Interrupted, locale.Textf("cancelled", "已取消")
	} else if timesOut && !r.Clock.Now().Before(deadline) {
		run.State, run.Reason = jobs.Interrupted, TimedOut(job.Timeout, job.Kind.Traits())
	}
}
