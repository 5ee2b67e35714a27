package database

import (
	"context"
	"database/sql/driver"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sluicebot/sluice/e2e/servers"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

func TestMain(m *testing.M) { servers.Main(m) }

// testTimeout only ends a test that would otherwise hang.
const testTimeout = 30 * time.Second

func openURL(t *testing.T, url, more string) (*source, context.Context) {
	t.Helper()
	scheme, _, _ := strings.Cut(url, ":")
	s, _, err := openFrom(t, t.TempDir(), scheme, url, more)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), testTimeout)
	t.Cleanup(cancel)
	return s, ctx
}

func ignoreRows(warehouse.Rows) error { return nil }

// limitedMariaDB has a table t, and a source whose account may have two connections.
func limitedMariaDB(t *testing.T, more string) (servers.Database, *source, context.Context) {
	t.Helper()
	db := servers.MariaDB(t)
	name := db.URL[strings.LastIndexByte(db.URL, '/')+1:]
	db.Do(t, "create table t(v int); insert into t values (1)",
		fmt.Sprintf("create user %s@'127.0.0.1' with max_user_connections 2; grant select on %[1]s.* to %[1]s@'127.0.0.1'", name))
	s, ctx := openURL(t, strings.Replace(db.URL, "root@", name+"@", 1), more)
	return db, s, ctx
}

// startLongQuery returns once a query on the table t waits for a row lock, and the lookout has
// the account's other connection. Unlike SLEEP, such a wait goes on after its client has gone.
func startLongQuery(ctx context.Context, t *testing.T, db servers.Database, s *source) {
	t.Helper()
	db.Do(t, "create table gate(v int); insert into gate values (1)")
	gate, err := db.BeginTx(ctx, nil)
	if err == nil {
		_, err = gate.ExecContext(ctx, "update gate set v = 2")
	}
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = warehouse.Query(ctx, s, "select * from t, gate lock in share mode", ignoreRows) }()
	const both = "select count(*) = 2 from information_schema.processlist where user = database()"
	for ready := false; !ready; time.Sleep(10 * time.Millisecond) {
		if err := db.QueryRowContext(ctx, both).Scan(&ready); err != nil {
			t.Fatal(err)
		}
	}
}

func TestTheLookoutYieldsTheLastConnectionOfAMariaDBAccount(t *testing.T) {
	t.Parallel()
	db, s, ctx := limitedMariaDB(t, "max_queries: 2")
	startLongQuery(ctx, t, db, s)
	if _, err := firstValue(ctx, s, "select 1"); err != nil {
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
	s, ctx := openURL(t, db.URL, "")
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

// queuedConnector stands for a pooler that has no connection free, and keeps a client waiting.
type queuedConnector struct{ driver.Connector }

func (queuedConnector) Connect(ctx context.Context) (driver.Conn, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

func TestAResultThatIsReadInPartDoesNotWaitForAQueuedLookout(t *testing.T) {
	t.Parallel()
	s, ctx := openURL(t, servers.Postgres(t).URL, "")
	s.lookout.connector = queuedConnector{}
	const slowEnd = "select repeat('x', 100000), pg_sleep(case when n = 3 then 0.3 else 0 end) from generate_series(1, 3) n"
	ctx, cancel := context.WithTimeout(ctx, connectTimeout-time.Second) // which would end the lookout's wait
	defer cancel()
	if err := warehouse.Query(ctx, s, slowEnd, ignoreRows); err != nil {
		t.Error(err)
	}
}
