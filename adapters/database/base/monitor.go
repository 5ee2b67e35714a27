package base

import (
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

	mu        sync.Mutex
	db        *sql.DB
	sessions  int
	restUntil time.Time
}

// join counts a session in, until leave is called.
func (l *LockMonitor) join() (leave func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.sessions++
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.sessions--
		if l.sessions == 0 {
			l.hangUp()
		}
	}
}

func (l *LockMonitor) hangUp() {
	if l.db != nil {
		l.db.Close()
		l.db = nil
	}
}

// rest frees the lookout's connection for a while, and reports whether it had one.
func (l *LockMonitor) rest() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	connected := l.db != nil
	l.hangUp()
	l.restUntil = time.Now().Add(monitorPause)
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
		l.rest()
	}
	return conn, err
}

func (l *LockMonitor) pool() (*sql.DB, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Now().Before(l.restUntil) {
		return nil, errMonitorPaused
	}
	if l.db == nil {
		l.db = sql.OpenDB(l.connector)
		l.db.SetMaxOpenConns(1)
	}
	return l.db, nil
}

// watchForLoads makes the session give way once a loader waits for it. After stop has
// returned, the link is not asked again.
func (s *session) watchForLoads() (stop func()) {
	b, ok := s.link.(Blocker)
	if !ok {
		return func() {}
	}
	leave := s.source.monitor.join()
	every, blocking := b.WatchLocks(s.source.monitor)
	ctx, cancel := context.WithCancel(context.Background())
	var watching sync.WaitGroup
	watching.Go(func() {
		for {
			select {
			case <-time.After(every):
			case <-ctx.Done():
				return
			}
			if blocking(ctx) {
				s.giveWay(errBlocking)
				return
			}
		}
	})
	return func() {
		cancel()
		watching.Wait()
		leave()
	}
}
