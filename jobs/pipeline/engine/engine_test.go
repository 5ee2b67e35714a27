package engine_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/engine"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
	"github.com/sluicebot/sluice/jobs/pipeline/graph/graphtest"
	"github.com/sluicebot/sluice/jobs/pipeline/runner"
	"github.com/sluicebot/sluice/storage"
)

// The clock of synctest starts at midnight UTC, so the slots below come after one hour.
const (
	pipeline = `
  check: {schedule: "0 1 * * *", read: {}}
  load: {after: [check], write: {}}`
	independent = `
  check: {schedule: "0 1 * * *", read: {}}
  load: {schedule: "0 1 * * *", write: {}}`
)

var errDiskFull = errors.New("disk full")

// faultyStore is a real store whose disk can be full.
type faultyStore struct {
	*storage.Store
	full atomic.Bool
}

func (s *faultyStore) Commit(changes []jobs.Change) error {
	if s.full.Load() {
		return errDiskFull
	}
	return s.Store.Commit(changes)
}

// rig is an engine with jobs whose steps take a fixed time and then pass.
type rig struct {
	*testing.T
	*engine.Engine
	store *faultyStore
	graph *graph.Graph
	stop  func()

	mu    sync.Mutex
	steps []string // the jobs of the steps that started
}

type slowKind struct {
	jobs.Kind
	rig   *rig
	takes time.Duration
}

func (k slowKind) Step(ctx context.Context, a jobs.Attempt) (jobs.Outcome, error) {
	if run, _, _ := k.rig.store.Run(a.Run); run.State != jobs.Running {
		k.rig.Errorf("%s started while the store had it as %q", a.Job, run.State)
	}
	k.rig.mu.Lock()
	k.rig.steps = append(k.rig.steps, a.Job)
	k.rig.mu.Unlock()
	select {
	case <-time.After(k.takes):
		return jobs.Outcome{State: jobs.Passed}, nil
	case <-ctx.Done():
		return jobs.Outcome{}, ctx.Err()
	}
}

func withRig(t *testing.T, config string, stepTakes time.Duration, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		store, err := storage.Open(t.TempDir(), time.UTC)
		if err != nil {
			t.Fatal(err)
		}
		defer store.Close()
		r := &rig{T: t, store: &faultyStore{Store: store}}
		if r.graph, err = graphtest.Load("jobs:"+config, time.UTC); err != nil {
			t.Fatal(err)
		}
		for _, job := range r.graph.Jobs() {
			job.Kind = slowKind{job.Kind, r, stepTakes}
		}
		r.start()
		defer func() { r.stop() }()
		test(r)
	})
}

func (r *rig) start() {
	e, err := engine.New(engine.Options{
		Store: r.store, Graph: r.graph, DataDir: r.TempDir(), OnEvents: func() {},
		Runner: runner.Runner{Clock: jobs.SystemClock{}, Log: slog.New(slog.DiscardHandler), Redact: strings.Clone},
	})
	if err != nil {
		r.Fatal(err)
	}
	ctx, cancel := context.WithCancel(r.Context())
	var running sync.WaitGroup
	running.Go(func() {
		if err := e.Run(ctx); err != nil {
			r.Error(err)
		}
	})
	r.Engine = e
	r.stop = func() {
		cancel()
		running.Wait()
	}
}

