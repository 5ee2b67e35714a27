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

// execute runs a command until it ends or a signal comes. Most of what a command does, such
// as reading a large config or standard input, cannot be cancelled and need not be waited for.
func (p *program) execute(root *cobra.Command) error {
	// Or a reader that leaves, as head does, would end a job or the service at its next line.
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
	if stop(); p.windsDown.Load() { // a second signal ends the program at once
		return <-done
	}
	return failed(errInterrupted)
}

var errInterrupted = errors.New("interrupted")

// windDown says that from here on the command has something to stop or undo, so a signal
// only ends its context.
func (p *program) windDown() { p.windsDown.Store(true) }

// output is standard output, whose first error decides the exit code. It is none that the
// reader has left: the verdict still stands.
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
