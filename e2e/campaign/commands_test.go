//go:build linux

package campaign

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// command is one thing that a person did, with its result.
type command struct {
	auditKey
	courier
	way   string
	delay time.Duration // into its round
	again int           // 1 to come again at once, 2 in a later round, whatever came of the first

	acknowledged bool
	deliveries   int
	took         time.Duration
}

// courier delivers a command to the service, with the same id each time.
type courier struct {
	deliver func() (acknowledged bool)
	// answered is set if the acknowledgement comes later, or may never come.
	answered func() bool
}

// crowd holds the commands that are in progress.
type crowd struct {
	planned, sent []*command
	later         []*command // to be delivered again
	acting        sync.WaitGroup
	underWay      atomic.Int64
	slowest       time.Duration // of the latest commands: how long this machine takes over a commit
	trap          atomic.Pointer[trap]
	couldNotStore bool // in this round, for a full disk or a shutdown
	sessions      map[string]*session
	serial        int
}

func (w *world) enlist(c *command, by way, text string) {
	c.way, c.platform = by.name, by.platform
	c.courier = by.prepare(w, c, text)
	c.delay, c.again = w.milliseconds(400), w.IntN(5)
	w.planned = append(w.planned, c)
}

// act moves the clock while the planned commands are sent.
func (w *world) act(d time.Duration) {
	w.release()
	w.pass(d)
}

// release sends the planned commands, each at its own moment, and delivers some old ones again.
func (w *world) release() {
	for _, c := range w.later {
		w.acting.Go(func() { w.deliver(c) })
	}
	for _, c := range w.planned {
		w.issued[c.auditKey]++
		w.active[c.day] = true
		w.acting.Go(func() {
			time.Sleep(c.delay)
			if w.deliver(c); c.again == 1 {
				w.deliver(c)
			}
		})
	}
	w.figures.redelivered += len(w.later)
	w.sent, w.planned, w.later = append(w.sent, w.planned...), nil, nil
}

// rerunNow starts some work, for a fault that has no effect on an idle service.
func (w *world) rerunNow(k task) {
	c := &command{auditKey: auditKey{who: "lin", intent: intent{verb: "rerun", task: k}}}
	w.enlist(c, typedWays[0], c.text())
	c.delay = 0
	w.release()
}

// work is a period of ordinary use.
func (w *world) work() {
	w.act(w.minutes(10, 40))
	for range 2 {
		time.Sleep(200 * time.Millisecond)
		w.pass(w.minutes(5, 15))
	}
}

func (w *world) deliver(c *command) {
	began := time.Now()
	w.underWay.Add(1)
	w.spring(commandSent)
	acknowledged := c.deliver()
	w.underWay.Add(-1)
	if c.deliveries++; acknowledged {
		w.spring(commandAcknowledged)
		c.acknowledged, c.took = true, time.Since(began)
	}
}

// settle delivers each unacknowledged command again, until the audit log has it. An acknowledged
// command is never sent again, so that the campaign notices if it was lost.
func (w *world) settle() {
	w.acting.Wait()
	w.slowest /= 2
	var unsure []*command
	for _, c := range w.sent {
		w.slowest = max(w.slowest, c.took)
		c.acknowledged = c.acknowledged || c.answered != nil && c.answered()
		// Slack's commands and taps are acknowledged even when the person is then told to try again.
		if !c.acknowledged || w.couldNotStore && c.platform == "slack" {
			unsure = append(unsure, c)
			w.deliver(c)
		}
	}
	w.until("every command to be in the audit log", func() bool {
		w.readAudit()
		for _, c := range unsure {
			if w.missing(c) {
				w.deliver(c)
			}
		}
		return !slices.ContainsFunc(unsure, w.missing)
	})
	for _, c := range w.sent {
		if w.missing(c) {
			w.fail("%+v was acknowledged by %s, and is not in the audit log", c.auditKey, c.way)
		}
		if c.again == 2 {
			w.later = append(w.later, c)
		} else if c.deliveries > 1 {
			w.figures.redelivered++
		}
		w.figures.commands[c.way]++
	}
	w.sent, w.couldNotStore = nil, false
}

// dismiss stops the simulated people of a failed test before the servers stop.
func (w *world) dismiss() {
	gone := make(chan struct{})
	go func() {
		w.acting.Wait()
		close(gone)
	}()
	select {
	case <-gone:
	case <-time.After(5 * time.Second): // those who wait for a service that is dead
	}
}
