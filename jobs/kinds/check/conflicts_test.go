package check_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluicebot/sluice/e2e/servers"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// gatedServer is a database in which a test can stop a check halfway: the SQL function
// at_gate() returns true once the test has opened the gate.
type gatedServer struct {
	servers.Database
	reader  servers.Database // the same, with the URL of an account that can only read
	open    func()
	waiting string // selects the id of each statement that waits at the gate
}

func databaseName(db servers.Database) string { return db.URL[strings.LastIndexByte(db.URL, '/')+1:] }

func gatedPostgres(t *testing.T) gatedServer {
	db := servers.Postgres(t)
	role := "reader_" + databaseName(db)
	db.Do(t, "create role "+role+" login in role pg_read_all_data")
	return gatedServer{
		Database: db, reader: servers.Database{URL: strings.Replace(db.URL, "postgres@", role+"@", 1)}, open: closeGate(t, db),
		waiting: "select xact_start::text from pg_stat_activity where datname = current_database() and wait_event = 'advisory'",
	}
}

func gatedMySQL(t *testing.T, db servers.Database) gatedServer {
	name := databaseName(db)
	db.Do(t, "create function at_gate() returns int no sql return get_lock(database(), 600) and release_lock(database())",
		fmt.Sprintf("create user %s@'127.0.0.1'; grant select, execute on %[1]s.* to %[1]s@'127.0.0.1'", name))
	gate := connection(t, db)
	execute(t, gate, "do get_lock(database(), 0)")
	return gatedServer{
		Database: db, reader: servers.Database{URL: strings.Replace(db.URL, "root@", name+"@", 1)},
		open:    func() { execute(t, gate, "do release_lock(database())") },
		waiting: "select id from information_schema.processlist where db = database() and state = 'User lock'",
	}
}

func onGatedServers(t *testing.T, test func(t *testing.T, engine string, db gatedServer)) {
	for _, engine := range engines[1:] {
		t.Run(engine.name, func(t *testing.T) {
			t.Parallel()
			if engine.name == "postgres" {
				test(t, engine.name, gatedPostgres(t))
			} else {
				test(t, engine.name, gatedMySQL(t, engine.open(t)))
			}
		})
	}
}

func (g gatedServer) awaitCheck(t *testing.T) {
	t.Helper()
	eventually(t, g.Database, "select count(*) > 0 from ("+g.waiting+") waiting")
}

// load runs a loader's statement, which must not have to wait until the gate opens.
func (g gatedServer) load(t *testing.T, statement string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 15*time.Second)
	defer cancel()
	if _, err := g.ExecContext(ctx, statement); err != nil {
		t.Fatalf("the loader failed: %v\nin: %s", err, statement)
	}
}

