//go:build linux

package campaign

import (
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// moment is a kind of event at which a trap kills the service.
type moment int

const (
	anyMoment moment = iota
	commandSent
	commandAcknowledged
	workflowStarted // and before its answer
)

// trap kills the service when another goroutine reaches a chosen moment.
type trap struct {
	moment
	after  time.Duration
	sprung chan struct{}
	kill   func()
}

func (w *world) spring(m moment) {
	if t := w.trap.Load(); t != nil && t.moment == m && w.trap.CompareAndSwap(t, nil) {
		if t.after > 0 {
			time.AfterFunc(t.after, t.kill)
		} else {
			t.kill()
		}
	}
}

var sigkills = []fault{
	{"SIGKILL at any moment", killAt(anyMoment)},
	{"SIGKILL as a command arrives", killAt(commandSent)},
	{"SIGKILL at any moment", killAt(anyMoment)},
	{"SIGKILL as a command is acknowledged", killAt(commandAcknowledged)},
	{"SIGKILL as a command arrives", killAt(commandSent)},
	{"SIGKILL as a workflow is started", killAt(workflowStarted)},
}

// killAt kills the service during a step, commit, command or message. It picks the first such
// moment after a random time, or kills a little later if none comes.
func killAt(m moment) func(*world) {
	return func(w *world) {
		var at time.Time
		var underWay int64
		pid, t := w.PID(), &trap{moment: m, sprung: make(chan struct{})}
		t.kill = sync.OnceFunc(func() {
			at, underWay = time.Now(), w.underWay.Load()
			_ = unix.Kill(pid, unix.SIGKILL) // Kill sees to it that it has ended
			close(t.sprung)
		})
		w.act(w.minutes(20, 60))
		switch m {
		case anyMoment:
			time.Sleep(w.milliseconds(600))
			t.kill()
		case workflowStarted:
			w.ambushWorkflows()
		case commandSent:
			t.after = w.milliseconds(4)
			fallthrough
		default:
			time.Sleep(w.milliseconds(300))
		}
		w.trap.Store(t)
		select {
		case <-t.sprung:
			w.figures.aimed[m]++
		case <-time.After(500 * time.Millisecond):
			t.kill()
		}
		w.trap.Store(nil)
		if underWay > 0 {
			w.figures.killsInCommands++
		}
		w.restart(doubt{at: at, cause: afterKill})
	}
}

// ambushWorkflows has the next start or rerun of a workflow take effect and go unanswered.
func (w *world) ambushWorkflows() {
	for _, scheduler := range w.schedulers {
		scheduler.Intercept(func(deliver func()) {
			deliver()
			w.spring(workflowStarted)
		})
	}
	if passed := w.passed(triggering); len(passed) > 0 {
		w.rerunNow(pick(w, passed))
	}
}

// restart kills the service and starts it again. One time in four, there is a downtime in between.
func (w *world) restart(d doubt) {
	w.Kill()
	if w.IntN(4) == 0 {
		w.pass(w.minutes(1, 120))
	}
	w.Start()
	d.to = time.Now() // a send that was on its way arrives after the kill
	w.acting.Wait()
	for _, c := range w.sent {
		w.slowest = max(w.slowest, c.took)
	}
	d.from = d.at.Add(-w.recording())
	w.ofAll = append(w.ofAll, d)
	w.figures.kills++
}
