// Package watch monitors whole schemas without any rules. It polls their catalogs, gives each
// table's row counts to its anomaly.Model, and finds the root cause when a table becomes unhealthy.
package watch

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/watch/anomaly"
)

// groupWait is how long a new anomaly waits for the polls of other schemas, which may find its root cause.
const groupWait = 15 * time.Second

// Store is what the watcher reads from storage. It writes through Options.Save.
type Store interface {
	WatchOverrides() ([]jobs.WatchOverride, error)
	Feedback() ([]jobs.Feedback, error)
	WatchedSchemas() ([]jobs.SchemaState, error)
	// WatchedTables calls visit inside a transaction, so visit must not use the store.
	WatchedTables(schema string, visit func(jobs.TableState)) error
	WatchedTable(jobs.TableKey) (jobs.TableState, error)
	TableIncidents(schema string) ([]jobs.TableIncident, error)
	Scan(jobs.Query, func(jobs.RunSummary) bool) error
}

// Options is what a Service is made from.
type Options struct {
	Store Store
	// Save commits a change. It waits until the store can be written, and fails only when Sluice is stopping.
	Save     func(context.Context, jobs.Change) error
	Config   func() *Config // returns the current config; it is called from several goroutines
	Clock    jobs.Clock
	Log      *slog.Logger
	Redact   func(string) string
	OnEvents func() // called after events are stored and the board shows them
	Budget   Budget
}

// Service polls the schemas that are watched.
type Service struct {
	Options
	boards boards
	wake   chan struct{}

	// Only the goroutine of Run uses these.
	schemas  map[string]*schema
	polling  map[*schema]context.CancelFunc // until its poll ends, only the poll may use a schema
	finished chan *poll
	polls    sync.WaitGroup
}

// New loads the stored state of the tables. It connects to no source until Run.
func New(o Options) (*Service, error) {
	s := &Service{
		Options: o, boards: boards{store: o.Store, snapshots: map[string]Schema{}}, wake: make(chan struct{}, 1),
		schemas: map[string]*schema{}, polling: map[*schema]context.CancelFunc{}, finished: make(chan *poll),
	}
	if err := s.load(); err != nil {
		return nil, fmt.Errorf("load the watched tables: %w", err)
	}
	// Readers and pending messages need the tables before the first poll.
	for _, wanted := range s.Board().Schemas {
		if schema := s.schemas[wanted.Name]; schema != nil && wanted.On {
			schema.spec = wanted.Spec
			s.boards.publish(map[string]Schema{wanted.Name: schema.snapshot(s.now())})
		}
	}
	return s, nil
}

func (s *Service) load() error {
	states, err := s.Store.WatchedSchemas()
	if err != nil {
		return err
	}
	for _, state := range states {
		schema := newSchema(state)
		s.schemas[state.Name] = schema
		if err := s.loadTables(schema); err != nil {
			return err
		}
	}
	s.boards.overrides, err = s.Store.WatchOverrides()
	return err
}

func (s *Service) loadTables(schema *schema) error {
	zone := s.Config().Graph.Zone
	err := s.Store.WatchedTables(schema.Name, func(stored jobs.TableState) {
		state, err := DecodeState(stored, zone)
		if err != nil {
			s.Log.Warn("a table's baseline cannot be read, so it will be learned again", "schema", schema.Name, "table", stored.Table, "error", err)
			state = TableState{Model: anomaly.New(zone)}
		}
		schema.add(stored.Table, state).status.Checked = schema.Checked
	})
	if err != nil {
		return err
	}
	incidents, err := s.Store.TableIncidents(schema.Name)
	for _, incident := range incidents {
		if t := schema.tables[incident.Table]; t != nil {
			t.incident = incident
		}
	}
	return err
}

func (s *Service) now() time.Time { return s.Clock.Now().In(s.Config().Graph.Zone) }

// Wake makes the service read the config, the overrides and the feedback again. It never blocks.
func (s *Service) Wake() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// Run watches until the context ends.
func (s *Service) Run(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer s.polls.Wait()
	defer cancel()
	var polled []*schema
	for ctx.Err() == nil && s.update(ctx, polled) == nil {
		polled = s.wait(ctx, s.startPolls(ctx))
	}
	return nil
}

// startPolls starts a poll of each schema that is due, and returns when the next one is due.
func (s *Service) startPolls(ctx context.Context) (next time.Time) {
	now := s.now()
	config := s.Config()
	for _, schema := range s.schemas {
		if s.polling[schema] != nil || !schema.on {
			continue
		}
		// A longer wait than maxPollEvery means that the clock was set back.
		if wait := schema.nextPoll.Sub(now); wait > 0 && wait <= maxPollEvery {
			if next.IsZero() || schema.nextPoll.Before(next) {
				next = schema.nextPoll
			}
			continue
		}
		source := config.Sources[schema.spec.Source]
		if source == nil {
			continue // a reload has just removed it, and will call Wake
		}
		p := &poll{schema: schema, Options: s.Options, source: source, zone: config.Graph.Zone, now: now}
		pollCtx, stop := context.WithCancel(ctx)
		s.polling[schema] = stop
		s.polls.Go(func() {
			defer stop()
			schema.guard(s.Log, now, func() { p.run(pollCtx) })
			select {
			case s.finished <- p:
			case <-ctx.Done():
			}
		})
	}
	return next
}

// wait blocks until there is something to do, and returns the schemas whose polls have ended.
func (s *Service) wait(ctx context.Context, until time.Time) []*schema {
	var due <-chan struct{}
	if !until.IsZero() {
		var stop func()
		due, stop = s.Clock.At(until)
		defer stop()
	}
	select {
	case p := <-s.finished:
		delete(s.polling, p.schema)
		if p.foundAnomaly {
			return append(s.waitForOtherPolls(ctx), p.schema)
		}
		return []*schema{p.schema}
	case <-s.wake:
	case <-due:
	case <-ctx.Done():
	}
	return nil
}

func (s *Service) waitForOtherPolls(ctx context.Context) (polled []*schema) {
	ctx, cancel := context.WithTimeout(ctx, groupWait)
	defer cancel()
	for len(s.polling) > 0 {
		select {
		case p := <-s.finished:
			delete(s.polling, p.schema)
			polled = append(polled, p.schema)
		case <-ctx.Done():
			return polled
		}
	}
	return polled
}
