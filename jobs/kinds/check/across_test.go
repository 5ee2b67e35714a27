package check_test

import (
	"strings"
	"sync"
	"testing"

	"github.com/sluicebot/sluice/e2e/servers"
	"github.com/sluicebot/sluice/jobs"
)

func TestAcrossSources(t *testing.T) {
	onEachEngine(t, func(t *testing.T, _ string, db servers.Database) {
		far := servers.Postgres(t)
		far.Do(t, `create table t(id int, k text, n numeric(8,3), d date);
			insert into t values (1, 'a', 1.5, '2027-01-01'), (2, 'B', 2, '2027-01-02'), (3, null, 3, '2027-01-02'), (9, 'c', 4, '2027-01-02')`)
		db.Do(t, `create table t(id int, k varchar(4), n numeric(8,1), d date);
			insert into t values (1, 'a', 1.5, '2027-01-01'), (2, 'b', 2, '2027-01-02'), (3, null, 3, '2027-01-02'), (4, 'a ', 4.5, '2027-01-03'), (5, 'b', 4, '2027-01-02')`)
		w := newWorld(t, db).with("far", far.URL).withFiles()
		rules := w.expect("t",
			`{references: k, to: {source: far, table: t}}`, "NOT_PASS 3/5",
			`{references: [n, d], to: {source: far, table: t}}`, "NOT_PASS 1/5",
			`{references: [id, k], to: {source: far, table: t}, nulls: bad, where: "id < 5"}`, "NOT_PASS 3/4",
			`{reconcile: "sum(n)", by: d, with: {source: far}}`, "NOT_PASS 1/3",
			`{reconcile: "sum(n)", where: "id <> 4", with: {source: far}}`, "PASS 0/4 =10.5",
			`{references: k, to: {source: far, table: gone}}`, "FAILED ~ in far: ",
		).Rules
		for i, want := range []string{"2 4 5", "4", "2 3 4", "2027-01-03"} {
			if got := strings.Join(w.ids(rules[i]), " "); got != want {
				t.Errorf("%s: got rows %s, want %s", rules[i].Name, got, want)
			}
		}
	})
}

func TestMoreKeysThanFitInMemory(t *testing.T) {
	db, far := servers.Postgres(t), servers.Postgres(t)
	db.Do(t, "create table t as select i as id, md5(i::text) as k from generate_series(1, 120000) i")
	far.Do(t, "create table t as select md5(i::text) as k from generate_series(1, 130000) i where i % 100 <> 0")
	w := newWorld(t, db).with("far", far.URL).withFiles()
	r := w.expect("t", `{references: k, to: {source: far, table: t}}`, "NOT_PASS 1200/120000").Rules[0]
	if ids := w.ids(r); len(ids) != 1200 || ids[0] != "100" || ids[1199] != "120000" {
		t.Errorf("got %d rows, from %s", len(ids), ids[0])
	}
}

func TestChecksThatNeedEachOthersSourceDoNotDeadlock(t *testing.T) {
	a, b := sqlite(t), sqlite(t)
	a.Do(t, numbers(3))
	b.Do(t, numbers(3))
	w := newWorld(t, a, "max_queries: 1").with("far", b.URL, "max_queries: 1")
	var all sync.WaitGroup
	for _, check := range []string{
		"{source: db, tables: [{table: n, rules: [{references: i, to: {source: far, table: n}}]}]}",
		"{source: far, tables: [{table: n, rules: [{references: i, to: {source: db, table: n}}]}]}",
	} {
		kind := w.load(check)
		for range 8 {
			all.Go(func() {
				if outcome, _ := kind.Step(t.Context(), w.attempt); outcome.State != jobs.Passed {
					t.Errorf("got %+v", outcome)
				}
			})
		}
	}
	all.Wait()
}
