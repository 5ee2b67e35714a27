package engine

import (
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
)

// ErrPanicked is the error of a command that panicked. All that it had changed was undone.
var ErrPanicked = errors.New("an internal error stopped the command, and it changed nothing")

// guard runs a command, and reports whether it returned rather than panicked.
func (e *Engine) guard(command func()) (returned bool) {
	defer func() {
		if cause := recover(); cause != nil {
			e.Runner.Log.Error("a command panicked", "panic", cause, "stack", string(debug.Stack()))
		}
	}()
	command()
	return true
}

// undo removes what a command that panicked left in memory. Its changes cannot be told
// from those of the other inputs since the last commit. So the state is read from the store
// again, and those inputs, none of which has been acknowledged, are repeated.
func (e *Engine) undo() {
	underWay := slices.Concat(slices.Collect(maps.Keys(e.steps)), slices.Collect(maps.Keys(e.returned)))
	state, err := e.state.Reopen( e.Graph, underWay)
	if err != nil {
		e.broken = fmt.Errorf("undo a command that panicked: %w", err)
		return
	}
	earlier := e.batch
	e.state = state
	e.batch, e.pending, e.acks = nil, nil, nil
	clear(e.receipts)
	e.state.SetTime(state.Now())
	for _, input := range earlier {
		input()
	}
}
