package engine

import (
	"context"

	"github.com/sluicebot/sluice/jobs"
)

// Save commits a change that involves no run, such as the result of a poll of watched tables.
// Unlike Do, it keeps waiting while the store cannot be written, so it fails only when the
// service is stopping. It does not call OnEvents, which lets the caller update its readers first.
//
// Commands wait while a change is written, so a large one should be saved in parts.
func (e *Engine) Save(ctx context.Context, change jobs.Change) error {
	ack := make(chan error, 1)
	var input func()
	input = func() {
		e.pending = append(e.pending, change)
		e.batch = append(e.batch, input)
		e.acks = append(e.acks, ack)
	}
	for inputs := e.inputs; ; {
		select {
		case inputs <- input:
			inputs = nil
		case err := <-ack:
			return err
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-e.ended:
			return ErrStopping
		}
	}
}
