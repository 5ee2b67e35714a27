package base

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/login"
	"github.com/sluicebot/sluice/jobs/mask"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// retryPauses are the waits before each retry after a dropped connection.
var retryPauses = []time.Duration{0, 250 * time.Millisecond, time.Second}

// Source implements warehouse.Source for every engine.
type Source struct {
	name       string
	engine     *Engine
	maxQueries int
	zone       *time.Location
	permits    *semaphore.Weighted // one for each of maxQueries
	monitor    *LockMonitor
	logins     *login.Guard
	exit       mask.Exit

	mu     sync.Mutex
	pool   *sql.DB // the read-only connections; nil before the first one, and after Close
	closed bool
}

func newSource(name string, e *Engine, maxQueries int, zone *time.Location, clock jobs.Clock, exit mask.Exit) *Source {
	s := &Source{
		name: name, engine: e, maxQueries: maxQueries, zone: zone, exit: exit,
		permits: semaphore.NewWeighted(int64(maxQueries)), logins: login.NewGuard(clock),
	}
	s.monitor = &LockMonitor{connector: guardedConnector{e.MonitorConnector, s}}
	return s
}

// Name implements warehouse.Source.
func (s *Source) Name() string { return s.name }

// MaxQueries implements warehouse.Source.
func (s *Source) MaxQueries() int { return s.maxQueries }

// Zone implements warehouse.Source.
func (s *Source) Zone() *time.Location { return s.zone }

// Dialect implements warehouse.Source.
func (s *Source) Dialect() warehouse.Dialect { return s.engine.Dialect }

// Close closes the idle connections, and stops pooling. The source still works afterwards, because
// a config reload closes a source that running jobs may still use.
func (s *Source) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	pool := s.pool
	s.pool = nil
	s.closed = true
	if pool == nil {
		return nil
	}
	return pool.Close()
}

// readers returns the pool, or nil once the source is closed.
func (s *Source) readers() *sql.DB {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pool == nil && !s.closed {
		s.pool = sql.OpenDB(s.engine.Connector)
		s.pool.SetConnMaxIdleTime(IdleTimeout)
		s.pool.SetMaxIdleConns(s.maxQueries)
	}
	return s.pool
}

// take returns a connection. A script's connection is not pooled, because the script may change any
// of its settings.
func (s *Source) take(ctx context.Context, writable bool) (*sql.Conn, error) {
	if pool := s.readers(); pool != nil && !writable {
		if conn, err := pool.Conn(ctx); err == nil || s.readers() != nil {
			return conn, err
		}
	}
	connector := s.engine.Connector
	if writable {
		connector = cmp.Or(s.engine.ScriptConnector, connector)
	}
	once := sql.OpenDB(connector)
	defer once.Close() // a connection that is in use stays open until it is released
	return once.Conn(ctx)
}

// connect starts a session. The caller must hold a permit.
func (s *Source) connect(ctx context.Context, writable bool, attach AttachFunc) (*session, error) {
	// Waiting for the outcome of another login has its own timeout, so that a slow login does not
	// use up the time of this one.
	waiting, cancel := context.WithTimeout(ctx, ConnectTimeout)
	defer cancel()
	var opened *session
	err := s.logins.Try(waiting, func() (err error) {
		limited, cancel := context.WithTimeout(ctx, ConnectTimeout)
		defer cancel()
		opened, err = s.attachToLive(limited, writable, attach)
		return s.asRefusal(err)
	})
	if err != nil {
		return nil, s.unreachable(ctx, err)
	}
	return opened, nil
}

func (s *Source) attachToLive(ctx context.Context, writable bool, attach AttachFunc) (*session, error) {
	stale := 0
	if pool := s.readers(); pool != nil && !writable {
		stale = pool.Stats().Idle
	}
	// After a restart of the server, every pooled connection is dead, and that shows only when it
	// is used.
	for ; ; stale-- {
		conn, err := s.take(ctx, writable)
		if err != nil {
			return nil, err
		}
		sqlLink := &SQLLink{Conn: conn, Dialect: s.engine.Dialect, Zone: s.zone, Writable: writable, Monitor: s.monitor}
		link, err := attach(ctx, sqlLink)
		if err == nil {
			return &session{source: s, sql: sqlLink, link: link}, nil
		}
		Discard(conn)
		if stale <= 0 || !s.dropped(err) {
			return nil, err
		}
	}
}

func (s *Source) open(ctx context.Context, writable bool) (*session, error) {
	opened, err := s.connect(ctx, writable, s.engine.Attach)
	// If the account is limited to max_queries connections, the lock monitor may have taken the
	// last one.
	if caused, ok := errors.AsType[*jobs.Caused](err); ok && caused.Cause == warehouse.TooManyConnections && s.monitor.pause() {
		time.Sleep(MonitorInterval) // the server counts a connection until its process has ended
		return s.connect(ctx, writable, s.engine.Attach)
	}
	return opened, err
}

func (s *Source) unreachable(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = &jobs.Caused{Cause: warehouse.TimedOut, Err: fmt.Errorf("no answer within %s", ConnectTimeout)}
	}
	return &jobs.Unreachable{Source: s.name, Err: s.withCause(err)}
}

func (s *Source) dropped(err error) bool {
	_, network := errors.AsType[*net.OpError](err)
	return network || errors.Is(err, driver.ErrBadConn) || errors.Is(err, sql.ErrConnDone) ||
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || s.engine.Diagnose(err).Dropped
}

// Read implements warehouse.Source.
func (s *Source) Read(ctx context.Context, work func(warehouse.Session) error) error {
	return retryConflicts(ctx, func() error { return s.readWithRetries(ctx, work) })
}

func isDrop(err error) bool { return errors.Is(err, warehouse.ErrDropped) && !IsConflict(err) }

func (s *Source) readWithRetries(ctx context.Context, work func(warehouse.Session) error) error {
	if s.permits.Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	defer s.permits.Release(1)
	err := s.readOnce(ctx, work)
	if !isDrop(err) {
		return err
	}
	for _, pause := range retryPauses {
		if !Sleep(ctx, pause) {
			return context.Cause(ctx)
		}
		// A server that dropped the connection may be restarting, so a refused connection is
		// retried too.
		err = s.readOnce(ctx, work)
		_, down := errors.AsType[*jobs.Unreachable](err)
		if login.Refused(err) || !down && !isDrop(err) {
			return err
		}
	}
	if isDrop(err) {
		return s.unreachable(ctx, err)
	}
	return err
}

func (s *Source) readOnce(ctx context.Context, work func(warehouse.Session) error) error {
	session, err := s.open(ctx, false)
	if err != nil {
		return err
	}
	session.yielding, session.giveWay = context.WithCancelCause(context.Background())
	defer session.giveWay(nil)
	return session.run(ctx, work)
}

// Script implements warehouse.Source.
func (s *Source) Script(ctx context.Context, script string) ([]int64, error) {
	statements, err := s.Dialect().Syntax().Split(script)
	if err != nil {
		return nil, err
	}
	if s.permits.Acquire(ctx, 1) != nil {
		return nil, context.Cause(ctx)
	}
	defer s.permits.Release(1)
	session, err := s.open(ctx, true)
	if err != nil {
		return nil, err
	}
	defer Discard(session.sql.Conn)
	changed, err := session.script(ctx, statements)
	if err != nil {
		return changed, err
	}
	return changed, session.end(ctx)
}
