package check_test

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"

	"github.com/sluicebot/sluice/e2e/servers"
	"github.com/sluicebot/sluice/jobs"
)

// reloading starts to replace the rows of p by a 1, and leaves that uncommitted.
func reloading(t *testing.T) (servers.Database, *sql.Tx) {
	db := servers.Postgres(t)
	db.Do(t, "create table t(v int); insert into t values (1); create materialized view m as select * from t; create table p(v int)")
	load, err := db.Begin()
	if err == nil {
		_, err = load.Exec("truncate p; insert into p values (1)")
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = load.Rollback() })
	return db, load
}

func TestNoTableThatARuleReadsIsSeenEmptyWhileItIsReloaded(t *testing.T) {
	for check, want := range map[string]jobs.State{
		`{source: db, rules: [{bad_rows: "select * from m join P using (v)"}]}`: jobs.NotPassed,
		on("t", `{expect: "v not in (select v from p)"}`):                       jobs.NotPassed,
		on(`t, where: "v in (select v from public.p)"`, `{not_null: v}`):        jobs.Passed,
		on("m", `{references: v, to: {table: p}}`):                              jobs.Passed,
		on("t", `{reconcile: count(*), with: {table: p}}`):                      jobs.Passed,
	} {
		t.Run(check, func(t *testing.T) {
			t.Parallel()
			db, load := reloading(t)
			wait := newWorld(t, db).start(t.Context(), check)
			eventually(t, db, "select count(*) > 0 from pg_stat_activity where datname = current_database() and wait_event = 'relation'")
			if err := load.Commit(); err != nil {
				t.Fatal(err)
			}
			if outcome := wait(); outcome.State != want {
				t.Errorf("got %+v", outcome)
			}
		})
	}
}

func TestALoadThatOutlastsTheServersPatienceFailsTheCheck(t *testing.T) {
	t.Parallel()
	db, _ := reloading(t)
	db.URL += "?lock_timeout=50"
	newWorld(t, db).expect("p", `{not_null: v}`, "FAILED ~ lock timeout")
}

func TestATableThatKeepsLosingItsSessionFailsNoOther(t *testing.T) {
	t.Parallel()
	db := servers.Postgres(t)
	db.Do(t, "create table t(v int); insert into t values (null)")
	outcome := newWorld(t, db, "max_queries: 1").step(t.Context(),
		`{source: db, tables: [{table: t, rules: [{scalar: "select pg_terminate_backend(pg_backend_pid())"}]}, {table: t, rules: [{not_null: v}]}]}`)
	if got := states(outcome); got != "not_passed: FAILED NOT_PASS" {
		t.Errorf("got %s, %+v", got, outcome)
	}
}

func TestAServersLimitOnRowsCutsNoResultShort(t *testing.T) {
	t.Parallel()
	db := servers.OwnMariaDB(t).Database(t)
	db.Do(t, "create table t(k int, v int); insert into t values (1, 1), (2, 1), (3, 1); create table p as select k, k div 3 + 1 as v from t",
		"set global sql_select_limit = 2")
	newWorld(t, db).expect("t", `{reconcile: sum(v), by: [k], with: {table: p}}`, "NOT_PASS 1/3")
}

func TestSQLiteKeysAreLocatedBesideAnAliasOfTheRowid(t *testing.T) {
	t.Parallel()
	db := sqlite(t)
	db.Do(t, numbers(4), "create table t(id integer primary key, k int); insert into t select i, nullif(i, 5) from n; delete from n where i = 7")
	w := newWorld(t, db).withFiles()
	got := w.expect("t", `{references: k, to: {table: n, columns: [i]}, nulls: bad}`, "NOT_PASS 2/10000")
	if ids := fmt.Sprint(w.ids(got.Rules[0])); !strings.Contains(ids, "[5 7]") {
		t.Errorf("got %s", ids)
	}
}
