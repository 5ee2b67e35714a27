// Package alert decides who is notified of each event, and how often. It turns events into
// incidents, and into deliveries for the outbox. Package compose writes the messages.
//
// To handle a new kind of event, write a handler and add it to the table in batch.go.
package alert

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/outbox"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
)

// Store is all that the service needs from storage.
type Store interface {
	Reader
	outbox.Store
	flow.History
	DeadLetters() ([]outbox.Delivery, error)
	CommitAlerts(Change) error
	// BundlesOn returns the address of each bundle that has the topic among its Topics.
	BundlesOn(topic string) (map[uint64]outbox.Address, error)
}

// Change is the result of handling some events. It is stored whole or not at all.
type Change struct {
	Consumed  uint64 // the last event's Seq, or zero
	Incidents []Incident
	Closed    []string // the keys of incidents to delete
	Outbox    outbox.Change
}

// Service takes events from the store, and has their messages delivered.
type Service struct {
	store    Store
	composer outbox.Composer
	clock    jobs.Clock
	log      *slog.Logger
	config   func() *Config
	wake     jobs.Wakeup
	panics   map[string]int // how often each piece of work has panicked; only Run uses it
}

// New returns a Service that does nothing until Run. config returns the current config.
func New(store Store, composer outbox.Composer, clock jobs.Clock, log *slog.Logger, config func() *Config) *Service {
	return &Service{store, composer, clock, log, config, jobs.NewWakeup(), map[string]int{}}
}

// Wake says that events were committed. It never blocks.
func (s *Service) Wake() { s.wake.Send() }

// Run works until the context ends. It fails only if the store cannot be read at its start.
// A panic in the service or in the outbox stops both, and reaches Run's caller.
func (s *Service) Run(ctx context.Context) error {
	box, err := outbox.Open(s.store, s.composer, s.clock, s.log)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	var sending conc.WaitGroup
	defer sending.Wait()
	defer cancel()
	sending.Go(func() {
		defer cancel()
		box.Run(ctx)
	})
	for ctx.Err() == nil {
		if err := s.work(ctx, box); err != nil {
			s.log.Error("cannot turn events into messages; trying again", "error", err)
			chat.Sleep(ctx, 5*time.Second)
		}
	}
	return nil
}

// batchSize limits one transaction, because the engine's transactions must wait for it.
const batchSize = 2000

// work handles events until the context ends or a batch fails. What it keeps in memory then
// has changes that were not stored, so the next call loads it again.
func (s *Service) work(ctx context.Context, box *outbox.Outbox) error {
	stored, err := s.store.Incidents("")
	if err != nil {
		return fmt.Errorf("read incidents: %w", err)
	}
	state := newState(stored)
	for ctx.Err() == nil {
		events, err := s.store.Events(batchSize)
		if err != nil {
			return fmt.Errorf("read events: %w", err)
		}
		b := s.newBatch(state, box)
		b.handle(events)
		if err := cmp.Or(b.err, b.reads.Err()); err != nil {
			return err
		}
		if err := b.commit(events); err != nil {
			return err
		}
		if len(events) == 0 {
			s.wake.Wait(ctx, s.clock, state.nextDue)
		} else if len(events) < batchSize {
			// Let more events arrive, so that a burst needs few transactions.
			chat.Sleep(ctx, time.Duration(min(20+5*len(events), 400))*time.Millisecond)
		}
	}
	return nil
}