func sleep(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (r *rig) wantState(job string, want jobs.State) {
	r.Helper()
	if run, _, err := r.store.Last(job, time.Time{}, time.Time{}); err != nil || run.State != want {
		r.Errorf("%s is stored as %q, want %q (error: %v)", job, run.State, want, err)
	}
}

func (r *rig) wantSteps(want ...string) {
	r.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if got := slices.Sorted(slices.Values(r.steps)); !slices.Equal(got, want) {
		r.Errorf("the steps were %q, want %q", got, want)
	}
}

func (r *rig) isPaused(job string) bool {
	state, _, err := r.store.JobState(job)
	if err != nil {
		r.Error(err)
	}
	return state.Paused != nil
}

// pause is a command whose answer says whether it was refused.
func pause(job string) func(*flow.State) engine.Result {
	return func(s *flow.State) engine.Result {
		err := s.Pause(s.View.Graph.Job(job), jobs.Decision{By: "lin"})
		return engine.Result{Answer: fmt.Append(nil, err)}
	}
}

// inOneTransaction queues some calls in order while the engine is busy, and waits for all of them.
func (r *rig) inOneTransaction(calls ...func()) {
	release := make(chan struct{})
	busy := func() {
		_, _, _ = r.Do(r.Context(), "", func(*flow.State) engine.Result {
			<-release
			return engine.Result{}
		})
	}
	var all sync.WaitGroup
	for _, call := range append([]func(){busy}, calls...) {
		all.Go(call)
		synctest.Wait()
	}
	close(release)
	all.Wait()
}

func TestAPipelineRunsInOrderAtItsSlot(t *testing.T) {
	withRig(t, pipeline, time.Minute, func(r *rig) {
		sleep(time.Hour - time.Second)
		r.wantSteps()
		sleep(time.Second)
		r.wantState("check", jobs.Running)
		r.wantState("load", jobs.Waiting)
		sleep(2 * time.Minute)
		r.wantState("load", jobs.Passed)
		r.wantSteps("check", "load")
	})
}

func TestACommandThatIsDeliveredAgainGetsItsFirstAnswer(t *testing.T) {
	withRig(t, pipeline, time.Minute, func(r *rig) {
		send := func(wantRepeat bool) {
			answer, repeat, err := r.Do(r.Context(), "id", pause("load"))
			if string(answer) != "<nil>" || repeat != wantRepeat || err != nil || !r.isPaused("load") {
				r.Errorf("got %q, repeat %t, error %v; want repeat %t and a stored pause", answer, repeat, err, wantRepeat)
			}
		}
		r.inOneTransaction(func() { send(false) }, func() { send(true) })
		r.stop()
		r.start()
		send(true)
	})
}

func TestAPanicUndoesOnlyItsOwnCommand(t *testing.T) {
	withRig(t, pipeline, time.Minute, func(r *rig) {
		sleep(time.Hour)
		var before, panicked, saved error
		r.inOneTransaction(
			func() { _, _, before = r.Do(r.Context(), "a", pause("check")) },
			func() {
				saved = r.Save(r.Context(), jobs.Change{Receipt: &jobs.Receipt{ID: "saved", Answer: []byte("yes")}})
			},
			func() {
				_, _, panicked = r.Do(r.Context(), "b", func(s *flow.State) engine.Result {
					pause("load")(s)
					panic("oops")
				})
			},
		)
		if before != nil || saved != nil || !errors.Is(panicked, engine.ErrPanicked) {
			r.Errorf("the errors are %v, %v and %v", before, saved, panicked)
		}
		if answer, _ := r.store.Receipt("saved"); string(answer) != "yes" || !r.isPaused("check") || r.isPaused("load") {
			r.Error("the store does not hold exactly the changes that did not panic")
		}
		// The step that was in progress continues, and is not started again.
		sleep(2 * time.Minute)
		r.wantState("load", jobs.Passed)
		r.wantSteps("check", "load")
	})
}

func TestAStepKeepsItsResultIfACommandPanicsOnlyWhenItIsRepeated(t *testing.T) {
	withRig(t, independent, time.Minute, func(r *rig) {
		sleep(time.Hour)
		panicAtCall := func(n int) {
			_, _, _ = r.Do(r.Context(), "", func(*flow.State) engine.Result {
				n--
				if n == 0 {
					panic("oops")
				}
				return engine.Result{}
			})
		}
		release := make(chan struct{})
		go func() { _ = r.Apply(r.Context(), func(*flow.State) { <-release }) }()
		synctest.Wait()
		go panicAtCall(2)
		sleep(time.Minute) // the steps return
		go panicAtCall(1)
		synctest.Wait()
		close(release)
		synctest.Wait()
		r.wantState("load", jobs.Passed)
		r.wantSteps("check", "load")
	})
}

func TestAQueuedCommandIsDroppedIfItsSenderGivesUp(t *testing.T) {
	withRig(t, pipeline, time.Minute, func(r *rig) {
		ctx, cancel := context.WithCancel(r.Context())
		var err error
		r.inOneTransaction(func() { _, _, err = r.Do(ctx, "", pause("load")) }, cancel)
		synctest.Wait()
		if !errors.Is(err, context.Canceled) || r.isPaused("load") {
			r.Errorf("the error is %v, and paused is %t", err, r.isPaused("load"))
		}
	})
}

func TestAllWorkWaitsWhileTheStoreCannotBeWritten(t *testing.T) {
	withRig(t, pipeline, time.Minute, func(r *rig) {
		r.store.full.Store(true)
		sleep(time.Hour + time.Minute)
		<-r.Stalled()
		r.wantSteps()
		if _, _, err := r.Do(r.Context(), "", pause("load")); !errors.Is(err, errDiskFull) {
			r.Errorf("a command got %v", err)
		}
		saved := make(chan error, 1)
		go func() { saved <- r.Save(r.Context(), jobs.Change{Audit: []jobs.AuditEntry{{Who: "lin"}}}) }()
		sleep(time.Minute)
		if len(saved) > 0 {
			r.Error("Save returned before its change was stored")
		}

		r.store.full.Store(false)
		sleep(3 * time.Minute)
		if err := errors.Join(<-saved, r.Healthy()); err != nil {
			r.Error(err)
		}
		r.wantState("load", jobs.Passed)
	})
}

func TestCancellingARunStopsItsStep(t *testing.T) {
	withRig(t, pipeline, 30*time.Minute, func(r *rig) {
		sleep(time.Hour)
		by := jobs.Decision{By: "lin"}
		err := r.Apply(r.Context(), func(s *flow.State) {
			run, _ := s.View.Last("check", time.Time{}, time.Time{})
			run, _ = s.Cancel(s.View.TargetOf(run), by)
			_, _ = s.Rerun(s.View.TargetOf(run), by)
		})
		if err != nil {
			r.Fatal(err)
		}
		// A job takes one step at a time, so the second step shows that the first has returned.
		synctest.Wait()
		r.wantSteps("check", "check")
	})
}

func TestAShutdownWaitsOnlyForSideEffects(t *testing.T) {
	for name, c := range map[string]struct {
		stepTakes, stopTakes time.Duration
		load                 jobs.State
	}{
		"a short one finishes":       {10 * time.Second, 10 * time.Second, jobs.Passed},
		"a long one is not repeated": {10 * time.Minute, 25 * time.Second, jobs.Interrupted},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, independent, c.stepTakes, func(r *rig) {
				sleep(time.Hour)
				asked := time.Now()
				r.stop()
				if took := time.Since(asked); took != c.stopTakes {
					r.Errorf("the shutdown took %s, want %s", took, c.stopTakes)
				}
				if _, _, err := r.Do(r.Context(), "", pause("load")); !errors.Is(err, engine.ErrStopping) {
					r.Errorf("a command after the shutdown got %v", err)
				}
				r.start()
				sleep(c.stepTakes)
				r.wantState("check", jobs.Passed)
				r.wantState("load", c.load)
				r.wantSteps("check", "check", "load")
			})
		})
	}
}
