// Package runner calls a kind's steps, with the timeouts and retries of its job.
// The engine uses it a step at a time, and `sluice run` a whole attempt at a time.
package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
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
	// grace is how long a step may take to notice that its context has ended.
	grace = 30 * time.Second
)

// Runner runs steps.
type Runner struct {
	Clock  jobs.Clock
	Log    *slog.Logger
	Redact func(string) string
}

var errTimeout = errors.New("timed out")

// Step runs one step. Whatever the kind does, the outcome has a valid state and
// has passed the exit.
func (r Runner) Step(ctx context.Context, job *jobs.Job, a jobs.Attempt) jobs.Outcome {
	traits := job.Kind.Traits()
	limit := cmp.Or(traits.StepTimeout, defaultStepTimeout)
	left := limit
	if job.Timeout > 0 {
		limit, left = job.Timeout, job.Timeout-a.Now.Sub(a.Started)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, left, errTimeout)
	defer cancel()
	ctx = login.Requested(ctx, a.Asked)

	out, err := r.guard(ctx, job, func() (jobs.Outcome, error) { return job.Kind.Step(ctx, a) })
	if err != nil {
		out.Fault = jobs.FaultOf(err)
	}
	// A verdict that was reached stands, even if the time ran out just then.
	cutShort := ctx.Err() != nil && (err != nil || out.State == jobs.Interrupted || out.State == jobs.Failed)
	switch {
	case cutShort && errors.Is(context.Cause(ctx), errTimeout):
		out.State, out.Reason, out.Down = jobs.Interrupted, withDetail(TimedOut(limit, traits), out.Reason), ""
		out.Fault = "timeout"
	case cutShort:
		out.State, out.Reason, out.Down = jobs.Interrupted, locale.Textf("cancelled", "已取消"), ""
	case errors.Is(err, jobs.ErrUnknownOutcome):
		out.State, out.Reason = jobs.Interrupted, locale.Verbatim(err.Error())
	case err != nil:
		out.State, out.Reason = jobs.Failed, jobs.ErrorText(err)
		if down, ok := errors.AsType[*jobs.Unreachable](err); ok {
			out.Down = down.Source
		}
	case !out.State.Done() && out.State != jobs.Waiting:
		out.State, out.Reason = jobs.Failed, locale.Verbatim("internal error: the step gave no verdict")
	}
	return r.exit(out)
}

// withDetail keeps what a kind said below its first line, such as a shell's last output.
func withDetail(reason, said locale.Text) locale.Text {
	if _, rest, ok := strings.Cut(said.String(), "\n"); ok {
		return locale.Textf("%s\n%s", "%s\n%s", reason, rest)
	}
	return reason
}

// Cancel stops an attempt's remote work. The outcome is Failed if that could not be done, and otherwise empty.
func (r Runner) Cancel(ctx context.Context, job *jobs.Job, a jobs.Attempt) jobs.Outcome {
	ctx, cancel := context.WithTimeout(ctx, cancelTimeout)
	defer cancel()
	_, err := r.guard(ctx, job, func() (jobs.Outcome, error) { return jobs.Outcome{}, job.Kind.(jobs.Canceller).Cancel(ctx, a) })
	if err != nil {
		r.Log.Warn("remote work could not be stopped", "job", job.Name, "error", err)
		return r.exit(jobs.Outcome{State: jobs.Failed, Reason: locale.Verbatim(err.Error()), Log: []locale.Text{locale.Verbatim("the remote work could not be stopped: " + err.Error())}})
	}
	return jobs.Outcome{}
}

// guard keeps a kind that panics or hangs from taking the service with it.
func (r Runner) guard(ctx context.Context, job *jobs.Job, call func() (jobs.Outcome, error)) (jobs.Outcome, error) {
	type result struct {
		out jobs.Outcome
		err error
	}
	done := make(chan result, 1)
	go func() {
		defer func() {
			if p := recover(); p != nil {
				stack := debug.Stack()
				// A step's other goroutines pass their panics on, with their own stacks.
				for passed, ok := p.(*panics.Recovered); ok; passed, ok = p.(*panics.Recovered) {
					p, stack = passed.Value, passed.Stack
				}
				r.Log.Error("a step panicked", "job", job.Name, "panic", p, "stack", string(stack))
				err := fmt.Errorf("internal error: %v", p)
				if job.Kind.Traits().Effects {
					err = fmt.Errorf("%w; %w", err, jobs.ErrUnknownOutcome)
				}
				done <- result{err: err}
			}
		}()
		out, err := call()
		done <- result{out, err}
	}()
	select {
	case res := <-done:
		return res.out, res.err
	case <-ctx.Done():
	}
	select {
	case res := <-done:
		return res.out, res.err
	case <-time.After(grace):
		r.Log.Error("a step did not stop when told to", "job", job.Name)
		return jobs.Outcome{}, context.Cause(ctx)
	}
}

// TimedOut is the reason of an attempt that ran out of time.
func TimedOut(limit time.Duration, traits jobs.Traits) locale.Text {
	if traits.Effects {
		return locale.Textf("timed out after %s, so whether it took effect is unknown; check before you rerun it",
			"运行 %s 后超时，是否已生效未知；请核实后再重跑", limit)
	}
	return locale.Textf("timed out after %s", "运行 %s 后超时", limit)
}

// ShouldRetry reports whether an attempt that ended so is tried again by itself. Bad
// data never is, nor a side effect whose outcome is unknown.
func ShouldRetry(job *jobs.Job, state jobs.State, retried int) bool {
	return retried < job.Retries && (state == jobs.Failed || state == jobs.Interrupted && !job.Kind.Traits().Effects)
}
