// Package database connects Sluice to SQL databases. A new engine is one file that
// implements engine and warehouse.Dialect, and one line in engines.
package database

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// engines holds each URL scheme's constructor, which checks the settings and does not connect.
var engines = map[string]func(settings) (engine, error){
	"postgres":   newPostgres,
	"postgresql": newPostgres,
	"sqlite":     newSQLite,

	"mysql":     newMySQL,
	"mariadb":   newMySQL,
	"starrocks": newMySQL,
	"doris":     newMySQL,

	"trino":            newTrino,
	"trino+https":      newTrino,
	"clickhouse":       newClickHouse,
	"clickhouse+https": newClickHouse,
	"sqlserver":        newSQLServer,
	"mssql":            newSQLServer,
	"oracle":           newOracle,
}

// Schemes lists the URL schemes that Open takes.
func Schemes() []string { return slices.Sorted(maps.Keys(engines)) }

// engine is one database of one kind.
type engine interface {
	dialect() warehouse.Dialect
	// connector makes connections for sessions, which are pooled, or for scripts,
	// which are used once.
	connector(writable bool) driver.Connector
	// attach starts a read-only session, or a script, on a connection.
	attach(ctx context.Context, conn *sql.Conn, writable bool) (link, error)
	// dropped reports whether an error is the server's way of ending a connection.
	// Network errors and driver.ErrBadConn are known already.
	dropped(err error) bool
}

// link is a connection during one session or script. Most engines use plainLink.
type link interface {
	dialect() warehouse.Dialect
	// query runs one statement that only reads. It leaves the link usable after a SQL
	// error, and after a read that stopped early. Like exec, it stops the statement
	// on the server when the context ends.
	query(ctx context.Context, query string, read func(warehouse.Rows) error) error
	exec(ctx context.Context, statement string) (rows int64, err error)
	// end undoes attach. If it fails, the connection is not used again, and a script fails.
	end(ctx context.Context) error
}

// errOpenTransaction is what a script's link ends with if nothing committed its work.
var errOpenTransaction = errors.New("the script began a transaction and left it open, so it was rolled back; end it with COMMIT")

// holder is a link that has a use for warehouse.Session's Hold.
type holder interface {
	hold(ctx context.Context, tables []string, calls []warehouse.Call) error
}

// blocker is a link whose locks can keep a loader waiting.
type blocker interface {
	// watchBy returns a test of whether they do, and how often to make it. The test runs
	// beside the link's statements.
	watchBy(*lookout) (every time.Duration, blocking func(context.Context) bool)
}

// verifier is a link whose snapshot can be undone by a load without the server saying so.
type verifier interface {
	// verify is called after the last query. It returns errReplaced if that has happened.
	verify(ctx context.Context) error
}

// lookoutEngine is an engine whose lookout connects in a way of its own.
type lookoutEngine interface {
	lookoutConnector() driver.Connector
}

// sharer is a link that can work beside others of its engine.
type sharer interface {
	// share returns what attaches another connection to this link's snapshot, or nil
	// if that cannot be done. An engine that has no snapshots returns its own attach.
	share(ctx context.Context) attacher
}

type attacher func(context.Context, *sql.Conn) (link, error)
