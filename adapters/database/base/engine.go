// Package base is the part of a database source that all engines share: the connection pool,
// sessions, retries, scripts and logins. Each engine's package provides an Engine and a
// warehouse.Dialect.
package base

import (
	"context"
	"database/sql/driver"

	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/warehouse/sqltext"
)

// Constructor checks a source's settings and returns its engine. It does not connect.
type Constructor func(Settings) (*Engine, error)

// Engine says how to use one database.
type Engine struct {
	// Dialect needs no connection, so it assumes a recent server.
	Dialect warehouse.Dialect
	// Connector makes the connections of read-only sessions, which are pooled, and those of
	// scripts, which are used once.
	Connector driver.Connector
	Attach    AttachFunc
	// Diagnose returns what the engine knows about an error.
	Diagnose func(error) Diagnosis

	// The remaining fields are optional.

	// ScriptConnector replaces Connector for scripts.
	ScriptConnector driver.Connector
	// MonitorConnector makes the connection of the source's LockMonitor.
	MonitorConnector driver.Connector
	// StopsWithClient reports whether a script is certain to commit nothing more once this
	// process has died.
	StopsWithClient func(statements []string) bool
}

// AttachFunc starts a read-only session or a script. It fills in the optional fields of the
// SQLLink, and returns either that link or one that wraps it.
type AttachFunc func(context.Context, *SQLLink) (Link, error)

// Link is a connection for the length of one session or script.
type Link interface {
	// Query runs one statement that only reads. The link stays usable after a SQL error, and
	// after read has stopped early. When the context ends, the statement is stopped on the server.
	Query(ctx context.Context, query string, read func(warehouse.Rows) error) error
	// Exec runs one statement of a script, and stops it as Query does.
	Exec(ctx context.Context, statement string) (rows int64, err error)
	// End undoes Attach. If it fails, the connection is not used again, and a script fails.
	End(ctx context.Context) error
}

// Holder is a Link that implements Hold of warehouse.Session.
type Holder interface {
	Hold(ctx context.Context, tables []string, calls []sqltext.Call) error
}

// Blocker is a Link whose locks can keep a loader waiting.
type Blocker interface {
	// BlocksLoader reports whether a loader is waiting. It is called concurrently with the
	// link's statements.
	BlocksLoader(ctx context.Context) bool
}

// Verifier is a Link whose snapshot a load can invalidate without any error from the server.
type Verifier interface {
	// Verify is called after the last query. It returns ErrReplaced if that has happened.
	Verify(ctx context.Context) error
}

// Sharer is a Link that can share its snapshot with other connections.
type Sharer interface {
	// Share returns a function that attaches another connection to this link's snapshot, or nil
	// if that is not possible at present.
	Share(ctx context.Context) AttachFunc
}
