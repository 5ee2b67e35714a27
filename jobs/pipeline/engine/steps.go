package engine

import (
	"context"
	"os"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
)

func (e *Engine) start(w *flow.Work) {
	// This is not the service's context, because side effects get time to finish at a shutdown.
	ctx, cancel := context.WithCancel(context.Background())
	e.steps[w] = cancel
	e.running.Add(1)
	go func() {
		out := e.step(ctx, w)
		cancel()
		e.running.Done()
		select {
		case e.inputs <- func() { e.done(w, out) }:
		case <-e.ended:
		}
	}()
}

func (e *Engine) step(ctx context.Context, w *flow.Work) jobs.Outcome {
	a := w.Attempt
	a.Dir = w.Ref.FilesDir(e.DataDir)
	a.History = e.Store
	if w.Cancel {
		return e.Runner.Cancel(ctx, w.Job, a)
	}
	if a.Checkpoint == nil && a.Now.Equal(a.Started) {
		// A crash may have left this attempt's files half written.
		if err := os.RemoveAll(a.Dir); err != nil {
			return jobs.Outcome{State: jobs.Failed, Reason: locale.Verbatim(err.Error())}
		}
	}
	out := e.Runner.Step(ctx, w.Job, a)
	if out.State.Done() {
		e.Runner.Log.Info("run finished", "job", a.Job, "slot", a.Slot, "attempt", a.Number, "state", out.State, "reason", out.Reason.String())
	}
	return out
}

func (e *Engine) done(w *flow.Work, out jobs.Outcome) {
	e.batch.returned = append(e.batch.returned, w)
	e.batch.inputs = append(e.batch.inputs, func() { e.done(w, out) })
	// A step that the shutdown cancelled has no verdict. It runs again after the next start.
	if e.draining && repeatable(w) && out.State == jobs.Interrupted {
		return
	}
	e.state.Done(w, out)
}

func repeatable(w *flow.Work) bool { return !w.Job.Kind.Traits().Effects }

func (e *Engine) drain() {
	e.draining = true
	for w, cancel := range e.steps {
		if repeatable(w) {
			cancel()
		} else {
			e.Runner.Log.Info("waiting for a job with side effects to finish", "job", w.Job.Name, "at_most", drainFor)
		}
	}
}

// abandonSteps stops what is still running, so that no query or child process
// outlives the service. The next start finds those attempts in the state Running, and recovers them.
func (e *Engine) abandonSteps() {
	for _, cancel := range e.steps {
		cancel()
	}
	e.running.Wait()
}
