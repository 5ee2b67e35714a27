package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/sourcegraph/conc/panics"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
)

// ErrStopping is the error of a command that arrives during a shutdown.
var ErrStopping = errors.New("the service is shutting down")

// Result is what a command produced, apart from its changes to the state.
type Result struct {
	Answer []byte // nil if the command failed, so that it may be sent again
	Audit  []jobs.AuditEntry
}

// Do runs a command with exclusive access to the state, and returns its answer once its changes are
// stored. A command whose id was seen before is not run: it gets the first answer again, with repeat
// set. An empty id is never a repeat.
//
// A command that panics changes nothing, and gets ErrPanicked. The other commands of its transaction
// are then called a second time, so a command must affect only the state and its own result.
func (e *Engine) Do(ctx context.Context, id string, command func(*flow.State) Result) (_ []byte, repeat bool, _ error) {
	var answer []byte
	var seen bool
	err := e.submit(ctx, e.health.Load(), func() (err error) {
		answer, err = e.receipt(id)
		seen = answer != nil
		if seen || err != nil {
			return err
		}
		return e.guard(func() { answer = e.run(id, command) })
	})
	if err != nil {
		return nil, false, err
	}
	return answer, seen, nil
}

// Apply is like Do, for the service's own changes, which have no id and no answer. A change is
// called only once, so it may affect more than the state.
func (e *Engine) Apply(ctx context.Context, change func(*flow.State)) error {
	return e.submit(ctx, e.health.Load(), func() error {
		return e.guard(func() {
			change(e.state)
			e.batch.closed = true
		})
	})
}

// Save commits a change that involves no run, such as the result of a poll of watched tables.
// Unlike Do, it keeps waiting while the store cannot be written, so it fails only when the
// service is stopping. It does not call OnEvents, which lets the caller update its readers first.
//
// Commands wait while a change is written, so a large one should be saved in parts.
func (e *Engine) Save(ctx context.Context, change jobs.Change) error {
	return e.submit(ctx, context.Background(), func() error {
		e.batch.add(change)
		return nil
	})
}

// submit has the engine's goroutine call an input, and waits for the commit that follows. It gives
// up when either context ends. An input that is still queued at that time is never called.
func (e *Engine) submit(ctx, health context.Context, input func() error) error {
	var once sync.Once
	ack := make(chan error, 1)
	var apply func()
	apply = func() {
		if err := input(); err != nil {
			ack <- err
			return
		}
		e.batch.inputs = append(e.batch.inputs, apply)
		e.batch.acks = append(e.batch.acks, ack)
	}
	err := context.Cause(health)
	for inputs := e.inputs; err == nil; {
		select {
		case inputs <- func() { once.Do(apply) }:
			inputs = nil
		case result := <-ack:
			return result
		case <-ctx.Done():
			err = context.Cause(ctx)
		case <-health.Done():
			err = context.Cause(health)
		case <-e.ended:
			if len(ack) == 0 {
				err = ErrStopping
			}
		}
	}
	called := true
	once.Do(func() { called = false })
	if called {
		return fmt.Errorf("%w; the command may yet take effect", err)
	}
	return err
}

// receipt returns the answer that a command with this id got before, or nil.
func (e *Engine) receipt(id string) ([]byte, error) {
	if id == "" {
		return nil, nil
	}
	for _, change := range e.batch.changes {
		if change.Receipt != nil && change.Receipt.ID == id {
			return change.Receipt.Answer, nil
		}
	}
	return e.Store.Receipt(id)
}

func (e *Engine) run(id string, command func(*flow.State) Result) []byte {
	result := command(e.state)
	change := jobs.Change{Audit: result.Audit}
	if id != "" && result.Answer != nil {
		change.Receipt = &jobs.Receipt{ID: id, At: e.state.Now(), Answer: result.Answer}
	}
	e.batch.add(change)
	return result.Answer
}

// ErrPanicked is the error of a command that panicked. Its changes were undone.
var ErrPanicked = errors.New("an internal error stopped the command, and it changed nothing")

// guard runs a command. If the command panics, guard undoes it and returns ErrPanicked.
func (e *Engine) guard(command func()) error {
	p := panics.Try(command)
	if p == nil {
		return nil
	}
	e.Runner.Log.Error("a command panicked", "panic", p.Value, "stack", string(p.Stack))
	e.undo()
	return ErrPanicked
}

// undo removes what a command that panicked has changed in memory. Those changes cannot be separated
// from the changes of the other inputs since the last commit. So undo reads the state from the
// store again and repeats the other inputs, none of which has been acknowledged yet.
func (e *Engine) undo() {
	old := e.batch
	state, err := e.state.Reopen(e.Graph, slices.Collect(maps.Keys(e.steps)))
	if err != nil {
		e.broken = fmt.Errorf("undo a command that panicked: %w", err)
		return
	}
	e.state = state
	e.batch = batch{}
	state.SetTime(state.Now())
	for _, input := range old.inputs {
		input()
	}
}
