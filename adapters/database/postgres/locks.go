package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/warehouse/sqltext"
)

// Hold locks the tables before it takes the snapshot, because a table that is truncated and loaded
// later would look empty in the snapshot. LOCK also covers the tables behind views, and partitions.
// The tables that functions read are left to Verify, unless an exception handler could hide them.
func (l *link) Hold(ctx context.Context, tables []string, calls []sqltext.Call) error {
	hidden, err := l.tablesBehindHandlers(ctx, calls)
	if err != nil {
		return err
	}
	tables = slices.Concat(tables, hidden)
	if len(tables) == 0 {
		return nil
	}
	l.held, l.locked = tables, tables
	err = l.beginLocked(ctx, tables)
	if lockRefused(err) {
		err = l.awaitLoad(ctx, tables)
	}
	if err != nil {
		l.locked = nil
	}
	// After a wait that timed out, the session can still be used for other tables.
	if err != nil && !base.IsConflict(err) && l.beginAgain(ctx, "") != nil {
		return base.Dropped(err)
	}
	return err
}

func (l *link) beginLocked(ctx context.Context, tables []string) error {
	if err := l.beginAgain(ctx, lockAtOnce(tables...)); !cannotBeLocked(err) {
		return err
	}
	if err := l.run(ctx, "ROLLBACK; "+beginReadOnly+"SAVEPOINT locks"); err != nil {
		return err
	}
	l.locked = nil
	for _, table := range tables {
		err := l.run(ctx, lockAtOnce(table)+"RELEASE locks; SAVEPOINT locks")
		if err == nil {
			l.locked = append(l.locked, table)
		} else if cannotBeLocked(err) {
			err = l.run(ctx, "ROLLBACK TO locks")
		}
		if err != nil {
			return err
		}
	}
	return l.start(ctx, "RELEASE locks; ")
}

// awaitLoad waits for one table that a load has locked, while it holds no other lock, and then
// tries the others again. It cannot wait through a view or for a partition, because the server
// would lock the view or the parent meanwhile. In those cases it returns base.ErrLocked, and the
// session is retried after a pause.
func (l *link) awaitLoad(ctx context.Context, tables []string) error {
	locked, err := l.firstValue(ctx, `ROLLBACK; SELECT relation::regclass FROM pg_catalog.pg_locks JOIN pg_catalog.pg_class c ON c.oid = relation
		WHERE mode = 'AccessExclusiveLock' AND relkind IN ('r', 'p') AND relation IN (`+relationIDs(tables)+`)
		AND database = (SELECT oid FROM pg_catalog.pg_database WHERE datname = current_database()) LIMIT 1`)
	if err != nil || locked == "" {
		return base.ErrLocked
	}
	err = l.run(ctx, beginReadOnly+"LOCK TABLE ONLY "+locked+" IN ACCESS SHARE MODE")
	if err != nil && !cannotBeLocked(err) {
		return err // such as the lock_timeout of the account or the URL
	}
	if err != nil || l.start(ctx, lockAtOnce(tables...)) != nil {
		return base.ErrLocked
	}
	return nil
}

// relationIDs lists the present ids of the tables. It starts with 0, so that the list is never
// empty.
func relationIDs(tables []string) string {
	ids := "0"
	for _, table := range tables {
		ids += ", " + relationID(table)
	}
	return ids
}

func lockAtOnce(tables ...string) string {
	return "LOCK TABLE " + strings.Join(tables, ", ") + " IN ACCESS SHARE MODE NOWAIT; "
}

// BlocksLoader needs no privilege, because every account may read pg_locks.
func (l *link) BlocksLoader(ctx context.Context) bool {
	pid := l.pid.Load()
	if pid == 0 {
		return false
	}
	_, err := l.Monitor.QueryValue(ctx, fmt.Sprintf(`SELECT 1 FROM pg_catalog.pg_locks WHERE locktype = 'relation' GROUP BY database, relation
		HAVING bool_or(granted AND pid = %d) AND bool_or(NOT granted AND mode = 'AccessExclusiveLock')`, pid), pgx.QueryExecModeExec)
	return err == nil
}
