package check_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/sluicebot/sluice/e2e/servers"
	"github.com/sluicebot/sluice/jobs"
)

// The advisory lock 1 is a gate that a test holds, to keep a rule's query running.
const (
	atGate   = "at_gate()"
	gated    = "select count(*) = %d from pg_stat_activity where datname = current_database() and wait_event = 'advisory'"
	gatedSQL = "{scalar: select 0 where " + atGate + "}"
)

func closeGate(t *testing.T, db servers.Database) (open func()) {
	// A session waits for no lock unless a function says that it may.
	db.Do(t, "create function at_gate() returns bool set lock_timeout = 0 return pg_advisory_xact_lock_shared(1) is not null")
	tx, err := db.Begin()
	if err == nil {
		_, err = tx.Exec("select pg_advisory_xact_lock(1)")
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = tx.Rollback() })
	return func() { _ = tx.Rollback() }
}

// start runs a check in the background.
func (w *world) start(ctx context.Context, check string) (wait func() jobs.Outcome) {
	kind, done := w.load(check), make(chan jobs.Outcome, 1)
	go func() {
		outcome, _ := kind.Step(ctx, w.attempt)
		done <- outcome
	}()
	return func() jobs.Outcome { return <-done }
}

func states(o jobs.Outcome) string {
	text := string(o.State) + ":"
	for _, r := range o.Rules {
		text += " " + string(r.State)
	}
	return text
}

func TestCancelStopsTheQueryAndKeepsWhatWasFound(t *testing.T) {
	t.Parallel()
	db := servers.Postgres(t)
	db.Do(t, "create table t(v int); insert into t values (null)")
	closeGate(t, db)
	ctx, cancel := context.WithCancelCause(t.Context())
	wait := newWorld(t, db, "max_queries: 1").start(ctx, `{source: db, tables: [{table: t, rules: [{not_null: v}]},
		{table: t, rules: [`+gatedSQL+`, {not_null: v}]}, {table: t, rules: [{unique: v}]}]}`)
	eventually(t, db, fmt.Sprintf(gated, 1))
	cancel(errors.New("cancelled by lin"))
	outcome := wait()
	if got := states(outcome); got != "interrupted: NOT_PASS INTERRUPT NOT_PASS INTERRUPT" || outcome.Rules[1].Error != "cancelled by lin" {
		t.Errorf("got %s, %+v", got, outcome)
	}
	eventually(t, db, fmt.Sprintf(gated, 0))
}

func TestADroppedConnectionIsRetried(t *testing.T) {
	t.Parallel()
	db := servers.Postgres(t)
	db.Do(t, "create table t(v int); insert into t values (null)")
	open := closeGate(t, db)
	w := newWorld(t, db).withFiles()
	var mu sync.Mutex
	var progress []int
	w.attempt.Progress = func(done, total int) {
		mu.Lock()
		defer mu.Unlock()
		progress = append(progress, done*10+total)
	}
	wait := w.start(t.Context(), on("t", gatedSQL, `{not_null: v}`))
	eventually(t, db, fmt.Sprintf(gated, 1))
	db.Do(t, "select pg_terminate_backend(pid, 60000) from pg_stat_activity where datname = current_database() and application_name = 'sluice'")
	open()
	if outcome := wait(); states(outcome) != "not_passed: PASS NOT_PASS" || len(w.ids(outcome.Rules[1])) != 1 {
		t.Errorf("got %+v", outcome)
	}
	if !slices.IsSorted(progress) || progress[0] != 2 || progress[len(progress)-1] != 22 {
		t.Errorf("progress went %v, as done*10+total", progress)
	}
}

func TestASourceThatIsDown(t *testing.T) {
	t.Parallel()
	db := sqlite(t)
	db.Do(t, "create table t(v int); insert into t values (1)")
	w := newWorld(t, db).with("far", fmt.Sprintf("postgres://dq:hunter22@127.0.0.1:%d/dw", servers.FreePort(t)))
	outcome := w.step(t.Context(), "{source: far, tables: [{table: a, rules: [{not_null: v}]}, {table: b}, {table: c, rules: [{unique: v}]}]}")
	if states(outcome) != "failed: FAILED FAILED FAILED" || outcome.Down != "far" || !strings.Contains(outcome.Reason.String(), "cannot reach far") ||
		strings.Contains(fmt.Sprint(outcome), "hunter22") {
		t.Errorf("got %+v", outcome)
	}
	if outcome = w.run("t", `{not_null: v}`, `{references: v, to: {source: far, table: p}}`); states(outcome) != "failed: PASS FAILED" || outcome.Down != "far" {
		t.Errorf("got %+v", outcome)
	}
	if outcome = w.run("t", `{not_null: gone}`); outcome.State != jobs.Failed || outcome.Down != "" {
		t.Errorf("a SQL error blames the source: %+v", outcome)
	}
}

