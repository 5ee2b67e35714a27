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
	// MonitorInterval is well under a second, which is PostgreSQL's deadlock_timeout and a
	// common lock_timeout of loaders. A session that ends sooner costs the lookout nothing.
	MonitorInterval = 200 * time.Millisecond
	// monitorPause is how long the lookout stays away from a server that has no room for it.
	monitorPause = 10 * time.Second
)

var errMonitorPaused = errors.New("the server has no connection to spare")

// monitor is a source's one connection beyond max_queries. A session that is busy with a
// query cannot ask whether a loader waits for it, so the lookout asks for all of them.
// It connects when it is first asked, and hangs up when the last session ends.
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

// rest frees the lookout's connection for a while, and reports whether it had one.
func (l *LockMonitor) pause() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	connected := l.db != nil
	l.disconnect()
	l.pausedUntil = time.Now().Add(monitorPause)
	return connected
}

// ask returns the one value that a query selects. Only a session that has joined may ask.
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

// conn lends the lookout's connection until it is closed.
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