func connection(t *testing.T, db servers.Database) *sql.Conn {
	t.Helper()
	conn, err := db.Conn(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return conn
}

func execute(t *testing.T, conn *sql.Conn, statement string) {
	t.Helper()
	if _, err := conn.ExecContext(t.Context(), statement); err != nil {
		t.Fatalf("%v\nin: %s", err, statement)
	}
}

// countFunction defines a function that counts the rows of a table which meet a condition.
func countFunction(engine, name, from string) string {
	if engine == "postgres" {
		return fmt.Sprintf("create function %s(k int) returns int stable language plpgsql as 'begin return (select count(*) from %s); end'", name, from)
	}
	return fmt.Sprintf("create function %s(k int) returns int reads sql data return (select count(*) from %s)", name, from)
}

func TestATableReloadedDuringACheckDoesNotLookEmpty(t *testing.T) {
	reloads := map[string]string{
		"truncate": "truncate table p; insert into p values (1)",
		"rewrite":  "alter table p add column w serial",
		"swap":     "create table fresh(v int); insert into fresh values (1); alter table p rename to old; alter table fresh rename to p",
	}
	for reload, statement := range reloads {
		for path, rule := range map[string]string{
			"function": `{bad_rows: "select * from t where in_p(v) > 0"}`,
			"subquery": `{bad_rows: "select * from t where v in (select v from p)"}`,
		} {
			t.Run(reload+" behind a "+path, func(t *testing.T) {
				t.Parallel()
				onGatedServers(t, func(t *testing.T, engine string, db gatedServer) {
					db.Do(t, "create table t(v int); insert into t values (1); create table p(v int); insert into p values (1)", countFunction(engine, "in_p", "p where v = k"))
					// The last rule fails, and PostgreSQL then gives up the locks of a savepoint.
					wait := newWorld(t, db.reader, "max_queries: 1").start(t.Context(), on("t", `{scalar: "select count(*) - 1 from t where at_gate()"}`, rule, `{scalar: select gone}`))
					db.awaitCheck(t)
					db.load(t, statement)
					db.open()
					if outcome := wait(); states(outcome) != "not_passed: PASS NOT_PASS FAILED" {
						t.Errorf("got %+v", outcome)
					}
				})
			})
		}
	}
}

func TestAForkDoesNotSeeAReloadedTableEmpty(t *testing.T) {
	t.Parallel()
	db := gatedPostgres(t)
	db.Do(t, "create table p(v int); insert into p values (1)", countFunction("postgres", "in_p", "p where v = k"))
	// The leader takes the first rule, so only a fork reads p.
	wait := newWorld(t, db.reader, "max_queries: 2").start(t.Context(),
		`{source: db, rules: [`+gatedSQL+`, {scalar: "select case when at_gate() then in_p(v) end from generate_series(1, 1) v"}]}`)
	eventually(t, db.Database, fmt.Sprintf(gated, 2))
	db.load(t, "truncate p; insert into p values (1)")
	db.open()
	if outcome := wait(); states(outcome) != "not_passed: PASS NOT_PASS" {
		t.Errorf("got %+v", outcome)
	}
}

func TestAPartitionAttachedDuringACheckIsNotSeenHalfLoaded(t *testing.T) {
	t.Parallel()
	db := gatedPostgres(t)
	db.Do(t, "create table t(v int) partition by list (v); create table t1 partition of t for values in (1); insert into t values (1)",
		"create table staged(v int); insert into staged values (2)")
	wait := newWorld(t, db.reader, "max_queries: 1").start(t.Context(), on("t", gatedSQL, `{scalar: "select count(*) from t", min: 3, max: 3}`))
	db.awaitCheck(t)
	db.load(t, "insert into staged values (2); alter table t attach partition staged for values in (2)")
	db.open()
	if outcome := wait(); outcome.State != jobs.Passed {
		t.Errorf("got %+v", outcome)
	}
}

// None of these loads waits for a lock of the check's. Each commits while the check stands at the gate.
func TestOtherWaysToReplaceWhatPostgresReads(t *testing.T) {
	const function = `{scalar: "select in_p(2)", min: 1, max: 1}`
	for name, c := range map[string]struct{ setUp, load, rule string }{
		"a schema is swapped": {
			"create schema live; create table live.p(v int); create schema next; create table next.p(v int)",
			"insert into next.p values (2); alter schema live rename to old; alter schema next rename to live",
			`{scalar: "select count(*) from live.p", min: 1, max: 1}`,
		},
		"a view is pointed at another table": {
			"create table blue(v int); create table green(v int); create view p as select * from blue",
			"insert into green values (2); create or replace view p as select * from green", function,
		},
		"a partition is detached": {
			"create table p(v int) partition by list (v); create table p2 partition of p for values in (2); create table rest partition of p default; insert into p values (2)",
			"alter table p detach partition p2; insert into p values (2)", function,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := gatedPostgres(t)
			db.Do(t, c.setUp, countFunction("postgres", "in_p", "p where v = k"))
			wait := newWorld(t, db.reader, "max_queries: 1").start(t.Context(), "{source: db, rules: ["+gatedSQL+", "+c.rule+"]}")
			db.awaitCheck(t)
			db.load(t, c.load)
			db.open()
			if outcome := wait(); outcome.State != jobs.Passed {
				t.Errorf("got %+v", outcome)
			}
		})
	}
}

func TestAGrantOrANewIndexDoesNotRestartACheck(t *testing.T) {
	t.Parallel()
	db := gatedPostgres(t)
	db.Do(t, "create table t(v int); insert into t values (1); create view seen as select * from t")
	wait := newWorld(t, db.reader, "max_queries: 1").start(t.Context(), on("seen", gatedSQL, `{scalar: "select count(*) from seen where v > 0", max: 1}`))
	db.awaitCheck(t)
	db.load(t, "grant select on t, seen to public; create index on t (v); analyze t; insert into t values (2)")
	db.open()
	if outcome := wait(); outcome.State != jobs.Passed {
		t.Errorf("got %+v", outcome)
	}
}

