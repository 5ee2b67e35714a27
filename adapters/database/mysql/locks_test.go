package mysql

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sluicebot/sluice/adapters/database/base/basetest"
	"github.com/sluicebot/sluice/e2e/servers"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

func TestMain(m *testing.M) { servers.Main(m) }

// limitedMariaDB has a table t, and a source whose account may have two connections.
func limitedMariaDB(t *testing.T, more string) (servers.Database, basetest.Source, context.Context) {
	t.Helper()
	db := servers.MariaDB(t)
	name := db.URL[strings.LastIndexByte(db.URL, '/')+1:]
	db.Do(t, "create table t(v int); insert into t values (1)",
		fmt.Sprintf("create user %s@'127.0.0.1' with max_user_connections 2; grant select on %[1]s.* to %[1]s@'127.0.0.1'", name))
	s, ctx := basetest.MustOpen(t, New, strings.Replace(db.URL, "root@", name+"@", 1), more)
	return db, s, ctx
}

// startLongQuery returns once a query on the table t waits for a row lock, and the lock monitor has
// the account's other connection. Unlike SLEEP, such a wait goes on after its client has gone.
func startLongQuery(ctx context.Context, t *testing.T, db servers.Database, s basetest.Source) {
	t.Helper()
	db.Do(t, "create table gate(v int); insert into gate values (1)")
	gate, err := db.BeginTx(ctx, nil)
	if err == nil {
		_, err = gate.ExecContext(ctx, "update gate set v = 2")
	}
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = warehouse.Query(ctx, s, "select * from t, gate lock in share mode", basetest.IgnoreRows) }()
	const both = "select count(*) = 2 from information_schema.processlist where user = database()"
	for ready := false; !ready; time.Sleep(10 * time.Millisecond) {
		if err := db.QueryRowContext(ctx, both).Scan(&ready); err != nil {
			t.Fatal(err)
		}
	}
}

func TestTheLockMonitorGivesUpTheLastConnectionOfAMariaDBAccount(t *testing.T) {
	t.Parallel()
	db, s, ctx := limitedMariaDB(t, "max_queries: 2")
	startLongQuery(ctx, t, db, s)
	if _, err := basetest.FirstValue(ctx, s, "select 1"); err != nil {
		t.Error(err)
	}
}

func TestOneSpareMariaDBConnectionIsEnoughToGiveWay(t *testing.T) {
	t.Parallel()
	db, s, ctx := limitedMariaDB(t, "max_queries: 1")
	startLongQuery(ctx, t, db, s)
	if _, err := db.ExecContext(ctx, "truncate t"); err != nil {
		t.Errorf("the loader failed: %v", err)
	}
}

// The server does not say which table a load has locked, so the empty one is waited for too.
func TestAnEmptyTableBesideAFrequentLoaderDoesNotStarveAReader(t *testing.T) {
	db := servers.MariaDB(t)
	db.Do(t, "create table busy(v int); insert into busy values (1); create table exceptions(v int)")
	s, ctx := basetest.MustOpen(t, New, db.URL, "")
	defer func(usual time.Duration) { refillGrace = usual }(refillGrace)
	refillGrace = 2 * time.Second
	loader, err := db.Conn(ctx)
	if err != nil {
		t.Fatal(err)
	}
	defer loader.Close()

	// Every other try of the reader's meets a load.
	tries := 0
	err = s.Read(ctx, func(session warehouse.Session) error {
		tries++
		statement := []string{"unlock tables", "lock tables busy write"}[tries%2]
		if _, err := loader.ExecContext(ctx, statement); err != nil {
			return err
		}
		return session.Hold(ctx, []string{"busy", "exceptions"})
	})
	if err != nil {
		t.Errorf("after %d tries: %v", tries, err)
	}
}
