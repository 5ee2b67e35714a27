package outbox

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/sourcegraph/conc/panics"

	"github.com/sluicebot/sluice/jobs"
)

// Outbox holds a queue for each address. It is safe for concurrent use.
type Outbox struct {
	store    Store
	composer Composer
	log      *slog.Logger
	wake     jobs.Wakeup
	senders  sync.WaitGroup
	panics   panics.Catcher // of the senders

	mu sync.Mutex
	stopwatch
	queues map[Address]*queue
	lastID uint64
	change Change // what the queues have changed while mu is held

	saving  sync.Mutex // taken after mu, or by a sender without it
	unsaved Change     // what the store refused
}

// Open returns an Outbox with the deliveries that wait in the store. It sends nothing until Run.
func Open(store Store, composer Composer, clock jobs.Clock, log *slog.Logger) (*Outbox, error) {
	waiting, lastID, err := store.Deliveries()
	if err != nil {
		return nil, fmt.Errorf("read the outbox: %w", err)
	}
	now := clock.Now()
	o := &Outbox{
		store: store, composer: composer, log: log, wake: jobs.NewWakeup(), queues: map[Address]*queue{}, lastID: lastID,
		stopwatch: stopwatch{clock: clock, now: now, lastClock: now, lastReal: time.Now()},
	}
	for _, d := range waiting {
		d.inDoubt = true
		o.admit(d)
	}
	return o, nil
}

// Enqueue takes new deliveries, or dead letters to send again. commit must store the
// Change together with whatever caused it. If that fails, nothing is queued.
func (o *Outbox) Enqueue(deliveries []Delivery, commit func(Change) error) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.saving.Lock()
	defer o.saving.Unlock()
	change := o.number(deliveries)
	if err := commit(o.unsaved.then(change)); err != nil {
		return err
	}
	o.unsaved = Change{}
	o.admit(change.Put...)
	return nil
}

// number gives deliveries their IDs at the end of the queue, and starts their day of retries.
func (o *Outbox) number(deliveries []Delivery) (change Change) {
	now := o.clock.Now()
	for _, d := range deliveries {
		if d.ID == 0 {
			d.Key = rand.Text()
		} else { // a dead letter
			change.Delete = append(change.Delete, d.ID)
			d = Delivery{Key: d.Key, To: d.To, Items: d.Items, Policy: d.Policy, Sent: d.Sent, Ref: d.Ref, inDoubt: true}
		}
		o.lastID++
		d.ID = o.lastID
		d.Items = slices.Clone(d.Items)
		for i := range d.Items {
			d.Items[i].Queued = now
		}
		change.Put = append(change.Put, d)
	}
	return change
}

func (o *Outbox) admit(deliveries ...Delivery) {
	o.tick()
	for _, d := range deliveries {
		q := o.queues[d.To]
		if q == nil {
			q = &queue{stopwatch: &o.stopwatch, change: &o.change, announced: map[string]announcement{}}
			o.queues[d.To] = q
		}
		e := &entry{Delivery: d, arrived: o.now}
		if len(d.Sent) > 0 {
			e.lastPart = o.now
		}
		q.entries = append(q.entries, e)
		o.wake.Send()
	}
}

// Waiting reports whether an address has an item of this topic and kind that is not composed yet.
// That item will show the latest state, so another like it is not needed. An edit leaves no dead
// letter, so it only counts if the class of the new item is Edit too.
func (o *Outbox) Waiting(to Address, topic string, kind jobs.EventKind, class Class) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	q := o.queues[to]
	return q != nil && slices.ContainsFunc(q.entries, func(e *entry) bool {
		return e.mergeable() && (e.Class != Edit || class == Edit) && e.Items[0].Topic == topic && e.Items[0].Event.Kind == kind
	})
}

// Recipients returns the addresses that have a message on a topic which may need an edit, or
// are being sent one right now. An address may be listed more than once.
func (o *Outbox) Recipients(topic string) (all []Address, err error) {
	// Those being sent are read first, because each is stored as posted before it leaves its queue.
	o.mu.Lock()
	for to, q := range o.queues {
		if slices.ContainsFunc(q.sending, func(e *entry) bool { return e.Items[0].Topic == topic }) {
			all = append(all, to)
		}
	}
	o.mu.Unlock()
	posted, err := o.store.Posted(topic)
	for _, p := range posted {
		all = append(all, p.To)
	}
	return all, err
}

// Run sends until the context ends. If one of its senders panics, Run stops the others and panics too.
func (o *Outbox) Run(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	defer o.senders.Wait()
	defer cancel()
	for ctx.Err() == nil {
		o.panics.Repanic()
		wait := o.dispatch(ctx)
		// The stopwatch follows the faster of real time and the clock, so either can end the wait.
		inRealTime, stop := context.WithTimeout(ctx, wait)
		o.wake.Wait(inRealTime, o.clock, o.clock.Now().Add(wait))
		stop()
	}
}

// dispatch starts whatever may be sent, and returns how long to wait before checking again.
func (o *Outbox) dispatch(ctx context.Context) time.Duration {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.next = o.tick().Add(time.Hour)
	var starting []*entry
	for _, q := range o.queues {
		for e := q.next(); e != nil; e = q.next() {
			starting = append(starting, e)
		}
	}
	if !o.save(&o.change) {
		// Try again soon, so that a crash long after the disk has room does not repeat old messages.
		o.within(o.now, time.Second)
	}
	for _, e := range starting {
		d := e.Delivery
		o.senders.Go(func() {
			o.panics.Try(func() { o.try(ctx, e, d) })
			o.wake.Send()
		})
	}
	return o.next.Sub(o.now)
}

// save stores a change and empties it. It reports whether everything is stored. Sending goes on
// when the store fails, because that matters more, and the change is then part of the next write.
func (o *Outbox) save(change *Change) bool {
	o.saving.Lock()
	defer o.saving.Unlock()
	failedBefore := !o.unsaved.isZero()
	o.unsaved = o.unsaved.then(*change)
	*change = Change{}
	if o.unsaved.isZero() {
		return true
	}
	err := o.store.SaveDeliveries(o.unsaved)
	if err == nil {
		o.unsaved = Change{}
	} else if !failedBefore {
		o.log.Error("cannot record the outbox's progress; if the service restarts first, some messages are sent again", "error", err)
	}
	return err == nil
}
