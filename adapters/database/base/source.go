package base

import (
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

const (
	ConnectTimeout = 15 * time.Second
	// CleanupTimeout limits what is sent after the caller's context may have ended.
	CleanupTimeout = 5 * time.Second
	// IdleTimeout is short, since a job that waits is to hold no connection.
	IdleTimeout = 5 * time.Second
)

// retryPauses are the waits before each new try after a dropped connection.
var retryPauses = []time.Duration{0, 250 * time.Millisecond, time.Second}

// source implements warehouse.Source for every engine.
type Source struct {
	name       string
	engine     Engine
	maxQueries int
	zone       *time.Location
	places     *semaphore.Weighted
	monitor    *LockMonitor
	logins     *login.Guard
	exit       mask.Exit

	mu     sync.Mutex
	pool   *sql.DB // of connections that read; nil before the first, and once closed
	closed bool
}

func newSource(name string, e Engine, maxQueries int, zone *time.Location, clock jobs.Clock, exit mask.Exit) *Source {
	s := &Source{
		name: name, engine: e, maxQueries: maxQueries, zone: zone, exit: exit,
		places: semaphore.NewWeighted(int64(maxQueries)), monitor: &LockMonitor{}, logins: login.NewGuard(clock),
	}
	if l, ok := e.(MonitoredEngine); ok {
		s.monitor.connector = guardedConnector{l.MonitorConnector(), s}
	}
	return s
}

func (s *Source) Name() string               { return s.name }
func (s *Source) MaxQueries() int            { return s.maxQueries }
func (s *Source) Zone() *time.Location       { return s.zone }
func (s *Source) Dialect() warehouse.Dialect { return s.engine.Dialect() }

// Close gives up the idle connections and keeps none from now on. A reload closes a
// source that running attempts still use, so it goes on serving them.
func (s *Source) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	pool := s.pool
	if s.pool, s.closed = nil, true; pool == nil {
		return nil
	}
	return pool.Close()
}

// readers returns the pool, or nil once the source is closed.
func (s *Source) readers() *sql.DB {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pool == nil && !s.closed {
		s.pool = sql.OpenDB(s.engine.Connector(false))
		s.pool.SetConnMaxIdleTime(IdleTimeout)
		s.pool.SetMaxIdleConns(s.maxQueries)
	}
	return s.pool
}

// take returns a connection. A script's is used once, since it may leave any setting behind.
func (s *Source) take(ctx context.Context, writable bool) (*sql.Conn, error) {
	if pool := s.readers(); pool != nil && !writable {
		if conn, err := pool.Conn(ctx); err == nil || s.readers() != nil {
			return conn, err
		}
	}
	once := sql.OpenDB(s.engine.Connector(writable))
	defer once.Close() // which leaves a connection that is in use open until it is given back
	return once.Conn(ctx)
}

// connect starts a session. The caller holds a place.
func (s *Source) connect(ctx context.Context, writable bool, attach AttachFunc) (*session, error) {
	// The wait for another login's outcome has a limit of its own, since that login may be slow.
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
	// After a restart of the server every pooled connection is dead, and shows it only now.
	for ; ; stale-- {
		conn, err := s.take(ctx, writable)
		if err != nil {
			return nil, err
		}
		l, err := attach(ctx, conn)
		if err == nil {
			return &session{source: s, conn: conn, link: l, dialect: l.Dialect()}, nil
		}
		Discard(conn)
		if stale <= 0 || !s.dropped(err) {
			return nil, err
		}
	}
}

func (s *Source) open(ctx context.Context, writable bool) (*session, error) {
	attach := func(ctx context.Context, conn *sql.Conn) (Link, error) { return s.engine.Attach(ctx, conn, writable) }
	opened, err := s.connect(ctx, writable, attach)
	// An account that may have just max_queries connections has none for the lookout.
	if caused, ok := errors.AsType[*jobs.Caused](err); ok && caused.Cause == warehouse.TooManyConnections && s.monitor.rest() {
		time.Sleep(MonitorInterval) // the server counts a connection until its process has ended
		return s.connect(ctx, writable, attach)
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
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || s.engine.Dropped(err)
}

func (s *Source) Read(ctx context.Context, work func(warehouse.Session) error) error {
	return givingWay(ctx, func() error { return s.readDespiteDrops(ctx, work) })
}

func isDrop(err error) bool { return errors.Is(err, warehouse.ErrDropped) && !IsConflict(err) }

func (s *Source) readDespiteDrops(ctx context.Context, work func(warehouse.Session) error) error {
	if s.places.Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	defer s.places.Release(1)
	err := s.readOnce(ctx, work)
	if !isDrop(err) {
		return err
	}
	for _, pause := range retryPauses {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		// A server that dropped us may be restarting, so now a refused connection is retried too.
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

func (s *Source) Script(ctx context.Context, script string) ([]int64, error) {
	statements, err := s.Dialect().Syntax().Split(script)
	if err != nil {
		return nil, err
	}
	if s.places.Acquire(ctx, 1) != nil {
		return nil, context.Cause(ctx)
	}
	defer s.places.Release(1)
	session, err := s.open(ctx, true)
	if err != nil {
		return nil, err
	}
	defer Discard(session.conn)
	changed, err := session.script(ctx, statements)
	if err != nil {
		return changed, err
	}
	return changed, session.end(ctx)
}
