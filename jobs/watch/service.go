package watch

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/watch/anomaly"
)

// Options is what a Service is made from.
type Options struct {
	Store    Store
	Config   func() *Config // the one in force; called from several goroutines
	Clock    jobs.Clock
	Log      *slog.Logger
	Redact   func(string) string
	OnEvents func() // called after each commit that holds events
	Budget   Budget
}

// Service watches the schemas that are on.
type Service struct {
	Options
	boards
	wake chan struct{}

	// These belong to the goroutine of Run.
	schemas map[string]*schema
	polled  chan *schema
	lent    int
	polls   sync.WaitGroup
}

// New loads what was learned. It connects to nothing until Run.
func New(o Options) (*Service, error) {
	s := &Service{Options: o, wake: make(chan struct{}, 1), schemas: map[string]*schema{}, polled: make(chan *schema)}
	s.shown = map[string]Schema{}
	records, err := o.Store.WatchedSchemas()
	for _, record := range records {
		if err == nil {
			err = s.load(record)
		}
	}
	if err == nil {
		s.switches, err = o.Store.Switches()
	}
	if err != nil {
		return nil, fmt.Errorf("load the watched tables: %w", err)
	}
	// The first reader and the first message find the tables as the last service left them.
	now := s.now()
	for _, want := range s.Board().Schemas {
		if state := s.schemas[want.Name]; state != nil && want.On {
			state.spec, state.on = want.Spec, true
			s.publish(map[string]Schema{want.Name: state.snapshot(now)})
			state.on = false
		}
	}
	return s, nil
}

func (s *Service) load(record SchemaRecord) error {
	state, zone := s.schema(record.Name), s.Config().Graph.Zone
	state.SchemaRecord, state.stored = record, record
	return s.Store.WatchedTables(record.Name, func(t TableRecord) {
		model, err := anomaly.Decode(t.Model, zone)
		if err != nil {
			s.Log.Warn("a table's baseline cannot be read, so it learns anew", "schema", record.Name, "table", t.Name, "error", err)
			t, model = TableRecord{Name: t.Name, Told: t.Told}, anomaly.New(zone)
		}
		state.add(t, model)
	})
}

func (s *Service) schema(name string) *schema {
	if s.schemas[name] == nil {
		s.schemas[name] = &schema{SchemaRecord: SchemaRecord{Name: name}, tables: map[string]*table{}}
	}
	return s.schemas[name]
}

func (s *Service) now() time.Time { return s.Clock.Now().In(s.Config().Graph.Zone) }

// Wake says that the config, a switch or a lesson may have changed. It never blocks.
func (s *Service) Wake() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// Run watches until the context ends.
func (s *Service) Run(ctx context.Context) error {
	defer s.polls.Wait()
	var back []*schema
	for ctx.Err() == nil {
		if err := s.settle(ctx, back); err != nil {
			return err
		}
		back = s.wait(ctx, s.startPolls(ctx))
	}
	return nil
}

// startPolls lends each schema that is due to a poll, and returns when the next is due.
func (s *Service) startPolls(ctx context.Context) (next time.Time) {
	now, config := s.now(), s.Config()
	for _, state := range s.schemas {
		if state.stop != nil || !state.on {
			continue
		}
		if wait := state.next.Sub(now); wait > 0 && wait <= maxPollEvery { // any longer, and the clock was set back
			if next.IsZero() || state.next.Before(next) {
				next = state.next
			}
			continue
		}
		p := &poll{schema: state, Options: s.Options, source: config.Sources[state.spec.Source], zone: config.Graph.Zone, now: now}
		if p.source == nil {
			continue // a reload has just taken it away, and will wake the loop
		}
		polling, stop := context.WithCancel(ctx)
		state.stop, s.lent = stop, s.lent+1
		s.polls.Go(func() {
			defer stop()
			p.runGuarded(polling)
			select {
			case s.polled <- state:
			case <-ctx.Done():
			}
		})
	}
	return next
}

