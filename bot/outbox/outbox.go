package outbox

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/sluicebot/sluice/jobs"
)

// Outbox holds a queue for each address. It is safe for concurrent use.
type Outbox struct {
	store    Store
	composer Composer
	clock    jobs.Clock
	log      *slog.Logger
	wake     chan struct{}
	senders  sync.WaitGroup

	mu     sync.Mutex
	lanes  map[Address]*lane
	lastID uint64

	saving  sync.Mutex // taken after mu, or by a sender without it
	unsaved Change     // what the store refused
}

// Open returns an Outbox with what the store still owes. It sends nothing until Run.
func Open(store Store, composer Composer, clock jobs.Clock, log *slog.Logger) (*Outbox, error) {
	waiting, lastID, err := store.Deliveries()
	if err != nil {
		return nil, fmt.Errorf("read the outbox: %w", err)
	}
	o := &Outbox{
		store: store, composer: composer, clock: clock, log: log,
		wake: make(chan struct{}, 1), lanes: map[Address]*lane{}, lastID: lastID,
	}
	for i := range waiting {
		waiting[i].InDoubt = true
	}
	o.admit(waiting)
	return o, nil
}

// Enqueue takes new deliveries, or dead letters to send again. commit must store
// the Change, together with whatever caused it; if it fails, nothing is taken.
func (o *Outbox) Enqueue(deliveries []Delivery, commit func(Change) error) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.saving.Lock()
	defer o.saving.Unlock()
	change := o.stamp(deliveries)
	if err := commit(o.unsaved.then(change)); err != nil {
		return err
	}
	o.unsaved = Change{}
	o.admit(change.Put)
	return nil
}

// stamp numbers deliveries for the end of the queue, and starts their day of tries.
func (o *Outbox) stamp(deliveries []Delivery) (change Change) {
	now := o.clock.Now()
	for _, d := range deliveries {
		if d.InDoubt = d.ID != 0; d.InDoubt {
			change.Delete = append(change.Delete, d.ID)
		} else {
			d.Key = rand.Text()
		}
		o.lastID++
		d.ID, d.Died, d.Error, d.Pinned, d.Items = o.lastID, time.Time{}, "", false, slices.Clone(d.Items)
		for i := range d.Items {
			d.Items[i].Queued = now
		}
		change.Put = append(change.Put, d)
	}
	return change
}

func (o *Outbox) admit(deliveries []Delivery) {
	arrived := time.Now()
	for _, d := range deliveries {
		l := o.lanes[d.To]
		if l == nil {
			l = newLane()
			o.lanes[d.To] = l
		}
		e := &entry{Delivery: d, first: arrived, last: arrived}
		if len(d.Sent) > 0 {
			e.moved = arrived
		}
		l.queue = append(l.queue, e)
	}
	if len(deliveries) > 0 {
		o.nudge()
	}
}

func (o *Outbox) nudge() {
	select {
	case o.wake <- struct{}{}:
	default:
	}
}

// Waiting reports whether an address is owed an item of this topic and kind that is
// yet to be composed, and so will tell how things stand by then.
func (o *Outbox) Waiting(to Address, topic string, kind jobs.EventKind) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	l := o.lanes[to]
	return l != nil && slices.ContainsFunc(l.queue, func(e *entry) bool {
		return e.untouched() && e.Items[0].Topic == topic && e.Items[0].Event.Kind == kind
	})
}

// Concerned returns the addresses that have, or are just being sent, a message on a
// topic that may need an edit.
func (o *Outbox) Concerned(topic string) ([]Address, error) {
	var all []Address
	note := func(to Address) {
		if !slices.Contains(all, to) {
			all = append(all, to)
		}
	}
	// Those on their way come first: each is stored as posted before it leaves the queue.
	o.mu.Lock()
	for to, l := range o.lanes {
		if slices.ContainsFunc(l.sending, func(e *entry) bool { return e.Items[0].Topic == topic }) {
			note(to)
		}
	}
	o.mu.Unlock()
	posted, err := o.store.Posted(topic)
	for _, p := range posted {
		note(p.To)
	}
	return all, err
}

// Run sends until the context ends.
func (o *Outbox) Run(ctx context.Context) {
	defer o.senders.Wait()
	for ctx.Err() == nil {
		next := o.dispatch(ctx)
		var onClock <-chan struct{}
		var inRealTime <-chan time.Time
		stop := func() {}
		if !next.clock.IsZero() {
			onClock, stop = o.clock.At(next.clock)
		}
		if !next.real.IsZero() {
			inRealTime = time.After(time.Until(next.real))
		}
		select {
		case <-ctx.Done():
		case <-o.wake:
		case <-onClock:
		case <-inRealTime:
		}
		stop()
	}
}

// saveEvery is how often progress that the store refused is offered again.
const saveEvery = time.Second

// dispatch starts whatever may go, and returns when to look again.
func (o *Outbox) dispatch(ctx context.Context) instants {
	o.mu.Lock()
	defer o.mu.Unlock()
	t := &timing{now: instants{o.clock.Now(), time.Now()}}
	var change Change
	var starting []*entry
	for _, l := range o.lanes {
		for e := l.next(t, &change); e != nil; e = l.next(t, &change) {
			starting = append(starting, e)
		}
	}
	if !o.save(change) {
		// Once there is room, a kill must not send again what arrived long before.
		t.within(t.now.real, saveEvery)
	}
	for _, e := range starting {
		d := e.Delivery
		o.senders.Go(func() { o.try(ctx, e, d) })
	}
	return t.next
}

// save goes on when the store fails, since sending matters more, and hands what it
// could not store to the next write. It reports whether all is stored.
func (o *Outbox) save(change Change) bool {
	o.saving.Lock()
	defer o.saving.Unlock()
	behind := !o.unsaved.isZero()
	if o.unsaved = o.unsaved.then(change); o.unsaved.isZero() {
		return true
	}
	if err := o.store.SaveDeliveries(o.unsaved); err == nil {
		o.unsaved = Change{}
	} else if !behind {
		o.log.Error("cannot record the outbox's progress; a restart before it can sends some messages again", "error", err)
	}
	return o.unsaved.isZero()
}

func (c Change) isZero() bool { return len(c.Put)+len(c.Delete)+len(c.Posted) == 0 }

// put adds a delivery, in place of an earlier state of it.
func (c *Change) put(d Delivery) {
	c.Put = append(slices.DeleteFunc(c.Put, func(old Delivery) bool { return old.ID == d.ID }), d)
}

// then returns one change that does what this one and the next would do in turn.
func (c Change) then(next Change) Change {
	outdated := func(d Delivery) bool {
		return slices.Contains(next.Delete, d.ID) || slices.ContainsFunc(next.Put, func(later Delivery) bool { return later.ID == d.ID })
	}
	return Change{
		Put:    append(slices.DeleteFunc(slices.Clone(c.Put), outdated), next.Put...),
		Delete: slices.Concat(c.Delete, next.Delete),
		Posted: slices.Concat(c.Posted, next.Posted),
	}
}
