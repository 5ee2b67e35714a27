//go:build trino

package servers

import "testing"

func TestMain(m *testing.M) { Main(m) }

func TestTrinoRunsQueriesAsSoonAsItHasStarted(t *testing.T) {
	db := Trino(t)
	db.Do(t, "create table regions as select name from tpch.tiny.region")
	var count int
	if err := db.QueryRow("select count(*) from regions").Scan(&count); err != nil || count != 5 {
		t.Errorf("got %d rows, %v", count, err)
	}
}