// This is how wait_sql reads: it stops at the first row that says yes.
func TestAResultThatIsReadInPartIsNotOfAReloadedTable(t *testing.T) {
	t.Parallel()
	db := gatedPostgres(t)
	db.Do(t, "create table p(v int); insert into p values (1)", countFunction("postgres", "in_p", "p where v = k"))
	source := newWorld(t, db.reader).env.Sources["db"].(warehouse.Source)
	var first int64
	done := make(chan error)
	go func() {
		const endless = "select case when at_gate() then in_p(v) end, generate_series(1, 1e12) from generate_series(1, 1) v"
		done <- warehouse.Query(t.Context(), source, endless, func(rows warehouse.Rows) error {
			if rows.Next() {
				first = rows.Values()[0].Int()
			}
			return nil
		})
	}()
	db.awaitCheck(t)
	db.load(t, "truncate p; insert into p values (1)")
	db.open()
	if err := <-done; err != nil || first != 1 {
		t.Errorf("counted %d rows, %v", first, err)
	}
}

func TestACheckThatStartsBetweenTwoTruncatesDoesNotAbortTheLoader(t *testing.T) {
	for path, rule := range map[string]string{
		"references": `{references: v, to: {table: p}}`,
		"view":       `{references: v, to: {table: seen}}`,
		"partition":  `{references: v, to: {table: whole}}`,
		"function":   `{expect: "in_p(v) > 0"}`,
	} {
		t.Run(path, func(t *testing.T) {
			t.Parallel()
			db := servers.Postgres(t)
			db.Do(t, "create table t(v int); create table whole(v int) partition by list (v); create table p partition of whole default",
				"create view seen as select * from p; insert into t values (1); insert into p values (1)", countFunction("postgres", "in_p", "p where v = k"))
			loader := connection(t, db)
			execute(t, loader, "begin; set local deadlock_timeout = 50; truncate p; insert into p values (2)")
			wait := newWorld(t, db).start(t.Context(), on("t", rule))
			eventually(t, db, "select count(*) > 0 from pg_stat_activity where datname = current_database() and application_name = 'sluice'")
			time.Sleep(100 * time.Millisecond) // for the check to meet the lock
			execute(t, loader, "truncate t; insert into t values (2), (3); commit")
			if outcome := wait(); !strings.HasPrefix(summary(outcome.Rules[0]), "NOT_PASS 1/2 ") {
				t.Errorf("got %+v", outcome)
			}
		})
	}
}

func TestALongCheckGivesWayToATruncate(t *testing.T) {
	for _, table := range []string{"t", "seen"} {
		t.Run(table, func(t *testing.T) {
			t.Parallel()
			onGatedServers(t, func(t *testing.T, _ string, db gatedServer) {
				db.Do(t, "create table t(id int, v int); insert into t values (1, null); create view seen as select * from t")
				w := newWorld(t, db.reader).withFiles()
				wait := w.start(t.Context(), on(table, `{not_null: v}`, "{scalar: select 0 from t where at_gate() union select 0 where at_gate()}"))
				db.awaitCheck(t)
				db.load(t, "truncate table t; insert into t values (2, null), (3, null), (4, 0)")
				db.open()
				outcome := wait()
				if !strings.HasPrefix(summary(outcome.Rules[0]), "NOT_PASS 2/3 ") || !slices.Equal(w.ids(outcome.Rules[0]), []string{"2", "3"}) {
					t.Errorf("got %+v", outcome)
				}
			})
		})
	}
}

// TRUNCATE commits by itself here, so a check that started again at once would find p empty.
func TestMySQLFamilyCheckThatGaveWayWaitsForTheRows(t *testing.T) {
	t.Parallel()
	db := gatedMySQL(t, engines[len(engines)-1].open(t))
	db.Do(t, "create table t(v int); insert into t values (1); create table p(v int); insert into p values (1)")
	wait := newWorld(t, db.reader).start(t.Context(), on("t", `{bad_rows: "select * from t join p using (v) where at_gate()"}`))
	db.awaitCheck(t)
	db.load(t, "truncate table p")
	db.open()
	time.Sleep(time.Second) // the loader is slow to produce its rows
	db.load(t, "insert into p values (1)")
	if outcome := wait(); outcome.State != jobs.NotPassed {
		t.Errorf("got %+v", outcome)
	}
}