func TestMaxQueriesHoldsAcrossJobs(t *testing.T) {
	t.Parallel()
	db := servers.Postgres(t)
	db.Do(t, "create table t(v int); insert into t values (1)")
	w := newWorld(t, db, "max_queries: 2")
	const others = `{scalar: "select count(*) from pg_sleep(0.02), pg_stat_activity where datname = current_database() and application_name = 'sluice'", max: 2}`
	var waits []func() jobs.Outcome
	for range 5 {
		waits = append(waits, w.start(t.Context(), on("t", others, others, others)))
	}
	for _, wait := range waits {
		if outcome := wait(); outcome.State != jobs.Passed {
			t.Errorf("got %+v", outcome)
		}
	}
}

func TestAServerThatAllowsFewerConnections(t *testing.T) {
	t.Parallel()
	db := servers.Postgres(t)
	role := db.URL[strings.LastIndexByte(db.URL, '/')+1:]
	db.Do(t, "create table t(v int); insert into t values (1); create role "+role+" login connection limit 1; grant select on t to "+role)
	db.URL = strings.Replace(db.URL, "postgres@", role+"@", 1)
	w := newWorld(t, db)
	w.expect("t", `{not_null: v}`, "PASS")
	table := `{table: t, rules: [{scalar: "select 0 from pg_sleep(0.02)"}, {unique: v}]}, `
	if outcome := w.step(t.Context(), "{source: db, tables: ["+strings.Repeat(table, 5)+"]}"); outcome.State != jobs.Passed {
		t.Errorf("got %+v", outcome)
	}
}

func TestStatementsSideBySideSeeOneSnapshot(t *testing.T) {
	t.Parallel()
	db := servers.Postgres(t)
	db.Do(t, "create table t(id int, v int); insert into t values (1, null)")
	open := closeGate(t, db)
	w := newWorld(t, db, "max_queries: 2").withFiles()
	const count = `{scalar: "select count(*) from t", max: 1}`
	wait := w.start(t.Context(), on("t", gatedSQL, gatedSQL, count, count, `{not_null: v}`))
	eventually(t, db, fmt.Sprintf(gated, 2))
	db.Do(t, "insert into t values (2, null), (3, null); delete from t where id = 1")
	open()
	if outcome := wait(); states(outcome) != "not_passed: PASS PASS PASS PASS NOT_PASS" || !slices.Equal(w.ids(outcome.Rules[4]), []string{"1"}) {
		t.Errorf("got %+v", outcome)
	}
}

func TestATableThatIsBeingReloadedIsNotSeenEmpty(t *testing.T) {
	t.Parallel()
	db := servers.Postgres(t)
	db.Do(t, "create table t(v int); insert into t values (1)")
	load, err := db.Begin()
	if err == nil {
		_, err = load.Exec("truncate t; insert into t values (1), (2)")
	}
	if err != nil {
		t.Fatal(err)
	}
	wait := newWorld(t, db).start(t.Context(), on("t", `{not_null: v}`))
	eventually(t, db, "select count(*) = 1 from pg_stat_activity where datname = current_database() and wait_event = 'relation'")
	if err := load.Commit(); err != nil {
		t.Fatal(err)
	}
	if outcome := wait(); outcome.State != jobs.Passed || outcome.Rules[0].Checked != 2 {
		t.Errorf("got %+v", outcome)
	}
}

// A day that the statistics have not seen is taken for one row, and so invites a nested loop.
func TestANewPartitionIsNotJoinedInQuadraticTime(t *testing.T) {
	t.Parallel()
	db := servers.Postgres(t)
	db.Do(t, `create table t(dt int, k int) with (autovacuum_enabled = off);
		insert into t select 1, i from generate_series(1, 1000) i; analyze t; insert into t select 2, i from generate_series(2, 1001) i;
		create function same(int) returns int stable language plpgsql as
			$$ begin perform set_config('test.calls', (coalesce(nullif(current_setting('test.calls', true), ''), '0')::int + 1)::text, false);
			assert current_setting('test.calls')::int < 20000, 'quadratic'; return $1; end $$;
		create view p as select dt, same(k) - 1 as k from t`)
	newWorld(t, db).withFiles().expect("t, where: dt = 2", `{references: k, to: {table: p, where: dt = 2}}`, "NOT_PASS 1/1000")
}

func TestRulesCannotWrite(t *testing.T) {
	onEachEngine(t, func(t *testing.T, _ string, db servers.Database) {
		db.Do(t, "create table t(v int); insert into t values (1)")
		newWorld(t, db, "max_queries: 1").expect("t",
			`{scalar: commit}`, "FAILED",
			`{scalar: "pragma query_only = 0"}`, "FAILED",
			`{bad_rows: "delete from t returning v"}`, "FAILED",
			`{bad_rows: "select 1; commit; delete from t"}`, "FAILED ~ more than one statement",
			`{bad_rows: "with x as (select 1) delete from t returning v"}`, "FAILED",
			`{scalar: "with x as (delete from t returning v) select count(*) from x"}`, "FAILED",
			`{not_null: v, where: "1 = 1); delete from t; select (1"}`, "FAILED",
			`{not_null: v}`, "PASS 0/1")
		eventually(t, db, "select count(*) = 1 from t")
	})
}
