//go:build bench

// Package watch measures polls of a real PostgreSQL schema of 10,000 tables, each with a
// year of hourly loads behind it, and the room that this history takes:
//
//	go test -tags bench ./bench/watch -bench . -benchtime 1x -timeout 20m
package watch

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sluicebot/sluice/bench/large"
	"github.com/sluicebot/sluice/cmd/app"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/e2e/servers"
	"github.com/sluicebot/sluice/e2e/testclock"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/engine"
	"github.com/sluicebot/sluice/jobs/pipeline/runner"
	"github.com/sluicebot/sluice/jobs/watch"
	"github.com/sluicebot/sluice/jobs/watch/anomaly"
	"github.com/sluicebot/sluice/storage"
)

const (
	tables   = 10_000
	loadRows = 50
	rounds   = 3
)

func TestMain(m *testing.M) { servers.Main(m) }

type bench struct {
	*testing.B
	db      servers.Database
	clock   *testclock.Clock
	config  *app.Config
	store   *storage.Store
	engine  *engine.Engine
	service *watch.Service
}

func BenchmarkWatch(tb *testing.B) {
	b := setUp(tb)
	stop := b.start()
	b.ReportMetric(b.poll(0).Seconds(), "first-poll-s")
	for b.unseeded() {
		b.poll(10 * time.Minute)
	}
	b.poll(b.clock.Now().Truncate(time.Hour).Add(2 * time.Hour).Sub(b.clock.Now()))
	stop()
	b.giveEachAYear()

	stop = b.start()
	b.poll(0)
	scans := b.scans()
	var quiet, all, work, view []time.Duration
	for range rounds {
		quiet = append(quiet, b.poll(10*time.Minute))
		view = append(view, b.timed("select * from pg_stat_user_tables"))
		b.poll(40 * time.Minute)
		b.each(tables, fmt.Sprintf("insert into t%%s select generate_series(1, %d)", loadRows))
		before := large.ProcessorTime(tb, os.Getpid())
		all = append(all, b.poll(10*time.Minute))
		work = append(work, large.ProcessorTime(tb, os.Getpid())-before)
	}
	b.poll(50 * time.Minute)
	b.each(tables, fmt.Sprintf("insert into t%%s select generate_series(1, %d)", loadRows))
	b.ReportMetric(b.longestCommitDuring(func() { b.poll(10 * time.Minute) }).Seconds(), "command-wait-s")
	b.poll(50 * time.Minute)
	b.each(tables/10, fmt.Sprintf("insert into t%%s select generate_series(1, %d)", loadRows))
	b.ReportMetric(b.poll(10*time.Minute).Seconds(), "tenth-loaded-s")
	b.ReportMetric(large.Median(quiet).Seconds(), "none-loaded-s")
	b.ReportMetric(large.Median(all).Seconds(), "all-loaded-s")
	b.ReportMetric(large.Median(work).Seconds(), "all-loaded-cpu-s")
	b.ReportMetric(large.Median(view).Seconds(), "pg_stat_user_tables-s")
	for _, table := range b.service.Board().Schemas[0].Tables {
		if table.State != watch.Healthy || table.Rows < (rounds+1)*loadRows {
			b.Fatalf("got %+v", table)
		}
	}
	var memory runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.HeapAlloc>>20), "heap-MB")
	stop()
	b.ReportMetric(float64(b.scans()-scans), "table-scans")
	started := time.Now()
	b.each(tables, "select count(*) from t%s")
	b.ReportMetric(time.Since(started).Seconds(), "count-each-s")
	file, err := os.Stat(filepath.Join(b.config.DataDir, storage.FileName))
	b.check(err)
	b.ReportMetric(float64(file.Size()>>20), "store-MB")
	b.ReportMetric(0, "ns/op")
}

func setUp(tb *testing.B) *bench {
	b := &bench{B: tb, db: servers.Postgres(tb), clock: testclock.New(time.Date(2027, time.March, 1, 0, 0, 0, 0, time.UTC))}
	b.each(tables, fmt.Sprintf("create table t%%s as select generate_series(1, %d) as id", loadRows))
	path := filepath.Join(b.TempDir(), "sluice.yaml")
	b.check(os.WriteFile(path, fmt.Appendf(nil, "timezone: UTC\nsources: {dw: {url: %q}}\nwatch: [{source: dw, schema: public}]\n", b.db.URL), 0o600))
	var err error
	b.config, err = app.Load(app.Env{Path: path, Clock: b.clock, Secrets: &configs.Secrets{}, Log: slog.Default()}, app.Whole)
	b.check(err)
	b.store, err = storage.Open(b.config.DataDir, time.UTC)
	b.check(err)
	b.Cleanup(func() { b.store.Close() })
	return b
}

