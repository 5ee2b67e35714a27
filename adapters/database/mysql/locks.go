package mysql

import (
	"context"
	"database/sql/driver"
	"slices"
	"strings"
	"time"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/warehouse/sqltext"
)

const beginReadOnly = "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY"

// The codes of the errors by which the server says that a load is in the way.
const (
	codeLockTimeout  = 1205
	codeDeadlock     = 1213
	codeTableChanged = 1412
	codeTableSkipped = 1684
)

// noLockWait keeps a session from waiting for one lock while it holds another. MySQL's least
// is a second, but in a deadlock it aborts the reader rather than the loader.
const noLockWait = "lock_wait_timeout = if(version() LIKE '%MariaDB%', 0, 1)"

// impatientConnector makes connections that wait for no lock.
type impatientConnector struct{ driver.Connector }

func (c impatientConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	// Without autocommit, the connection would keep each lock that it gets.
	if _, err := conn.(driver.ExecerContext).ExecContext(ctx, "SET autocommit = 1, "+noLockWait, nil); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

// asConflict returns the conflict that an error stands for, and notes it. Any other error is returned as it is.
func (l *link) asConflict(err error) error {
	switch {
	case l.server.product.analytic():
		return err
	case isServerError(err, codeLockTimeout, codeDeadlock):
		l.noteLoad()
		return base.ErrLocked
	case isServerError(err, codeTableChanged):
		l.noteLoad()
		return base.ErrReplaced
	}
	return err
}

// lockTables takes the metadata lock of every table before the snapshot. The server locks all
// that a statement might read before it runs any of it, the tables of views and of stored
// functions too, and keeps those locks to the end of the transaction.
func (l *link) lockTables(ctx context.Context, tables []string, calls []sqltext.Call) error {
	var reads []string
	for _, table := range tables {
		reads = append(reads, "1 FROM "+table)
	}
	for _, call := range calls {
		reads = append(reads, call.Function+"("+strings.Join(slices.Repeat([]string{"NULL"}, call.Arguments), ", ")+")")
	}
	err := l.beginLocked(ctx, reads)
	if !l.isMistake(err) {
		return err
	}
	// Leave out what is no table or no function. If that is a fault, the query will say so.
	var valid []string
	for _, read := range reads {
		_, err := l.Conn.ExecContext(ctx, locking(read))
		if err == nil {
			valid = append(valid, read)
		} else if !l.isMistake(err) {
			return l.asConflict(err)
		}
	}
	err = l.beginLocked(ctx, valid)
	if l.isMistake(err) {
		return base.ErrReplaced // it was there a moment ago
	}
	return err
}

func (l *link) isMistake(err error) bool {
	return isServerError(l.asConflict(err)) && !l.engine.Dropped(err)
}

func (l *link) beginLocked(ctx context.Context, reads []string) error {
	l.probe.Store(nil)
	// Its snapshot is taken by the first statement that reads rows, so after the locks.
	if _, err := l.Conn.ExecContext(ctx, "START TRANSACTION READ ONLY"); err != nil || len(reads) == 0 {
		return err
	}
	statement := locking(reads...)
	if _, err := l.SQLLink.Exec(ctx, statement); err != nil {
		return l.asConflict(err)
	}
	l.probe.Store(&statement)
	return nil
}

// locking writes a statement that names what it is given, and evaluates none of it.
func locking(reads ...string) string {
	return "SELECT 1 FROM DUAL WHERE 0 AND EXISTS (SELECT " + strings.Join(reads, ") AND EXISTS (SELECT ") + ") UNION ALL SELECT 1"
}

// WatchLocks has the lookout ask for the locks that the session holds, since an account that
// only reads cannot see who waits. They are refused only if a loader has queued for them.
func (l *link) WatchLocks(monitor *base.LockMonitor) (time.Duration, func(context.Context) bool) {
	l.monitor = monitor
	return base.MonitorInterval, func(ctx context.Context) bool {
		probe := l.probe.Load()
		if probe == nil {
			return false
		}
		_, err := monitor.QueryValue(ctx, *probe)
		return base.IsConflict(l.asConflict(err))
	}
}
