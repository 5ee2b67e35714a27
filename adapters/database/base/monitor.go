package base

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"sync"
	"time"
)

const (
	// MonitorInterval is well under a second, which is PostgreSQL's deadlock_timeout and a common
	// lock_timeout of loaders. A session that ends sooner never uses the monitor.
	MonitorInterval = 200 * time.Millisecond
	// monitorPause is how long the monitor stays disconnected after the server ran out of
	// connections.
	monitorPause = 10 * time.Second
)

var errMonitorPaused = errors.New("the server has no connection to spare")

// LockMonitor is a source's one connection beyond max_queries. A session that is busy with a query
// cannot ask whether a loader is waiting for it, so all sessions ask through the monitor. It
// connects on first use, and disconnects when the last session ends.
type LockMonitor struct {
	connector driver.Connector

	mu          sync.Mutex
	db          *sql.DB
	sessions    int
	pausedUntil time.Time
}

// addSessions changes the number of sessions that use the monitor. It disconnects when none is left.
func (l *LockMonitor) addSessions(delta int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.sessions += delta
	if l.sessions == 0 {
		l.disconnect()
	}
}

func (l *LockMonitor) disconnect() {
	if l.db != nil {
		l.db.Close()
		l.db = nil
	}
}

// pause disconnects the monitor for a while, and reports whether it was connected.
func (l *LockMonitor) pause() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	connected := l.db != nil
	l.disconnect()
	l.pausedUntil = time.Now().Add(monitorPause)
	return connected
}

// QueryValue returns the one value that a query selects. Only the link of a running read-only
// session may call it.
func (l *LockMonitor) QueryValue(ctx context.Context, query string, options ...any) (answer string, err error) {
	// A login that hangs would keep the source's other logins waiting for their turn.
	ctx, cancel := context.WithTimeout(ctx, ConnectTimeout)
	defer cancel()
	conn, err := l.Conn(ctx)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	err = conn.QueryRowContext(ctx, query, options...).Scan(&answer)
	return answer, err
}

// Conn returns the monitor's connection. Close it to give it back.
func (l *LockMonitor) Conn(ctx context.Context) (*sql.Conn, error) {
	db, err := l.pool()
	if err != nil {
		return nil, err
	}
	conn, err := db.Conn(ctx)
	if err != nil && !errors.Is(ctx.Err(), context.Canceled) {
		l.pause()
	}
	return conn, err
}

func (l *LockMonitor) pool() (*sql.DB, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Now().Before(l.pausedUntil) {
		return nil, errMonitorPaused
	}
	if l.db == nil {
		l.db = sql.OpenDB(l.connector)
		l.db.SetMaxOpenConns(1)
	}
	return l.db, nil
}

// watchForLoads makes the session give way as soon as a loader waits for it. The link is not
// polled again after stop has returned.
func (s *session) watchForLoads() (stop func()) {
	blocker, ok := s.link.(Blocker)
	if !ok {
		return func() {}
	}
	s.source.monitor.addSessions(1)
	stopPolling := Background(context.Background(), func(ctx context.Context) {
		for Sleep(ctx, cmp.Or(s.sql.PollInterval, MonitorInterval)) {
			if blocker.BlocksLoader(ctx) {
				s.giveWay(errBlocking)
				return
			}
		}
	})
	return func() {
		stopPolling()
		s.source.monitor.addSessions(-1)
	}
}