func (b *bench) check(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// each runs a statement on the first n tables, in batches that the server has locks for.
func (b *bench) each(n int, statement string) {
	for from := 0; from < n; from += 500 {
		b.db.Do(b, fmt.Sprintf("do $$ begin for i in %d..%d loop execute format('%s', i); end loop; end $$; select pg_stat_force_next_flush()", from+1, from+500, statement))
	}
}

// longestCommitDuring returns the longest time for which a command would have waited for its commit.
func (b *bench) longestCommitDuring(work func()) (longest time.Duration) {
	ctx, stop := context.WithCancel(b.Context())
	var committing sync.WaitGroup
	committing.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
			started := time.Now()
			change := jobs.Change{Audit: []jobs.AuditEntry{{At: b.clock.Now()}}}
			if err := b.engine.Save(b.Context(), change); err != nil {
				b.Error(err)
			}
			longest = max(longest, time.Since(started))
		}
	})
	work()
	stop()
	committing.Wait()
	return longest
}

func (b *bench) timed(query string) time.Duration {
	started := time.Now()
	b.db.Do(b, query)
	return time.Since(started)
}

// scans first closes Sluice's connections, which makes the server count what they did.
func (b *bench) scans() (n int) {
	b.db.Do(b, "select pg_terminate_backend(pid, 60000) from pg_stat_activity where application_name = 'sluice'")
	b.check(b.db.QueryRow("select sum(seq_scan + coalesce(idx_scan, 0)) from pg_stat_user_tables").Scan(&n))
	return n
}

func (b *bench) start() (stop func()) {
	var err error
	b.engine, err = engine.New(engine.Options{Store: b.store, Graph: b.config.Graph, Runner: runner.Runner{Clock: b.clock, Log: slog.Default()}})
	b.check(err)
	b.service, err = watch.New(watch.Options{
		Store: b.store, Save: b.engine.Save, Config: func() *watch.Config { return b.config.Watch }, Clock: b.clock, Budget: watch.DefaultBudget,
		Log: slog.Default(), Redact: strings.Clone, OnEvents: func() { b.Error("a healthy table alerted") },
	})
	b.check(err)
	ctx, cancel := context.WithCancel(b.Context())
	var running sync.WaitGroup
	running.Go(func() { _ = b.engine.Run(ctx) })
	running.Go(func() { _ = b.service.Run(ctx) })
	return func() {
		cancel()
		running.Wait()
	}
}

// poll moves the clock, and times the poll from there until its result is stored and shown.
func (b *bench) poll(after time.Duration) time.Duration {
	started := time.Now()
	for b.clock.Advance(after); !b.service.Board().Schemas[0].Checked.Equal(b.clock.Now()); {
		time.Sleep(2 * time.Millisecond)
	}
	return time.Since(started)
}

func (b *bench) unseeded() (some bool) {
	b.eachTable(func(_ jobs.TableKey, t watch.TableState) { some = some || !t.Seeded })
	return some
}

func (b *bench) eachTable(visit func(jobs.TableKey, watch.TableState)) {
	b.check(b.store.WatchedTables("dw.public", func(stored jobs.TableState) {
		state, err := watch.DecodeState(stored, time.UTC)
		b.check(err)
		visit(stored.TableKey, state)
	}))
}

// giveEachAYear replaces each table's model with one that has watched a year of hourly loads.
func (b *bench) giveEachAYear() {
	model, random, rows := anomaly.New(time.UTC), rand.New(rand.NewPCG(1, 1)), int64(0)
	for at := b.clock.Now().AddDate(-1, 0, 0); !at.After(b.clock.Now()); at = at.Add(10 * time.Minute) {
		if at.Minute() == 0 {
			rows += loadRows - 5 + random.Int64N(11)
		}
		model.Observe(anomaly.Observation{Time: at, Rows: rows})
	}
	model.Rebase(loadRows)
	var change jobs.Change
	b.eachTable(func(key jobs.TableKey, t watch.TableState) {
		t.Model = model
		change.TableStates = append(change.TableStates, t.Encode(key))
	})
	b.check(b.store.Commit([]jobs.Change{change}))
}
