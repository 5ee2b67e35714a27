// Package sqlite is the engine for SQLite files.
package sqlite

import (
	"context"
	"database/sql"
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

type engine struct {
	path string
	zone *time.Location
}

// New takes sqlite:relative.db, sqlite:/absolute.db and sqlite:///absolute.db.
func New(s base.Settings) (base.Engine, error) {
	path := strings.TrimPrefix(strings.TrimPrefix(s.Rest, "file:"), "//")
	if path == "" || path == ":memory:" {
		return nil, errors.New("name the database's file, as in sqlite:warehouse.db")
	}
	path, err := filepath.Abs(s.Node.Path(path))
	return &engine{path, s.Zone}, err
}

func (e *engine) Dialect() warehouse.Dialect { return dialect{zone: e.zone} }
func (e *engine) Connector(writable bool) driver.Connector {
	// Neither mode creates a file. Without _dqs a mistyped "column" is read as a string.
	options := url.Values{"mode": {"ro"}, "_dqs": {"false"}, "_pragma": {"busy_timeout(100)", "query_only(1)"}}
	if writable {
		options = url.Values{"mode": {"rw"}, "_pragma": {"busy_timeout(60000)"}}
	}
	if _, err := time.LoadLocation(e.zone.String()); err == nil {
		options.Set("_timezone", e.zone.String())
	}
	dsn := url.URL{Scheme: "file", Path: filepath.ToSlash(e.path), RawQuery: options.Encode()}
	return &connector{e, dsn.String()}
}

type connector struct {
	engine *engine
	dsn    string
}

func (c *connector) Driver() driver.Driver { return sharedDriver() }

func (c *connector) Connect(context.Context) (driver.Conn, error) {
	file, err := os.Stat(c.engine.path)
	if errors.Is(err, os.ErrNotExist) {
		return nil, &jobs.Caused{Cause: warehouse.NoDatabase, Err: fmt.Errorf("there is no file %s; correct the source's url", c.engine.path)}
	}
	if err != nil {
		return nil, err
	}
	conn, err := c.Driver().Open(c.dsn)
	if err != nil {
		return nil, err
	}
	return &connection{conn.(driverConn), c.engine.path, file}, nil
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

// ResetSession retires a pooled connection whose file was replaced, since it would go on reading the old one.
func (c *connection) ResetSession(context.Context) error {
	if now, err := os.Stat(c.path); err != nil || !os.SameFile(now, c.file) {
		return driver.ErrBadConn
	}
	return nil
}

func (e *engine) Attach(ctx context.Context, conn *sql.Conn, writable bool) (base.Link, error) {
	l := &link{SQLLink: base.SQLLink{Conn: conn, ServerDialect: e.Dialect(), Zone: e.zone, Convert: e.value}, engine: e}
	// The driver interrupts a query only until its first row, and has no way to ask for more.
	_ = conn.Raw(func(c any) error {
		l.handle = uintptr(reflect.ValueOf(c.(*connection).driverConn).Elem().FieldByName("db").Uint())
		return nil
	})
	l.Stop = func(context.Context) {
		l.call(func(tls *libc.TLS) { sqlite3.Xsqlite3_interrupt(tls, l.handle) })
	}
	if writable {
		return l, nil
	}
	l.EndStatement = "ROLLBACK"
	l.findFile()
	if _, err := conn.ExecContext(ctx, "BEGIN"); err != nil {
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

// value goes by what a cell holds, which need not be what its column declares.
func (e *engine) value(cell any, c warehouse.Column) warehouse.Value {
	switch v := cell.(type) {
	case string:
		return warehouse.NewValue(warehouse.Text, v)
	case []byte:
		return warehouse.ValueOf(v, warehouse.Binary, e.zone)
	case time.Time:
		if hour, minute, second := v.Clock(); hour+minute+second+v.Nanosecond() > 0 {
			return warehouse.TimeValue(v, warehouse.Timestamp)
		}
	}
	return warehouse.ValueOf(cell, c.Class, e.zone)
}

type link struct {
	base.SQLLink
	engine  *engine
	handle  uintptr
	file    uintptr
	blocked atomic.Bool // it has no snapshot yet
}

func (*link) call(f func(*libc.TLS)) {
	tls := libc.NewTLS()
	defer tls.Close()
	f(tls)
}

func (l *link) End(ctx context.Context) error {
	open := false
	l.call(func(tls *libc.TLS) { open = sqlite3.Xsqlite3_get_autocommit(tls, l.handle) == 0 })
	if open && l.EndStatement == "" {
		return base.ErrOpenTransaction
	}
	return l.SQLLink.End(ctx)
}

// Share relies on this session's lock, which keeps writers out. With a write-ahead log it does not.
func (l *link) Share(ctx context.Context) base.AttachFunc {
	var mode string
	if l.blocked.Load() || l.Conn.QueryRowContext(ctx, "PRAGMA journal_mode").Scan(&mode) != nil || mode == "wal" {
		return nil
	}
	return func(ctx context.Context, conn *sql.Conn) (base.Link, error) {
		fork, err := l.engine.Attach(ctx, conn, false)
		if err == nil && fork.(*link).blocked.Load() {
			// That writer waits for this session, which would wait for the fork.
			return nil, errors.New("a writer is waiting for the file")
		}
		return fork, err
	}
}

func (*link) Transaction() (string, bool) { return "BEGIN IMMEDIATE", true }

// StopsWithClient is always true, because SQLite runs inside this process.
func (*engine) StopsWithClient([]string) bool { return true }
