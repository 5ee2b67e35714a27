// Package sqlite is the engine for SQLite files.
package sqlite

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync/atomic"
	"time"

	"modernc.org/libc"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// New takes sqlite:relative.db, sqlite:/absolute.db and sqlite:///absolute.db.
func New(s base.Settings) (*base.Engine, error) {
	path := strings.TrimPrefix(strings.TrimPrefix(s.Rest, "file:"), "//")
	if path == "" || path == ":memory:" {
		return nil, errors.New("name the database's file, as in sqlite:warehouse.db")
	}
	path, err := filepath.Abs(s.Node.Path(path))
	// Neither mode creates a missing file. Without _dqs, a mistyped "column" is read as a string.
	const (
		readOptions  = "mode=ro&_dqs=false&_pragma=busy_timeout(100)&_pragma=query_only(1)"
		writeOptions = "mode=rw&_pragma=busy_timeout(60000)"
	)
	zoneOption := ""
	if _, err := time.LoadLocation(s.Zone.String()); err == nil {
		zoneOption = "&_timezone=" + url.QueryEscape(s.Zone.String())
	}
	return &base.Engine{
		Dialect:         dialect{standard, s.Zone},
		Connector:       connector{path, readOptions + zoneOption},
		ScriptConnector: connector{path, writeOptions + zoneOption},
		Attach:          attach,
		Diagnose:        diagnose,
		StopsWithClient: func([]string) bool { return true }, // SQLite runs inside this process
	}, err
}

type connector struct{ path, options string }

func (c connector) Driver() driver.Driver { return sharedDriver() }

func (c connector) Connect(context.Context) (driver.Conn, error) {
	file, err := os.Stat(c.path)
	if errors.Is(err, os.ErrNotExist) {
		return nil, &jobs.Caused{Cause: warehouse.NoDatabase, Err: fmt.Errorf("there is no file %s; correct the source's url", c.path)}
	}
	if err != nil {
		return nil, err
	}
	dsn := url.URL{Scheme: "file", Path: filepath.ToSlash(c.path), RawQuery: c.options}
	conn, err := c.Driver().Open(dsn.String())
	if err != nil {
		return nil, err
	}
	return &connection{conn.(driverConn), c.path, file}, nil
}

type driverConn interface {
	driver.Conn
	driver.ExecerContext
	driver.QueryerContext
}

type connection struct {
	driverConn
	path string
	file os.FileInfo
}

// ResetSession discards a pooled connection whose file was replaced, because it would keep reading
// the old file.
func (c *connection) ResetSession(context.Context) error {
	if now, err := os.Stat(c.path); err != nil || !os.SameFile(now, c.file) {
		return driver.ErrBadConn
	}
	return nil
}

func attach(ctx context.Context, sqlLink *base.SQLLink) (base.Link, error) {
	// The driver can interrupt a query only until its first row, and does not export the handle
	// that is needed to do so later.
	conn := sqlLink.DriverConn().(*connection).driverConn
	l := &link{SQLLink: sqlLink, handle: uintptr(reflect.ValueOf(conn).Elem().FieldByName("db").Uint())}
	l.Stop = func(context.Context) {
		withTLS(func(tls *libc.TLS) { sqlite3.Xsqlite3_interrupt(tls, l.handle) })
	}
	l.InTransaction = func(context.Context) (open bool) {
		withTLS(func(tls *libc.TLS) { open = sqlite3.Xsqlite3_get_autocommit(tls, l.handle) == 0 })
		return open
	}
	l.Convert = l.value
	l.BeginStatement = "BEGIN IMMEDIATE"
	l.TransactionalDDL = true
	if l.Writable {
		return l, nil
	}
	l.EndStatement = "ROLLBACK"
	l.PollInterval = pollInterval
	l.findFile()
	if err := l.Run(ctx, "BEGIN"); err != nil {
		return nil, err
	}
	return l, l.trySnapshot(ctx)
}

func (l *link) Query(ctx context.Context, query string, read func(warehouse.Rows) error) error {
	if err := l.awaitSnapshot(ctx); err != nil {
		return err
	}
	return l.SQLLink.Query(ctx, query, read)
}

// value converts a cell by what it holds, which may differ from its column's declared type.
func (l *link) value(cell any, c warehouse.Column) warehouse.Value {
	switch v := cell.(type) {
	case string:
		return warehouse.NewValue(warehouse.Text, v)
	case []byte:
		return warehouse.ValueOf(v, warehouse.Binary, l.Zone)
	case time.Time:
		if hour, minute, second := v.Clock(); hour+minute+second+v.Nanosecond() > 0 {
			return warehouse.TimeValue(v, warehouse.Timestamp)
		}
	}
	return warehouse.ValueOf(cell, c.Class, l.Zone)
}

type link struct {
	*base.SQLLink
	handle  uintptr     // the sqlite3 object of the connection
	file    uintptr     // its sqlite3_file object
	blocked atomic.Bool // a writer has kept the session from taking its snapshot
}

// withTLS provides the thread-local storage that every function of the C library takes.
func withTLS(f func(*libc.TLS)) {
	tls := libc.NewTLS()
	defer tls.Close()
	f(tls)
}

// Share relies on this session's lock to keep writers out. With a write-ahead log the lock does not
// do that, so nothing is shared.
func (l *link) Share(ctx context.Context) base.AttachFunc {
	var mode string
	if l.blocked.Load() || l.Conn.QueryRowContext(ctx, "PRAGMA journal_mode").Scan(&mode) != nil || mode == "wal" {
		return nil
	}
	return func(ctx context.Context, sqlLink *base.SQLLink) (base.Link, error) {
		fork, err := attach(ctx, sqlLink)
		if err == nil && fork.(*link).blocked.Load() {
			// This would deadlock: the writer waits for this session, and this session for the
			// fork.
			return nil, errors.New("a writer is waiting for the file")
		}
		return fork, err
	}
}
