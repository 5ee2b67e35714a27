package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"

	"github.com/spf13/cobra"
)

// execute runs a command until it ends or a signal arrives. By default it does not wait after a
// signal, because steps such as reading a large config or standard input cannot be cancelled.
func (p *program) execute(root *cobra.Command) error {
	// Without this, a reader that exits early, such as head, would kill a job or the service.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	done := make(chan error, 1)
	go func() { done <- root.ExecuteContext(ctx) }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
	}
	stop() // a second signal ends the program at once
	if p.needsCleanup.Load() {
		return <-done
	}
	return failed(errInterrupted)
}

var errInterrupted = errors.New("interrupted")

// finishOnSignal is called when a command has started something that it must stop or undo. From
// then on, a signal cancels its context, and the program waits for it to return.
func (p *program) finishOnSignal() { p.needsCleanup.Store(true) }

// output is standard output. Its first write error makes the program fail, except for a reader that
// has exited, which does not change the result of a run.
type output struct {
	io.Writer
	err atomic.Pointer[error]
}

func (o *output) Write(data []byte) (int, error) {
	if _, err := o.Writer.Write(data); err != nil && !errors.Is(err, syscall.EPIPE) {
		o.err.CompareAndSwap(nil, &err)
	}
	return len(data), nil
}
