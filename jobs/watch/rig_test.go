package watch_test

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sluicebot/sluice/adapters/database"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/e2e/harness"
	"github.com/sluicebot/sluice/e2e/servers"
	"github.com/sluicebot/sluice/e2e/testclock"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/engine"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
	"github.com/sluicebot/sluice/jobs/pipeline/runner"
	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/watch"
	"github.com/sluicebot/sluice/storage"
)

func TestMain(m *testing.M) { servers.Main(m) }

const day = 24 * time.Hour

// monday is when every test starts.
var monday = time.Date(2027, time.March, 1, 2, 0, 0, 0, time.UTC)

// rig is the real service and store on a real source, with a record of the queries.
type rig struct {
	*testing.T
	warehouse.Source
	clock   *testclock.Clock
	store   *storage.Store
	reads   watch.Store // what the service reads; the store, unless a test replaces it
	config  *watch.Config
	service *watch.Service
	budget  watch.Budget
	slow    bool // every count runs out of time

	beforeSave func(jobs.Change) error // if set, it sees each commit first, and its error stops the service

	mu      sync.Mutex
	queries []string
}

func load(sources map[string]jobs.Source, text string) (*watch.Config, string) {
	l := configs.NewLoader(&configs.Secrets{})
	root, none := l.Parse("sluice.yaml", []byte(text)), func(configs.Node) []string { return nil }
	env := jobs.Env{Zone: time.UTC, Sources: sources}
	c := watch.Load(root.Key("watch"), root.Key("dbt"), watch.Env{Env: env, Graph: graph.Load(nil, graph.Options{Env: env}), Owners: none, Notify: none})
	return c, strings.TrimPrefix(fmt.Sprint(l.Err()), "<nil>") + l.Warnings().Error()
}

func open(t *testing.T, url string) warehouse.Source {
	scheme, _, _ := strings.Cut(url, ":")
	node := configs.NewLoader(&configs.Secrets{}).Parse("sluice.yaml", []byte("{url: given, max_queries: 1}"))
	source := database.Open(node, jobs.SourceEnv{Name: "dw", URL: url, Scheme: scheme, Zone: time.UTC}).(warehouse.Source)
	t.Cleanup(func() { source.Close() })
	return source
}

func newRig(t *testing.T, url, schema string) *rig {
	r := &rig{T: t, Source: open(t, url), clock: testclock.New(monday), budget: watch.Budget{Query: time.Hour, Counts: time.Hour, History: time.Hour}}
	var problems string
	if r.config, problems = load(map[string]jobs.Source{"dw": r}, "watch: {source: dw, schema: "+schema+"}"); problems != "" {
		t.Fatal(problems)
	}
	var err error
	if r.store, err = storage.Open(t.TempDir(), time.UTC); err != nil {
		t.Fatal(err)
	}
	r.reads = r.store
	t.Cleanup(func() { r.store.Close() })
	return r
}

// start returns once every table that can be read has been seeded.
func (r *rig) start() *rig {
	log := slog.New(slog.NewTextHandler(r.Output(), nil))
	committer, err := engine.New(engine.Options{Store: r.store, Graph: r.config.Graph, Runner: runner.Runner{Clock: r.clock, Log: log}})
	if err != nil {
		r.Fatal(err)
	}
	save := func(ctx context.Context, change jobs.Change) error {
		if r.beforeSave != nil {
			if err := r.beforeSave(change); err != nil {
				return err
			}
		}
		return committer.Save(ctx, change)
	}
	r.service, err = watch.New(watch.Options{
		Store: r.reads, Save: save, Config: func() *watch.Config { return r.config }, Clock: r.clock, Budget: r.budget,
		Log: log, Redact: strings.Clone, OnEvents: func() {},
	})
	if err != nil {
		r.Fatal(err)
	}
	var running sync.WaitGroup
	for _, run := range []func(context.Context) error{committer.Run, r.service.Run} {
		running.Go(func() {
			if err := run(r.Context()); err != nil {
				r.Error(err)
			}
		})
	}
	r.Cleanup(running.Wait)
	r.tick(0)
	r.tick(10 * time.Minute)
	return r
}

func (r *rig) tick(d time.Duration) {
	r.Helper()
	r.clock.Advance(d)
	harness.Eventually(r, "a poll", func() bool {
		schema := r.service.Board().Schemas[0]
		if !schema.Problem.IsZero() {
			r.Fatal(schema.Problem)
		}
		return schema.Checked.Equal(r.clock.Now())
	})
}

// at ticks to a time after the start.
func (r *rig) at(d time.Duration) { r.tick(monday.Add(d).Sub(r.clock.Now())) }

// night runs statements as the load of a day, and lets the model judge it.
func (r *rig) night(n int, statements ...string) {
	r.at(time.Duration(n)*day - 10*time.Minute)
	r.do(statements...)
	r.tick(10 * time.Minute)
	r.tick(6 * time.Hour)
}

func (r *rig) do(statements ...string) {
	r.Helper()
	for _, statement := range statements {
		if r.Dialect().Name() == "PostgreSQL" {
			statement += "; select pg_stat_force_next_flush(); select 1"
		}
		if _, err := r.Script(r.Context(), statement); err != nil {
			r.Fatalf("%v\nin: %s", err, statement)
		}
	}
}

func (r *rig) table(name string) watch.Table {
	r.Helper()
	board := r.service.Board()
	table := board.Table(board.Schemas[0].Name + "." + name)
	if table == nil {
		r.Fatalf("%s is not among %+v", name, board.Schemas[0].Tables)
	}
	return *table
}

func (r *rig) want(name string, rows int64, updates int) {
	r.Helper()
	if got := r.table(name); got.Rows != rows || got.Updates != updates {
		r.Errorf("%s has %d rows after %d updates, want %d after %d (%s)", name, got.Rows, got.Updates, rows, updates, got.Problem)
	}
}

// alerts returns the findings of the stored events.
func (r *rig) alerts() (found []string) {
	events, err := r.store.Events(1000)
	if err != nil {
		r.Fatal(err)
	}
	for _, e := range events {
		if health := jobs.PayloadOf[jobs.TableHealth](e); len(health.Findings) > 0 && !health.Quiet {
			found = append(found, fmt.Sprint(e.Subject.Name(), health.Findings))
		}
	}
	return found
}

func (r *rig) wantAlerts(texts ...string) {
	r.Helper()
	got := r.alerts()
	if len(got) != len(texts) {
		r.Fatalf("at %s, got the alerts %q; want %q", r.clock.Now(), got, texts)
	}
	for i, text := range texts {
		if !strings.Contains(got[i], text) {
			r.Errorf("got %q; want %q in it", got[i], text)
		}
	}
}

// asked returns how many queries since the last call contained a text.
func (r *rig) asked(text string) (n int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, query := range r.queries {
		if strings.Contains(query, text) {
			n++
		}
	}
	r.queries = nil
	return n
}

func (r *rig) Name() string { return "dw" }

func (r *rig) Read(ctx context.Context, work func(warehouse.Session) error) error {
	return r.Source.Read(ctx, func(s warehouse.Session) error { return work(recorded{s, r}) })
}

type recorded struct {
	warehouse.Session
	rig *rig
}

const count = "SELECT count(*) FROM"

func (s recorded) Query(ctx context.Context, query string, read func(warehouse.Rows) error) error {
	s.rig.mu.Lock()
	s.rig.queries = append(s.rig.queries, query)
	slow := s.rig.slow && strings.HasPrefix(query, count)
	s.rig.mu.Unlock()
	if slow {
		return watch.ErrTooSlow
	}
	return s.Session.Query(ctx, query, read)
}
