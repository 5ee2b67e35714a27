// Package engine is the one goroutine that owns the open runs. It feeds time, step
// results and commands to package flow, commits all that is pending in one
// transaction, and only then starts steps and acknowledges commands.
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
	// maxBatch bounds the inputs of one transaction, so that a flood cannot starve the commit.
	maxBatch = 1024
	// drainFor is how long a shutdown waits for side effects under way.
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
	Graph    *graph.Graph // in an Engine, the one of its last commit
	Runner   runner.Runner
	DataDir  string
	OnEvents func() // called after each commit that holds events, switches or lessons
}

// Engine runs jobs at their slots and when told to.
type Engine struct {
	Options
	state  *flow.State
	inputs chan func()
	ended  chan struct{}

	// These belong to the goroutine of Run.
	steps    map[*flow.Work]context.CancelFunc
	owed     []*flow.Work // remote work that recovery wants stopped, until Run starts that
	pending  []jobs.Change
	acks     []chan<- error
	receipts map[string][]byte
	draining bool

	// These hold what has happened since the last commit, for undo.
	batch    []func()            // the inputs, each of which can be repeated
	returned map[*flow.Work]bool // the steps that came back
	alone    bool                // the last input cannot be repeated, so no other may join its transaction
	broken   error               // why the state could not be restored

	running   sync.WaitGroup
	spell     atomic.Pointer[spell]
	committed atomic.Pointer[chan struct{}]
}

// New loads the open runs and stores what recovery made of them.
func New(o Options) (*Engine, error) {
	state, err := flow.Open(o.Store, o.Graph, o.Runner.Clock.Now())
	if err != nil {
		return nil, fmt.Errorf("load the open runs: %w", err)
	}
	// Marks are stored before anything reads them.
	change, effects := state.Flush(false)
	if err := o.Store.Commit([]jobs.Change{change}); err != nil {
		return nil, err
	}
	e := &Engine{
		Options: o, state: state, inputs: make(chan func(), maxBatch), ended: make(chan struct{}),
		steps: map[*flow.Work]context.CancelFunc{}, receipts: map[string][]byte{}, owed: effects.Start,
		returned: map[*flow.Work]bool{},
	}
	e.committed.Store(new(make(chan struct{})))
	e.spell.Store(newSpell())
	return e, nil
}

// Run works until the context ends. It then stops the steps that can safely start
// again, and gives those with side effects a while to finish.
func (e *Engine) Run(ctx context.Context) error {
	defer close(e.ended)
	defer e.abandonSteps()
	for _, w := range e.owed {
		e.start(w)
	}
	e.owed = nil
	var giveUp <-chan time.Time
	glances := time.Tick(jobs.ClockCheckInterval) // a clock that is set back rings no alarm
	for stop := ctx.Done(); ; {
		e.state.SetTime(e.Runner.Clock.Now())
		if err := e.commit(ctx); err != nil {
			return err
		}
		if e.draining && len(e.steps) == 0 {
			return nil
		}
		alarm, forget := e.alarm()
		select {
		case <-alarm:
		case <-glances:
		case input := <-e.inputs:
			e.state.SetTime(e.Runner.Clock.Now())
			input()
			for n := 1; n < maxBatch && len(e.inputs) > 0 && !e.alone && e.broken == nil; n++ {
				(<-e.inputs)()
			}
		case <-stop:
			stop, giveUp = nil, time.After(drainFor)
			e.drain()
		case <-giveUp:
			forget()
			return nil
		}
		forget()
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
	if !change.IsZero() {
		e.pending = append(e.pending, change)
	}
	if len(e.pending) > 0 {
		if err := e.store(ctx); err != nil {
			return err
		}
		close(*e.committed.Swap(new(make(chan struct{}))))
	}
	for _, ack := range e.acks {
		ack <- nil
	}
	e.pending, e.acks = nil, nil
	clear(e.receipts)
	e.batch, e.alone = nil, false
	e.Graph = e.state.View.Graph
	clear(e.returned)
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

// store tries until the write succeeds, as when a full disk is given room. Memory is
// already ahead of the file, so nothing else may happen meanwhile.
func (e *Engine) store(ctx context.Context) error {
	for {
		err := e.Store.Commit(e.pending)
		switch wasHealthy := e.Healthy() == nil; {
		case err == nil && wasHealthy:
			return nil
		case err == nil:
			e.Runner.Log.Info("the store can be written again")
			e.spell.Store(newSpell())
			return nil
		case wasHealthy:
			e.Runner.Log.Error("the store cannot be written; all work waits until it can", "error", err)
			e.spell.Load().end(err)
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(time.Second):
		}
	}
}

// spell lasts while the store can be written. Its cause says why it no longer can.
type spell struct {
	context.Context
	end context.CancelCauseFunc
}

func newSpell() *spell {
	ctx, end := context.WithCancelCause(context.Background())
	return &spell{ctx, end}
}

// Healthy returns what keeps the engine from working, or nil.
func (e *Engine) Healthy() error { return context.Cause(e.spell.Load()) }

// Changed returns a channel that is closed at the next commit.
func (e *Engine) Changed() <-chan struct{} { return *e.committed.Load() }

// Stalled returns a channel that is closed once the store cannot be written.
func (e *Engine) Stalled() <-chan struct{} { return e.spell.Load().Done() }
