// Package base is the part of a database source that all engines share: the connection pool,
// sessions, retries, scripts and logins. Each engine's package implements Engine and
// warehouse.Dialect on top of it.
package base

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"time"

	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/warehouse/sqltext"
)

// Constructor checks a source's settings and returns its engine. It does not connect.
type Constructor func(Settings) (Engine, error)

// Engine connects to one database.
type Engine interface {
	// Dialect needs no connection, so it assumes a recent server.
	Dialect() warehouse.Dialect
	// Connector makes connections for read-only sessions, which are pooled, or for scripts,
	// which are used once.
	Connector(writable bool) driver.Connector
	// Attach starts a read-only session or a script on a connection.
	Attach(ctx context.Context, conn *sql.Conn, writable bool) (Link, error)
	// Dropped reports whether an error means that the server ended the connection. It need not
	// recognise network errors or driver.ErrBadConn.
	Dropped(err error) bool
	// Diagnose returns what the engine knows about an error, which is not nil.
	Diagnose(err error) Diagnosis
}

// Diagnosis describes an error of a server. The zero value means that the error is not known.
type Diagnosis struct {
	Code  string      // the server's own error code
	Cause locale.Code // one of the causes in package warehouse
	// AccountBlocked is true if a login was refused for a reason other than the password,
	// such as a locked account.
	AccountBlocked bool
}

// MonitoredEngine is an Engine whose links use a LockMonitor.
type MonitoredEngine interface {
	MonitorConnector() driver.Connector
}

// StatementAuthenticator is an Engine whose server checks the password with each statement,
// and not when the client connects.
type StatementAuthenticator interface {
	// LoginRefused reports whether a statement failed because the login was refused.
	LoginRefused(err error) bool
}

// ScriptStopper is an Engine that can guarantee that a script commits nothing more once this
// process has died.
type ScriptStopper interface {
	StopsWithClient(statements []string) bool
}

// Link is a connection for the length of one session or script. Most engines embed SQLLink.
type Link interface {
	// Dialect is the dialect of the connected server's version.
	Dialect() warehouse.Dialect
	// Query runs one statement that only reads. The link stays usable after a SQL error, and
	// after read has stopped early. When the context ends, the statement is stopped on the server.
	Query(ctx context.Context, query string, read func(warehouse.Rows) error) error
	// Exec runs one statement of a script, and stops it as Query does.
	Exec(ctx context.Context, statement string) (rows int64, err error)
	// End undoes Attach. If it fails, the connection is not used again, and a script fails.
	End(ctx context.Context) error
}

// ErrOpenTransaction is returned by End if a script did not commit its work.
var ErrOpenTransaction = errors.New("the script began a transaction and left it open, so it was rolled back; end it with COMMIT")

// Holder is a Link that implements Hold of warehouse.Session.
type Holder interface {
	Hold(ctx context.Context, tables []string, calls []sqltext.Call) error
}

// Blocker is a Link whose locks can keep a loader waiting.
type Blocker interface {
	// WatchLocks returns a function that reports whether a loader is waiting, and how often to
	// call it. The function is called concurrently with the link's statements.
	WatchLocks(*LockMonitor) (interval time.Duration, blocking func(context.Context) bool)
}

// Verifier is a Link whose snapshot a load can invalidate without any error from the server.
type Verifier interface {
	// Verify is called after the last query. It returns ErrReplaced if that has happened.
	Verify(ctx context.Context) error
}

// Sharer is a Link whose work can be spread over several connections.
type Sharer interface {
	// Share returns a function that attaches another connection to this link's snapshot, or nil
	// if that is not possible. An engine without snapshots returns an ordinary Attach.
	Share(ctx context.Context) AttachFunc
}

// AttachFunc makes a Link from a connection.
type AttachFunc func(context.Context, *sql.Conn) (Link, error)

// Transactor is a Link that can run a script as one transaction.
type Transactor interface {
	// Transaction returns the statement that begins one, or "" if the server has no transactions.
	// It also reports whether DDL (CREATE, ALTER, DROP and TRUNCATE) can be part of one.
	Transaction() (begin string, ddl bool)
}
