package check_test

import (
	"fmt"
	"testing"

	"github.com/sluicebot/sluice/e2e/servers"
)

// The child is large enough for PostgreSQL to take a serial parent by its ends and gaps.
func TestReferencesToASerialKeyAgreeWithAJoin(t *testing.T) {
	db := servers.Postgres(t)
	db.Do(t, "create table t as select n as id, nullif(n % 1100 - 50, 7) as k from generate_series(1, 60000) n", "analyze t")
	w := newWorld(t, db).withFiles()
	for name, keys := range map[string]string{
		"whole":            "select generate_series(1, 1000)::bigint",
		"with gaps":        "select n::smallint from generate_series(-20, 1000) n where n % 90 <> 0",
		"repeats and NULL": "select nullif(n / 2, 500) from generate_series(0, 2001) n",
		"the widest span":  "values (-9223372036854775808), (5), (9223372036854775807)",
		"no rows":          "select 1 where false",
	} {
		db.Do(t, "drop table if exists p", "create table p (id) as "+keys, "analyze p")
		var want int64
		if err := db.QueryRow("select count(*) from t where k is not null and id > 10 and not exists (select from p where p.id = t.k and p.id <> 33)").Scan(&want); err != nil {
			t.Fatal(err)
		}
		got := w.run("t", "{references: k, where: id > 10, to: {table: p, columns: [id], where: id <> 33}}").Rules[0]
		if got.Bad != want || int64(len(w.ids(got))) != min(want, 10_000) {
			t.Errorf("%s: got %s with %d rows in its file, want %d", name, fmt.Sprint(got.State, " ", got.Bad, got.Error), len(w.ids(got)), want)
		}
	}
}
