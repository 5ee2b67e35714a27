package check

import (
	"context"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// Each session costs the server a process, so workers join one by one, and only long work gets them all.
const (
	firstWorkerAfter = 2 * time.Millisecond
	nextWorkerAfter  = 60 * time.Millisecond
	longestRetry     = 5 * time.Second
)

// task is some statements that any of a table's sessions can run. It stores a rule's errors with
// the rule. If it returns an error, the session is lost and the task has had no effect.
type task func(context.Context, warehouse.Session) error

// workerPool runs tasks on a table's main session. While the source has connections to spare,
// workers run them too, on sessions that share the main one's snapshot.
type workerPool struct {
	main   warehouse.Session
	size   int
	shared bool           // the main session has been asked to share its snapshot
	fork   warehouse.Fork // nil if it cannot
	queue  chan task
}

// do runs the tasks. It returns an error if the main session is lost.
func (p *workerPool) do(ctx context.Context, tasks []task) error {
	p.queue = make(chan task, len(tasks))
	for _, t := range tasks {
		p.queue <- t
	}
	if len(tasks) > 1 {
		p.share(ctx)
	}
	if len(tasks) < 2 || p.fork == nil {
		return p.runOnMain(ctx)
	}
	working, abort := context.WithCancel(ctx)
	defer abort()
	connecting, stopConnecting := context.WithCancel(working)
	var workers conc.WaitGroup // Wait passes a panic on, for the runner to catch
	for i := range min(p.size, len(tasks)) - 1 {
		workers.Go(func() { p.work(working, connecting, firstWorkerAfter+time.Duration(i)*nextWorkerAfter) })
	}
	err := p.runOnMain(ctx)
	stopConnecting()
	if err != nil {
		abort()
		workers.Wait()
		return err
	}
	workers.Wait()
	return p.runOnMain(ctx) // the tasks of workers that lost their sessions
}

// share asks once for a way to open more sessions. If the server refuses, the main session may lose its snapshot.
func (p *workerPool) share(ctx context.Context) {
	if !p.shared {
		p.fork, p.shared = p.main.Share(ctx), true
	}
}

func (p *workerPool) runOnMain(ctx context.Context) error {
	for next := p.take(); next != nil; next = p.take() {
		if err := next(ctx, p.main); err != nil {
			return err
		}
	}
	return nil
}

// work gives up its connection after each task, so that other jobs never wait long for one.
func (p *workerPool) work(working, connecting context.Context, pause time.Duration) {
	more := true
	runOne := func(s warehouse.Session) {
		next := p.take()
		more = next != nil && next(working, s) == nil
		if !more && next != nil {
			p.queue <- next
		}
	}
	for more {
		select {
		case <-time.After(pause):
		case <-connecting.Done():
			return
		}
		for more && len(p.queue) > 0 && p.fork(connecting, runOne) {
			pause = 0
		}
		pause = min(2*pause+nextWorkerAfter, longestRetry)
	}
}

func (p *workerPool) take() task {
	select {
	case next := <-p.queue:
		return next
	default:
		return nil
	}
}
