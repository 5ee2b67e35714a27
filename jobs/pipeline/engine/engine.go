// Package engine runs the one goroutine that owns the open runs. It passes the time, step outcomes
// and commands to package flow, and commits the resulting changes in one transaction. Only then
// does it start steps and acknowledge commands.
package engine

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
	"github.com/sluicebot/sluice/jobs/pipeline/runner"
)

const (
	// maxBatch limits the inputs of one transaction, so that a flood of inputs cannot delay the commit.
	maxBatch = 1024
	// drainFor is how long a shutdown waits for side effects that are in progress.
	drainFor = 25 * time.Second
)

// Store is what the engine needs from storage.
type Store interface {
	jobs.History
	flow.Store
	Commit([]jobs.Change) error
	Receipt(id string) ([]byte, error)
}

// Options is what an Engine is made from.
type Options struct {
	Store    Store
	Graph    *graph.Graph // the Engine updates this at each commit
	Runner   runner.Runner
	DataDir  string
	OnEvents func() // called after each commit that has events, watch overrides or feedback
}

// Engine runs jobs on their schedules and on request.
type Engine struct {
	Options
	state  *flow.State
	inputs chan func()
	ended  chan struct{}

	// These belong to the goroutine of Run.
	steps    map[*flow.Work]context.CancelFunc // a step stays here until its outcome is stored
	cancels  []*flow.Work                      // cancellations of remote work that New found, for Run to start
	batch    batch
	draining bool
	broken   error // why the state could not be restored after a panic

	running   sync.WaitGroup
	health    atomic.Pointer[health]
	committed atomic.Pointer[chan struct{}]
}

// batch holds what has happened since the last commit.
type batch struct {
	changes  []jobs.Change
	acks     []chan<- error
	returned []*flow.Work // the steps that have returned

	// These are for undo.
	inputs []func() // each of them can be repeated
	closed bool     // the last input cannot be repeated, so no other input may follow it
}

func (b *batch) add(change jobs.Change) {
	if !change.IsZero() {
		b.changes = append(b.changes, change)
	}
}

// New loads the open runs, recovers them and stores the result.
func New(o Options) (*Engine, error) {
	state, err := flow.Open(o.Store, o.Graph, o.Runner.Clock.Now())
	if err != nil {
		return nil, fmt.Errorf("load the open runs: %w", err)
	}
	// The state of each job is stored now, because other packages read it from the store.
	change, effects := state.Flush(false)
	if err := o.Store.Commit([]jobs.Change{change}); err != nil {
		return nil, err
	}
	e := &Engine{
		Options: o, state: state, inputs: make(chan func(), maxBatch), ended: make(chan struct{}),
		steps: map[*flow.Work]context.CancelFunc{}, cancels: effects.Start,
	}
	e.committed.Store(new(make(chan struct{})))
	e.health.Store(newHealth())
	return e, nil
}

// Run works until the context ends. It then stops the steps that can safely start
// again, and gives the steps with side effects some time to finish.
func (e *Engine) Run(ctx context.Context) error {
	defer close(e.ended)
	defer e.abandonSteps()
	for _, w := range e.cancels {
		e.start(w)
	}
	e.cancels = nil
	var giveUp <-chan time.Time
	clockChecks := time.Tick(jobs.ClockCheckInterval) // no alarm fires when the clock is set back
	for stop := ctx.Done(); ; {
		e.state.SetTime(e.Runner.Clock.Now())
		if err := e.commit(ctx); err != nil {
			return err
		}
		if e.draining && len(e.steps) == 0 {
			return nil
		}
		alarm, stopAlarm := e.alarm()
		select {
		case <-alarm:
		case <-clockChecks:
		case input := <-e.inputs:
			e.state.SetTime(e.Runner.Clock.Now())
			input()
			for n := 1; n < maxBatch && len(e.inputs) > 0 && !e.batch.closed && e.broken == nil; n++ {
				(<-e.inputs)()
			}
		case <-stop:
			stop = nil
			giveUp = time.After(drainFor)
			e.drain()
		case <-giveUp:
			stopAlarm()
			return nil
		}
		stopAlarm()
	}
}

func (e *Engine) alarm() (<-chan struct{}, func()) {
	if next := e.state.NextTime(); !next.IsZero() {
		return e.Runner.Clock.At(next)
	}
	return nil, func() {}
}

func (e *Engine) commit(ctx context.Context) error {
	if e.broken != nil {
		return e.broken
	}
	change, effects := e.state.Flush(!e.draining)
	if err := e.state.Err(); err != nil {
		return fmt.Errorf("read the store: %w", err)
	}
	e.batch.add(change)
	if len(e.batch.changes) > 0 {
		if err := e.store(ctx); err != nil {
			return err
		}
		close(*e.committed.Swap(new(make(chan struct{}))))
	}
	for _, ack := range e.batch.acks {
		ack <- nil
	}
	for _, w := range e.batch.returned {
		delete(e.steps, w)
	}
	e.batch = batch{}
	e.Graph = e.state.View.Graph
	for _, w := range effects.Start {
		e.start(w)
	}
	for _, w := range effects.Stop {
		if cancel := e.steps[w]; cancel != nil {
			cancel()
		}
	}
	if len(change.Events)+len(change.WatchOverrides)+len(change.Feedback) > 0 {
		e.OnEvents()
	}
	return nil
}

// store retries until the write succeeds, for example when a full disk has space again. Memory is
// already ahead of the file, so nothing else may happen meanwhile.
func (e *Engine) store(ctx context.Context) error {
	for {
		err := e.Store.Commit(e.batch.changes)
		switch wasHealthy := e.Healthy() == nil; {
		case err == nil && wasHealthy:
			return nil
		case err == nil:
			e.Runner.Log.Info("the store can be written again")
			e.health.Store(newHealth())
			return nil
		case wasHealthy:
			e.Runner.Log.Error("the store cannot be written; all work waits until it can", "error", err)
			e.health.Load().end(err)
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(time.Second):
		}
	}
}

// health is a context that ends when the store cannot be written. Its cause is the write's error.
type health struct {
	context.Context
	end context.CancelCauseFunc
}

func newHealth() *health {
	ctx, end := context.WithCancelCause(context.Background())
	return &health{ctx, end}
}

// Healthy returns the error that keeps the engine from working, or nil.
func (e *Engine) Healthy() error { return context.Cause(e.health.Load()) }

// Changed returns a channel that is closed at the next commit.
func (e *Engine) Changed() <-chan struct{} { return *e.committed.Load() }

// Stalled returns a channel that is closed once the store cannot be written.
func (e *Engine) Stalled() <-chan struct{} { return e.health.Load().Done() }
