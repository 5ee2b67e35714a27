package mysql

import (
	"context"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/warehouse/sqltext"
)

// These error codes mean that a load is in the way.
const (
	codeLockTimeout  = 1205
	codeDeadlock     = 1213
	codeTableChanged = 1412
	codeTableSkipped = 1684
)

// shortestLockWait is the lock_wait_timeout that keeps a session from waiting for one lock while
// it holds another. MySQL's minimum is a second, but in a deadlock it aborts the reader and not
// the loader.
const shortestLockWait = "if(version() LIKE '%MariaDB%', 0, 1)"

// asConflict converts an error that a load caused to a conflict, and records the load. It returns
// any other error unchanged.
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

// lockTables takes the metadata lock of every table before the snapshot. Before the server runs a
// statement, it locks everything that the statement might read, including the tables of views and
// stored functions. It keeps those locks until the transaction ends.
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
	// Leave out the names that are not tables or functions. If one is a mistake, the query will
	// report it.
	var valid []string
	for _, read := range reads {
		err := l.Run(ctx, locking(read))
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

// isMistake reports whether the server refused the SQL itself, and not because of a load.
func (l *link) isMistake(err error) bool {
	return isServerError(l.asConflict(err)) && !diagnose(err).Dropped
}

func (l *link) beginLocked(ctx context.Context, reads []string) error {
	l.probe.Store(nil)
	// The snapshot is taken by the first statement that reads rows, which comes after the locks.
	if err := l.Run(ctx, "START TRANSACTION READ ONLY"); err != nil || len(reads) == 0 {
		return err
	}
	statement := locking(reads...)
	if _, err := l.SQLLink.Exec(ctx, statement); err != nil {
		return l.asConflict(err)
	}
	l.probe.Store(&statement)
	return nil
}

// locking returns a statement that mentions the tables and functions, but reads and calls none of
// them.
func locking(reads ...string) string {
	return "SELECT 1 FROM DUAL WHERE 0 AND EXISTS (SELECT " + strings.Join(reads, ") AND EXISTS (SELECT ") + ") UNION ALL SELECT 1"
}

// BlocksLoader has the monitor request the locks that the session holds, because a read-only
// account cannot see who is waiting. The request fails only if a loader is queued for them.
func (l *link) BlocksLoader(ctx context.Context) bool {
	probe := l.probe.Load()
	if probe == nil {
		return false
	}
	_, err := l.Monitor.QueryValue(ctx, *probe)
	return base.IsConflict(l.asConflict(err))
}
