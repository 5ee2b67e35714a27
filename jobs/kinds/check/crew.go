package check

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// A session costs the server a process, so helpers join one by one, and only work
// that lasts gets them all.
const (
	firstHelperAfter = 2 * time.Millisecond
	nextHelperAfter  = 60 * time.Millisecond
	longestRetry     = 5 * time.Second
)

// task is some statements that any of a table's sessions can run. It keeps a rule's
// errors with the rule. If it returns one, the session is lost and it has had no effect.
type task func(context.Context, warehouse.Session) error

// crew runs tasks on a session and, while the source has places free, on forks of it.
type crew struct {
	leader warehouse.Session
	size   int
	fork   warehouse.Fork
	asked  bool // whether the leader can be forked

	mu    sync.Mutex
	queue []task
}

// do runs the tasks, and returns an error if the leader is lost.
func (c *crew) do(ctx context.Context, tasks []task) error {
	c.queue = slices.Clone(tasks)
	if len(tasks) > 1 {
		c.share(ctx)
	}
	if len(tasks) < 2 || c.fork == nil {
		return c.lead(ctx)
	}
	working, abort := context.WithCancel(ctx)
	defer abort()
	hiring, stopHiring := context.WithCancel(working)
	var helpers conc.WaitGroup // Wait passes a panic on, for the runner to catch
	for i := range min(c.size, len(tasks)) - 1 {
		helpers.Go(func() { c.help(working, hiring, firstHelperAfter+time.Duration(i)*nextHelperAfter) })
	}
	err := c.lead(ctx)
	if stopHiring(); err != nil {
		abort()
	}
	helpers.Wait()
	if err != nil {
		return err
	}
	return c.lead(ctx) // what helpers gave back
}

// share asks for forks, once. A server that refuses may cost the leader its snapshot.
func (c *crew) share(ctx context.Context) {
	if !c.asked {
		c.fork, c.asked = c.leader.Share(ctx), true
	}
}

func (c *crew) lead(ctx context.Context) error {
	for next := c.take(); next != nil; next = c.take() {
		if err := next(ctx, c.leader); err != nil {
			return err
		}
	}
	return nil
}

// help gives up its place after each task, so that other jobs never wait for long.
func (c *crew) help(working, hiring context.Context, pause time.Duration) {
	for more := true; more; {
		select {
		case <-time.After(pause):
		case <-hiring.Done():
			return
		}
		for more && c.waiting() && c.fork(hiring, func(s warehouse.Session) { more = c.runOne(working, s) }) {
			pause = 0
		}
		pause = min(2*pause+nextHelperAfter, longestRetry)
	}
}

func (c *crew) runOne(ctx context.Context, s warehouse.Session) (more bool) {
	next := c.take()
	if next == nil {
		return false
	}
	if next(ctx, s) == nil {
		return true
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.queue = append(c.queue, next)
	return false
}

func (c *crew) waiting() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.queue) > 0
}

func (c *crew) take() task {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.queue) == 0 {
		return nil
	}
	next := c.queue[0]
	c.queue = c.queue[1:]
	return next
}
