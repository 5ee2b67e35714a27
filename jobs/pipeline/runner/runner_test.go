package runner_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/runner"
)

type stepFunc func(context.Context, jobs.Attempt) (jobs.Outcome, error)

type fakeKind struct {
	traits jobs.Traits
	step   stepFunc
}

func (fakeKind) Plan(jobs.Attempt) (jobs.Plan, error) { return nil, nil }
func (k fakeKind) Traits() jobs.Traits                { return k.traits }

func (k fakeKind) Step(ctx context.Context, a jobs.Attempt) (jobs.Outcome, error) {
	return k.step(ctx, a)
}

type remoteKind struct {
	fakeKind
	cancel func(jobs.Attempt) error
}

func (k remoteKind) Cancel(_ context.Context, a jobs.Attempt) error { return k.cancel(a) }

var testRunner = runner.Runner{Clock: jobs.SystemClock{}, Log: slog.New(slog.DiscardHandler), Redact: strings.Clone}

func returns(out jobs.Outcome, err error) stepFunc {
	return func(context.Context, jobs.Attempt) (jobs.Outcome, error) { return out, err }
}

// whenStopped is a step that returns only when its context has ended.
func whenStopped(out jobs.Outcome) stepFunc {
	return func(ctx context.Context, _ jobs.Attempt) (jobs.Outcome, error) {
		<-ctx.Done()
		return out, nil
	}
}

func TestHowAStepEnds(t *testing.T) {
	panics := func(context.Context, jobs.Attempt) (jobs.Outcome, error) { panic("oops") }
	hangs := func(context.Context, jobs.Attempt) (jobs.Outcome, error) {
		time.Sleep(5 * time.Hour)
		return jobs.Outcome{State: jobs.Passed}, nil
	}
	stopped := jobs.Outcome{State: jobs.Interrupted, Reason: locale.Verbatim("stopped\nlast output")}
	effects := jobs.Traits{Effects: true}
	for name, c := range map[string]struct {
		kind    fakeKind
		timeout time.Duration // of the job, whose attempt started a minute ago
		state   jobs.State
		reason  string
		down    string
		took    time.Duration
	}{
		"an error fails it": {
			kind: fakeKind{step: returns(jobs.Outcome{}, errors.New("no such table"))}, state: jobs.Failed, reason: "no such table",
		},
		"an unreachable source is named": {
			kind:  fakeKind{step: returns(jobs.Outcome{}, &jobs.Unreachable{Source: "dw", Err: errors.New("refused")})},
			state: jobs.Failed, reason: "refused", down: "dw",
		},
		"an unknown outcome interrupts it": {
			kind:  fakeKind{effects, returns(jobs.Outcome{}, fmt.Errorf("commit: %w", jobs.ErrUnknownOutcome))},
			state: jobs.Interrupted, reason: "unknown",
		},
		"a missing verdict fails it": {
			kind: fakeKind{step: returns(jobs.Outcome{State: jobs.Running}, nil)}, state: jobs.Failed, reason: "no verdict",
		},
		"a panic fails a job that only reads":        {kind: fakeKind{step: panics}, state: jobs.Failed, reason: "oops"},
		"a panic interrupts a job with side effects": {kind: fakeKind{effects, panics}, state: jobs.Interrupted, reason: "oops"},
		"the kind's limit applies, and its output is kept": {
			kind:  fakeKind{jobs.Traits{StepTimeout: time.Minute}, whenStopped(stopped)},
			state: jobs.Interrupted, reason: "timed out after 1m0s\nlast output", took: time.Minute,
		},
		"the job's timeout counts from the start of the attempt": {
			kind: fakeKind{effects, whenStopped(stopped)}, timeout: 10 * time.Minute,
			state: jobs.Interrupted, reason: "after 10m0s, so whether it took effect is unknown", took: 9 * time.Minute,
		},
		"a verdict at the deadline counts": {
			kind: fakeKind{step: whenStopped(jobs.Outcome{State: jobs.NotPassed})}, state: jobs.NotPassed, took: time.Hour,
		},
		"a step that ignores its context is abandoned": {
			kind: fakeKind{step: hangs}, state: jobs.Interrupted, reason: "timed out", took: time.Hour + 30*time.Second,
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				now := time.Now()
				job := &jobs.Job{Name: "toy", Kind: c.kind, Timeout: c.timeout}
				out := testRunner.Step(t.Context(), job, jobs.Attempt{Started: now.Add(-time.Minute), Now: now})
				if out.State != c.state || !strings.Contains(out.Reason.String(), c.reason) || out.Down != c.down {
					t.Errorf("got %s, %q, down %q; want %s, %q, down %q", out.State, out.Reason, out.Down, c.state, c.reason, c.down)
				}
				if took := time.Since(now); took != c.took {
					t.Errorf("it took %s, want %s", took, c.took)
				}
				time.Sleep(5 * time.Hour) // lets an abandoned step return
			})
		})
	}
}

