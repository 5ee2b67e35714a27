package engine

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/sourcegraph/conc/panics"
)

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