// wait returns the schemas whose polls have ended, once there is something to do.
func (s *Service) wait(ctx context.Context, until time.Time) (back []*schema) {
	// patience is how long an alert waits for other schemas' polls, which may hold its root cause.
	const patience = 15 * time.Second
	var due <-chan struct{}
	if !until.IsZero() {
		var stop func()
		due, stop = s.Clock.At(until)
		defer stop()
	}
	for wake, giveUp := s.wake, (<-chan time.Time)(nil); ; {
		select {
		case state := <-s.polled:
			state.stop, s.lent, back = nil, s.lent-1, append(back, state)
			if s.lent == 0 || giveUp == nil && !state.hasNews() {
				return back
			} else if giveUp == nil {
				wake, due, giveUp = nil, nil, time.After(patience)
			}
			continue
		case <-giveUp:
		case <-wake:
		case <-due:
		case <-ctx.Done():
		}
		return back
	}
}

// settle takes in switches, lessons and ended polls. It stores each table's state
// together with the events that it owes, and only then shows it on the board.
func (s *Service) settle(ctx context.Context, polled []*schema) error {
	now, moved, change := s.now(), map[*schema]bool{}, Change{}
	for _, state := range polled {
		moved[state] = true
	}
	s.obey(moved, &change, now)
	s.learn(moved, &change, now)
	snapshots := func() map[string]Schema {
		shown := map[string]Schema{}
		for state := range moved {
			shown[state.Name] = state.snapshot(now)
		}
		return shown
	}
	blame := sync.OnceValue(func() *blame {
		stuck, err := stuckJobs(s.Store, now)
		if err != nil {
			s.Log.Error("runs could not be read, so no job is named as a root cause", "error", err)
		}
		return newBlame(s.preview(snapshots()), stuck)
	})
	for _, name := range slices.Sorted(maps.Keys(s.schemas)) {
		if state := s.schemas[name]; moved[state] {
			if state.on {
				state.tell(blame, now)
			}
			state.flush(&change)
		}
	}
	rootsFirst(change.Events)
	if err := s.commit(ctx, change); err != nil {
		return err
	}
	s.publish(snapshots())
	if len(change.Events) > 0 {
		s.OnEvents()
	}
	return nil
}

// obey starts and stops schemas as the config and the switches have them.
func (s *Service) obey(moved map[*schema]bool, change *Change, now time.Time) {
	wanted := map[string]*Spec{}
	for _, want := range s.Board().Schemas {
		if want.On {
			wanted[want.Name] = want.Spec
			s.schema(want.Name)
		}
	}
	for name, state := range s.schemas {
		switch spec := wanted[name]; {
		case state.stop != nil:
			if spec == nil {
				state.stop()
			}
		case spec != nil && !state.on:
			state.spec, moved[state] = spec, true
			state.switchOn(now)
		case spec != nil && spec != state.spec:
			state.spec, state.next = spec, now
		case spec == nil && (state.on || !state.closed):
			moved[state] = true
			state.switchOff(now)
		case spec == nil && now.Sub(state.Checked) > forgetAfter:
			delete(s.schemas, name)
			change.Forget = append(change.Forget, name)
		}
	}
}

func (s *Service) learn(moved map[*schema]bool, change *Change, now time.Time) {
	lessons, err := s.Store.Lessons()
	if err != nil {
		s.Log.Error("lessons could not be read", "error", err)
	}
	for _, lesson := range lessons {
		state := s.schemas[lesson.Schema]
		if state != nil && state.stop != nil {
			continue // until its poll has ended
		}
		if change.Learned = append(change.Learned, lesson); state == nil {
			continue
		}
		if t := state.tables[lesson.Table]; t != nil && t.Told.Incident == lesson.Incident {
			moved[state] = true
			t.learn(lesson.By, now)
		}
	}
}

// commit tries until the write succeeds, since memory is already ahead of the file.
func (s *Service) commit(ctx context.Context, change Change) error {
	for logged := false; !change.isZero(); logged = true {
		err := s.Store.CommitWatch(change)
		if err == nil {
			break
		} else if !logged {
			s.Log.Error("the store cannot be written; watching waits until it can", "error", err)
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(time.Second):
		}
	}
	return nil
}