func TestWhichAttemptsRunRetries(t *testing.T) {
	for _, c := range []struct {
		state    jobs.State
		effects  bool
		attempts int
	}{
		{jobs.Failed, false, 3},
		{jobs.Failed, true, 3},
		{jobs.Interrupted, false, 3},
		{jobs.Interrupted, true, 1},
		{jobs.NotPassed, false, 1},
		{jobs.Passed, false, 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			kind := fakeKind{jobs.Traits{Effects: c.effects}, returns(jobs.Outcome{State: c.state}, nil)}
			job := &jobs.Job{Name: "toy", Kind: kind, Retries: 2, RetryDelay: time.Minute}
			run := testRunner.Run(t.Context(), job, jobs.Attempt{}, func(locale.Text) {})
			if run.State != c.state || run.Attempt != c.attempts || time.Since(start) != time.Duration(c.attempts-1)*time.Minute {
				t.Errorf("%+v: attempt %d ended as %s after %s", c, run.Attempt, run.State, time.Since(start))
			}
		})
	}
}

// polls waits a minute three times, counting in its checkpoint, and then passes.
func polls(_ context.Context, a jobs.Attempt) (jobs.Outcome, error) {
	if len(a.Checkpoint) == 3 {
		return jobs.Outcome{State: jobs.Passed}, nil
	}
	checkpoint := append(slices.Clone(a.Checkpoint), 'x')
	return jobs.Outcome{State: jobs.Waiting, Reason: locale.Verbatim("not yet"), WakeAt: a.Now.Add(time.Minute), Checkpoint: checkpoint}, nil
}

func TestRunSleepsBetweenPollsAndReportsEachReasonOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var reasons []string
		job := &jobs.Job{Name: "toy", Kind: fakeKind{step: polls}}
		run := testRunner.Run(t.Context(), job, jobs.Attempt{}, func(reason locale.Text) { reasons = append(reasons, reason.String()) })
		if took := run.Finished.Sub(run.Started); run.State != jobs.Passed || took != 3*time.Minute {
			t.Errorf("it ended as %s after %s", run.State, took)
		}
		if !slices.Equal(reasons, []string{"not yet"}) {
			t.Errorf("the reasons are %q", reasons)
		}
	})
}

func TestRunStopsRemoteWorkWhenAWaitIsCutShort(t *testing.T) {
	for want, c := range map[locale.Code]struct{ timeout, cancelAfter time.Duration }{
		"runner:timed_out": {90 * time.Second, time.Hour},
		"runner:cancelled": {time.Hour, 90 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), c.cancelAfter)
			defer cancel()
			var cancelled string
			kind := remoteKind{fakeKind{step: polls}, func(a jobs.Attempt) error {
				cancelled = string(a.Checkpoint)
				return nil
			}}
			run := testRunner.Run(ctx, &jobs.Job{Name: "toy", Kind: kind, Timeout: c.timeout}, jobs.Attempt{}, func(locale.Text) {})
			if run.State != jobs.Interrupted || run.Reason.Code() != want || run.Finished.Sub(run.Started) != 90*time.Second {
				t.Errorf("want %s after 90s, got %+v", want, run)
			}
			if cancelled != "xx" {
				t.Errorf("Cancel got the checkpoint %q, want the latest one", cancelled)
			}
		})
	}
}

func TestACancellationThatFailsIsReportedAndMasked(t *testing.T) {
	kind := remoteKind{cancel: func(jobs.Attempt) error { return errors.New("call 13812345678") }}
	out := testRunner.Cancel(t.Context(), &jobs.Job{Name: "toy", Kind: kind}, jobs.Attempt{})
	if out.State != jobs.Failed || len(out.Log) != 1 || out.Log[0].In(locale.Chinese) != "远端任务未能停止：call 138****5678" {
		t.Errorf("got %+v", out)
	}
}
