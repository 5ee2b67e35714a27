// Package alert decides who is told of each event, and how often: it turns events
// into incidents and deliveries, and puts deliveries into words for the outbox.
package alert

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/outbox"
	"github.com/sluicebot/sluice/bot/people"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/bot/route"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
	"github.com/sluicebot/sluice/jobs/watch"
)

// Config is what the service needs of the config in force.
type Config struct {
	Graph     *graph.Graph
	Routes    *route.Table
	People    *people.Directory
	Grants    people.Grants
	Templates render.Templates // the top-level `templates`
	PublicURL string
	DataDir   string
	Secrets   *configs.Secrets
	Listeners []chat.Listener
	Watched   func() *watch.Board // may be nil where no table is watched
}

// Store is all that the service needs from storage.
type Store interface {
	outbox.Store
	Events(limit int) ([]jobs.Event, error)
	Incidents(prefix string) ([]Incident, error)
	Incident(key string) (Incident, bool, error)
	DeadLetters() ([]outbox.Delivery, error)
	CommitAlerts(Change) error
	SaveBundle(Bundle) error
	Bundle(id uint64) (Bundle, bool, error)
	// BundlesOn returns where each bundle went that has a topic among its Topics.
	BundlesOn(topic string) (map[uint64]outbox.Address, error)

	flow.History
	Scan(jobs.Query, func(jobs.Brief) bool) error
}

// Change is what came of some events. It is stored whole or not at all.
type Change struct {
	Consumed  uint64 // the last event's Seq, or zero
	Incidents []Incident
	Closed    []string // the keys of incidents to forget
	Outbox    outbox.Change
}

// Service takes events from the store and sees their messages delivered.
type Service struct {
	store  Store
	clock  jobs.Clock
	log    *slog.Logger
	config func() *Config
	wake   chan struct{}
	panics map[string]int // how often each event or timer has panicked; it belongs to Run
}

// New returns a Service that does nothing until Run. config returns the config in
// force, and is called from several goroutines.
func New(store Store, clock jobs.Clock, log *slog.Logger, config func() *Config) *Service {
	return &Service{store: store, clock: clock, log: log, config: config, wake: make(chan struct{}, 1), panics: map[string]int{}}
}

// Wake says that events were committed. It never blocks.
func (s *Service) Wake() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// Run works until the context ends. It fails only if the store cannot be read at its start.
func (s *Service) Run(ctx context.Context) error {
	_ = os.RemoveAll(scratchDir(s.config().DataDir)) // a crash's leftovers, which harm nothing
	box, err := outbox.Open(s.store, composer{s}, s.clock, s.log)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	var sending sync.WaitGroup
	sending.Go(func() { box.Run(ctx) })
	defer sending.Wait()
	defer cancel() // otherwise a panic below would wait for the outbox for ever

	const retryAfter = 5 * time.Second
	var state *memory
	for ctx.Err() == nil {
		if state == nil {
			state, err = recall(s.store)
		}
		var events int
		if err == nil {
			events, err = s.step(state, box)
		}
		switch {
		case err != nil:
			s.log.Error("cannot turn events into messages; trying again", "error", err)
			state = nil // it holds changes that were not stored
			chat.Sleep(ctx, retryAfter)
		case events == 0:
			s.sleep(ctx, state.next)
		case events < batchSize:
			chat.Sleep(ctx, breather(events))
		}
	}
	return nil
}

// batchSize bounds one transaction, which the engine's own must wait for.
const batchSize = 2000

// breather lets events pile up after a step, so that a burst costs few transactions.
func breather(events int) time.Duration {
	return min(20*time.Millisecond+time.Duration(events)*5*time.Millisecond, 400*time.Millisecond)
}

// step handles one batch of events, or else the timers that are due, and returns how
// many events that was.
func (s *Service) step(state *memory, box *outbox.Outbox) (int, error) {
	b := newBatch(state, s.store, box, s.config(), s.clock.Now())
	events, err := s.store.Events(batchSize)
	if err != nil {
		return 0, fmt.Errorf("read events: %w", err)
	}
	b.resumeBackfills()
	for _, e := range events {
		s.handleGuarded(b, e)
		if b.err != nil {
			return 0, b.err
		}
		b.consumed = e.Seq
	}
	b.followBackfills()
	if len(events) < batchSize { // an ack that is still to be read must stop its escalation
		for _, incident := range b.takeDue() {
			s.ringGuarded(b, incident)
			if b.err != nil {
				return 0, b.err
			}
		}
	}
	return len(events), b.commit()
}

func (s *Service) sleep(ctx context.Context, until time.Time) {
	var due <-chan struct{}
	if !until.IsZero() {
		var stop func()
		due, stop = s.clock.At(until)
		defer stop()
	}
	select {
	case <-ctx.Done():
	case <-s.wake:
	case <-due:
	}
}
