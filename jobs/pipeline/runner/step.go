// Package runner calls a kind's steps, with the timeouts and retries of its job.
// The engine uses it to run single steps, and `sluice run` uses it to run a job to its end.
package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/sourcegraph/conc/panics"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/login"
)

const (
	defaultStepTimeout = time.Hour
	cancelTimeout      = time.Minute
	// stopTimeout is how long a step may take to return after its context has ended.
	stopTimeout = 30 * time.Second
)

// Runner runs steps.
type Runner struct {
	Clock  jobs.Clock
	Log    *slog.Logger
	Redact func(string) string
}

var errTimeout = errors.New("timed out")

// Step runs one step. Whatever the kind does, the outcome has a valid state and its texts are masked.
func (r Runner) Step(ctx context.Context, job *jobs.Job, a jobs.Attempt) jobs.Outcome {
	limit := cmp.Or(job.Timeout, job.Kind.Traits().StepTimeout, defaultStepTimeout)
	left := limit
	if job.Timeout > 0 {
		left -= a.Now.Sub(a.Started)
	}
	ctx, cancel := context.WithTimeoutCause(login.Requested(ctx, a.Asked), left, errTimeout)
	defer cancel()

	out, err := r.guard(ctx, job, func() (jobs.Outcome, error) { return job.Kind.Step(ctx, a) })
	if err != nil {
		out.Fault = jobs.FaultOf(err)
	}
	switch {
	// If the step reached a verdict, that verdict counts even though the time has just run out.
	case ctx.Err() != nil && (err != nil || out.State == jobs.Interrupted || out.State == jobs.Failed):
		reason := locale.New("runner:cancelled")
		if errors.Is(context.Cause(ctx), errTimeout) {
			// The lines after the first are output, such as the last lines of a script, so they are kept.
			_, output, _ := strings.Cut(out.Reason.String(), "\n")
			reason = locale.Join(locale.Lines, TimedOut(job, limit), locale.Verbatim(output))
			out.Fault = "timeout"
		}
		out.State = jobs.Interrupted
		out.Reason = reason
		out.Down = ""
	case errors.Is(err, jobs.ErrUnknownOutcome):
		out.State = jobs.Interrupted
		out.Reason = locale.Verbatim(err.Error())
	case err != nil:
		out.State = jobs.Failed
		out.Reason = jobs.ErrorText(err)
		if down, ok := errors.AsType[*jobs.Unreachable](err); ok {
			out.Down = down.Source
		}
	case !out.State.Done() && out.State != jobs.Waiting:
		out.State = jobs.Failed
		out.Reason = locale.New("runner:no_verdict")
	}
	return r.mask(out)
}

// Cancel stops an attempt's remote work. The outcome is Failed if that did not work, and otherwise empty.
func (r Runner) Cancel(ctx context.Context, job *jobs.Job, a jobs.Attempt) jobs.Outcome {
	ctx, cancel := context.WithTimeout(ctx, cancelTimeout)
	defer cancel()
	out, err := r.guard(ctx, job, func() (jobs.Outcome, error) { return jobs.Outcome{}, job.Kind.(jobs.Canceller).Cancel(ctx, a) })
	if err != nil {
		r.Log.Warn("remote work could not be stopped", "job", job.Name, "error", err)
		out.State = jobs.Failed
		out.Reason = locale.Verbatim(err.Error())
		out.Log = []locale.Text{locale.New("runner:cancel_failed", "error", out.Reason)}
	}
	return r.mask(out)
}

// guard calls a kind, and turns a panic or a hang into an error.
func (r Runner) guard(ctx context.Context, job *jobs.Job, call func() (jobs.Outcome, error)) (jobs.Outcome, error) {
	var out jobs.Outcome
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		if p := panics.Try(func() { out, err = call() }); p != nil {
			err = r.panicError(job, p)
		}
	}()
	select {
	case <-done:
	case <-ctx.Done():
	}
	select {
	case <-done:
		return out, err
	case <-time.After(stopTimeout):
		r.Log.Error("a step did not stop when told to", "job", job.Name)
		return jobs.Outcome{}, context.Cause(ctx)
	}
}

func (r Runner) panicError(job *jobs.Job, p *panics.Recovered) error {
	// A panic in one of the step's other goroutines arrives wrapped, and has its own stack.
	if inner, ok := p.Value.(*panics.Recovered); ok {
		return r.panicError(job, inner)
	}
	r.Log.Error("a step panicked", "job", job.Name, "panic", p.Value, "stack", string(p.Stack))
	if job.Kind.Traits().Effects {
		return fmt.Errorf("internal error: %v; %w", p.Value, jobs.ErrUnknownOutcome)
	}
	return fmt.Errorf("internal error: %v", p.Value)
}

// TimedOut is the reason of an attempt that ran out of time.
func TimedOut(job *jobs.Job, limit time.Duration) locale.Text {
	if job.Kind.Traits().Effects {
		return locale.New("runner:timed_out_unknown", "limit", limit)
	}
	return locale.New("runner:timed_out", "limit", limit)
}

// ShouldRetry reports whether an attempt that ended in a state is retried automatically. Bad data
// is never retried, and neither is a side effect whose outcome is unknown.
func ShouldRetry(job *jobs.Job, state jobs.State, retried int) bool {
	return retried < job.Retries && (state == jobs.Failed || state == jobs.Interrupted && !job.Kind.Traits().Effects)
}