// Each try gets as far as a verdict and a file, and only then finds that p was reloaded.
func TestACheckThatMustAlwaysStartAgainFails(t *testing.T) {
	t.Parallel()
	db := servers.Postgres(t)
	db.Do(t, "create extension dblink; create table t(v int); insert into t values (null), (1); create table p(v int)",
		countFunction("postgres", "in_p", "p where v = k"))
	reload := fmt.Sprintf(`{scalar: "select 0 from dblink_exec('%s', 'truncate p; insert into p values (1)')"}`, db.URL)
	w := newWorld(t, db, "max_queries: 1").withFiles()
	outcome := w.run("t", reload, `{scalar: "select in_p(1)"}`, `{not_null: v}`)
	if states(outcome) != "failed: FAILED FAILED FAILED" || outcome.Down != "" || !strings.Contains(outcome.Reason.String(), "gave way to loads") {
		t.Errorf("got %+v", outcome)
	}
	if files, _ := os.ReadDir(w.attempt.Dir); len(files) > 0 {
		t.Errorf("it left %v", files)
	}
}

func TestACheckThatRunsOutOfTimeBehindALoadSaysSo(t *testing.T) {
	t.Parallel()
	db := servers.Postgres(t)
	db.Do(t, "create table p(v int); create view seen as select * from p")
	execute(t, connection(t, db), "begin; truncate p")
	ctx, cancel := context.WithTimeoutCause(t.Context(), time.Second, errors.New("timed out"))
	defer cancel()
	outcome := newWorld(t, db).step(ctx, on("seen", `{not_null: v}`))
	if outcome.State != jobs.Interrupted || !strings.Contains(outcome.Rules[0].Error, "a load") {
		t.Errorf("got %+v", outcome)
	}
}

func TestALongCheckGivesWayToSQLitesWriter(t *testing.T) {
	t.Parallel()
	db := sqlite(t)
	db.Do(t, "create table t(v int); insert into t values (1e15)")
	// The count ends only once the writer has made it short.
	wait := newWorld(t, db).start(t.Context(), on("t",
		`{scalar: "with recursive n(i) as (select 1 union all select i + 1 from n where i < (select v from t)) select count(*) from n", min: 3, max: 3}`))
	writer := connection(t, db)
	for {
		// An exclusive lock is refused once the check is reading.
		if _, err := writer.ExecContext(t.Context(), "begin exclusive"); err != nil {
			break
		}
		execute(t, writer, "rollback")
		time.Sleep(20 * time.Millisecond)
	}
	execute(t, writer, "pragma busy_timeout = 5000; update t set v = 3")
	if outcome := wait(); outcome.State != jobs.Passed {
		t.Errorf("got %+v", outcome)
	}
}

// Watching for loaders takes a connection, which must not be one that a job needs.
func TestAnAccountWithJustMaxQueriesConnectionsServesEveryJob(t *testing.T) {
	t.Parallel()
	db := gatedPostgres(t)
	db.Do(t, "create table t(v int); insert into t values (1); alter role reader_"+databaseName(db.Database)+" connection limit 2")
	w := newWorld(t, db.reader, "max_queries: 2")
	wait := w.start(t.Context(), "{source: db, rules: ["+gatedSQL+"]}")
	eventually(t, db.Database, "select count(*) = 1 from pg_stat_activity where datname = current_database() and application_name = 'sluice lock monitor'")
	w.expect("t", `{not_null: v}`, "PASS")
	db.open()
	if outcome := wait(); outcome.State != jobs.Passed {
		t.Errorf("got %+v", outcome)
	}
}

// The statement that takes the locks must not also do the query's work.
func TestMySQLFamilyEvaluatesAViewOnce(t *testing.T) {
	t.Parallel()
	db := engines[len(engines)-1].open(t)
	db.Do(t, "create table t(v int); insert into t values (1)",
		"create function counted() returns int deterministic return @calls := coalesce(@calls, 0) + 1",
		"create view total as select sum(v * counted()) as calls from t")
	outcome := newWorld(t, db).step(t.Context(), `{source: db, rules: [{scalar: "select calls from total where if(1, 1, counted())", min: 1, max: 1}]}`)
	if outcome.State != jobs.Passed {
		t.Errorf("got %+v", outcome)
	}
}
