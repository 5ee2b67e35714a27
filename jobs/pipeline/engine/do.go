package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
)

// ErrStopping is the answer to a command that came too late.
var ErrStopping = errors.New("the service is shutting down")

// Result is what a command did, beside changing the state.
type Result struct {
	Answer []byte // nil if the command failed, so that it may be sent again
	Audit  []jobs.AuditEntry
}

// Do runs a command on the state, alone, and returns its answer once all that it
// changed is stored. A command whose id was seen before is not run: it gets the
// first answer again, with repeat set. An empty id is never a repeat.
//
// A command that panics changes nothing, and gets ErrPanicked. The others of its transaction
// are then called a second time, so a command must have no effect but on the state and its own result.
func (e *Engine) Do(ctx context.Context, id string, command func(*flow.State) Result) (answer []byte, repeat bool, err error) {
	healthy := e.spell.Load()
	if err := context.Cause(healthy); err != nil {
		return nil, false, err
	}
	var once sync.Once
	ack := make(chan error, 1)
	var input func()
	input = func() {
		var err error
		if answer, err = e.receipt(id); err != nil {
			ack <- err
			return
		}
		repeat = answer != nil
		if !repeat && !e.guard(func() { answer = e.run(id, command) }) {
			e.undo()
			ack <- ErrPanicked
			return
		}
		e.batch = append(e.batch, input)
		e.acks = append(e.acks, ack)
	}
	for inputs := e.inputs; err == nil; {
		select {
		case inputs <- func() { once.Do(input) }:
			inputs = nil
		case failure := <-ack:
			return answer, repeat, failure
		case <-ctx.Done():
			err = context.Cause(ctx)
		case <-healthy.Done():
			err = context.Cause(healthy)
		case <-e.ended:
			if len(ack) == 0 {
				err = ErrStopping
			}
		}
	}
	// A command that is still in line when its sender gives up is never run.
	ran := true
	if once.Do(func() { ran = false }); ran {
		err = fmt.Errorf("%w; the command may yet take effect", err)
	}
	return nil, false, err
}

// Apply is Do for the service's own changes, which have no id and no answer. A change
// is called only once, so it may have effects beside those on the state.
func (e *Engine) Apply(ctx context.Context, change func(*flow.State)) error {
	_, _, err := e.Do(ctx, "", func(s *flow.State) Result {
		change(s)
		e.alone = true
		return Result{}
	})
	return err
}

func (e *Engine) receipt(id string) ([]byte, error) {
	if answer, pending := e.receipts[id]; pending || id == "" {
		return answer, nil
	}
	return e.Store.Receipt(id)
}

func (e *Engine) run(id string, command func(*flow.State) Result) []byte {
	result := command(e.state)
	change := jobs.Change{Audit: result.Audit}
	if id != "" && result.Answer != nil {
		change.Receipt = &jobs.Receipt{ID: id, At: e.state.Now(), Answer: result.Answer}
		e.receipts[id] = result.Answer
	}
	if !change.IsZero() {
		e.pending = append(e.pending, change)
	}
	return result.Answer
}
