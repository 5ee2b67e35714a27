package watch_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sluicebot/sluice/e2e/servers"
	"github.com/sluicebot/sluice/jobs/watch"
)

func postgres(t *testing.T, statements ...string) *rig {
	t.Parallel()
	r := newRig(t, servers.Postgres(t).URL, "PUBLIC")
	r.do(statements...)
	return r
}

func insert(rows int) string {
	return fmt.Sprintf("insert into t select generate_series(1, %d)", rows)
}

func TestPostgresCountersSurviveMaintenanceWithoutACount(t *testing.T) {
	r := postgres(t, "create table t (id int) with (autovacuum_enabled = false)", insert(500), "select pg_stat_reset()").start()
	r.asked("")
	for i, step := range []struct {
		sql     string
		rows    int64
		updates int
	}{
		{insert(100), 600, 1},
		{"analyze t", 600, 1},
		{"begin; " + insert(900) + "; rollback", 600, 1},
		{"begin; " + insert(900) + "; rollback; select pg_stat_force_next_flush(); vacuum analyze t", 600, 1},
		{"update t set id = 0 where id = 1", 600, 1},
		{"vacuum full t", 600, 1},
		{"select pg_stat_reset()", 600, 1},
		{insert(100), 700, 2},
		{"select pg_stat_reset(); " + insert(90), 790, 3},
		{insert(110) + "; analyze t", 900, 4},
		{"truncate t; " + insert(1000), 1000, 5},
		{"create table u as select * from t union all select 1; drop table t; alter table u rename to t", 1001, 6},
	} {
		r.night(i+1, step.sql)
		if r.want("t", step.rows, step.updates); t.Failed() {
			t.Fatal("after", step.sql)
		}
	}
	if n := r.asked(count); n > 0 {
		t.Errorf("it was counted %d times", n)
	}
}

func TestPostgresPartitionsAreOneTable(t *testing.T) {
	r := postgres(t, "create table t (id int) partition by range (id)", "create table t1 partition of t for values from (1) to (51)",
		"create table t2 partition of t for values from (51) to (101)", "create materialized view m as select * from t").start()
	r.night(1, insert(100), "refresh materialized view m")
	r.night(2, "create table t3 partition of t for values from (101) to (200)")
	r.night(3, insert(150), "refresh materialized view m")
	r.want("t", 250, 2)
	r.want("m", 250, 2)
	r.night(4, "drop table t1", "insert into t select generate_series(51, 170)")
	r.want("t", 270, 3)
	board := r.service.Board()
	if tables, impact := board.Schemas[0].Tables, board.Lineage().Table(r.table("t").ID).Downstream; len(tables) != 2 || len(impact) != 1 || impact[0].Name != r.table("m").Name {
		t.Errorf("got %+v, and downstream of t %+v", tables, impact)
	}
}

// trained returns a table with three weeks of daily loads, each of 1000 rows.
func trained(t *testing.T) *rig {
	r := postgres(t, "create table t (id int, loaded_at timestamptz) with (autovacuum_enabled = false)",
		"insert into t select 1, timestamptz '2027-03-01 02:00+00' - d * interval '1 day' from generate_series(0, 20) d, generate_series(1, 1000)").start()
	if got := r.table("t"); got.State != watch.Healthy || got.Rhythm.Every != day {
		t.Fatalf("from its load times: %+v", got)
	}
	r.asked("")
	return r
}

func TestACountOverrulesCountersThatWouldAlert(t *testing.T) {
	r := trained(t)
	r.night(1, insert(1000))
	if n := r.asked(count); n > 0 {
		t.Errorf("a healthy table was counted %d times", n)
	}
	r.night(2, insert(1000), "select pg_stat_reset()") // the load is lost
	r.night(3, insert(1000))
	r.night(4, "begin; "+insert(1000)+"; rollback", insert(1000), "analyze t") // and now it is doubled
	r.night(5, "set track_counts = off; "+insert(1000))
	r.wantAlerts()
	r.want("t", 26000, 26)
	r.night(6, insert(300))
	r.night(7, "update t set id = 2 where id = 1")
	r.wantAlerts("300 rows", "load")
	if got := r.table("t"); got.Freshness != "unhealthy" {
		t.Errorf("a correction passed for the load: %+v", got)
	}
}

func TestATableTooLargeToCountAlertsByTheCatalogAndSaysSo(t *testing.T) {
	r := trained(t)
	r.mu.Lock()
	r.slow = true
	r.mu.Unlock()
	r.night(1)
	r.wantAlerts("based only on the database's statistics")
}

func TestATableThatMayNotBeReadIsUnknownAndNeverLate(t *testing.T) {
	t.Parallel()
	url := servers.Postgres(t).URL
	other := newRig(t, strings.Replace(url, "postgres@", "watcher@", 1), "public")
	admin := newRig(t, url, "public")
	admin.do("do $$ begin create role watcher login; exception when duplicate_object then end $$", "create table t as select timestamptz '2027-03-01 02:00+00' - d * interval '1 day' as loaded_at from generate_series(0, 20) d", "grant select on t to watcher")
	other.start()
	admin.do("revoke select on t from watcher")
	other.tick(time.Hour)
	other.night(2)
	if got := other.table("t"); got.State != watch.Unknown || !strings.Contains(got.Problem.String(), "grant it SELECT") {
		t.Errorf("got %+v", got)
	}
	admin.do("grant select on t to watcher")
	other.tick(time.Hour)
	if other.wantAlerts(); other.table("t").State != watch.Healthy {
		t.Errorf("got %+v", other.table("t"))
	}
}

func TestQueriesDoNotGrowWithTables(t *testing.T) {
	r := postgres(t, "do $$ begin for i in 1..50 loop execute format('create table t%s (id int)', i); end loop; end $$").start()
	r.asked("")
	r.do("do $$ begin for i in 1..50 loop execute format('insert into t%s values (1)', i); end loop; end $$")
	r.tick(10 * time.Minute)
	if r.want("t50", 1, 1); r.asked("") != 1 {
		t.Error("a poll took more than one query")
	}
}
