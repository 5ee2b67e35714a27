package runner

import (
	"context"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// Run runs one slot of a job to its verdict in the calling goroutine, and sleeps during waits and
// between retries. It calls onWait with each new reason for waiting.
func (r Runner) Run(ctx context.Context, job *jobs.Job, a jobs.Attempt, onWait func(locale.Text)) jobs.Run {
	for a.Number = 1; ; a.Number++ {
		run := r.attempt(ctx, job, a, onWait)
		if ctx.Err() != nil || !ShouldRetry(job, run.State, a.Number-1) {
			return run
		}
		onWait(locale.New("runner:retrying", "reason", run.Reason, "delay", job.RetryDelay))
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
		run.State = out.State
		run.Reason = out.Reason
		run.Rules = out.Rules
		run.Post = out.Post
		if run.State == jobs.Waiting {
			r.sleep(ctx, job, &run, out.WakeAt)
		}
	}
	if _, remote := job.Kind.(jobs.Canceller); remote && run.State == jobs.Interrupted && a.Checkpoint != nil {
		r.Cancel(context.WithoutCancel(ctx), job, a)
	}
	run.Checkpoints.Current = a.Checkpoint
	run.Finished = r.Clock.Now().In(zone)
	return run
}

// sleep waits for the next step. It interrupts the run if it is cancelled or times out first.
func (r Runner) sleep(ctx context.Context, job *jobs.Job, run *jobs.Run, wake time.Time) {
	deadline := run.Started.Add(job.Timeout)
	timesOut := job.Timeout > 0 && !wake.Before(deadline)
	if timesOut {
		wake = deadline
	}
	if now := r.Clock.Now(); jobs.Sleep(ctx, r.Clock, now, wake.Sub(now)) != nil {
		run.State = jobs.Interrupted
		run.Reason = locale.New("runner:cancelled")
	} else if timesOut && !r.Clock.Now().Before(deadline) {
		run.State = jobs.Interrupted
		run.Reason = TimedOut(job, job.Timeout)
	}
}
