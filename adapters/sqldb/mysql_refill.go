package sqldb

import (
	"context"
	"time"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// refillGrace is how long a table that a load has emptied is given to get its first row.
const refillGrace = 30 * time.Second

// noteLoad remembers that a load was met at one of the session's tables. The server does not say which.
func (l *mysqlLink) noteLoad() {
	if tables := l.tables.Load(); tables != nil {
		for _, table := range *tables {
			l.engine.loadsMet.Store(table, time.Now())
		}
	}
}

// hold also keeps a reader that gave way to a TRUNCATE, which commits by itself, from
// judging the empty table a moment later.
func (l *mysqlLink) hold(ctx context.Context, tables []string, calls []warehouse.Call) error {
	if l.server.product.analytic() {
		return nil
	}
	l.tables.Store(&tables)
	if err := l.lockTables(ctx, tables, calls); err != nil {
		return err
	}
	var suspects, overdue []string
	for _, table := range tables {
		met, ok := l.engine.loadsMet.Load(table)
		if !ok {
			continue
		}
		suspects = append(suspects, table)
		empty, err := l.isEmpty(ctx, table)
		switch {
		case err != nil:
			return err
		case empty && time.Since(met.(time.Time)) < refillGrace:
			return errUnfilled
		case empty:
			overdue = append(overdue, table)
		}
	}
	if len(overdue) > 0 {
		if err := l.awaitUncommittedRows(ctx, overdue); err != nil {
			return err
		}
	}
	for _, table := range suspects {
		l.engine.loadsMet.Delete(table)
	}
	if len(overdue) > 0 {
		return l.lockTables(ctx, tables, calls)
	}
	return nil
}

// awaitUncommittedRows returns errUnfilled if an empty table has rows on their way. It
// ends the session's transaction.
func (l *mysqlLink) awaitUncommittedRows(ctx context.Context, tables []string) error {
	l.probe.Store(nil)
	for _, statement := range []string{"ROLLBACK", "SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED", "START TRANSACTION READ ONLY"} {
		if _, err := l.conn.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	for _, table := range tables {
		empty, err := l.isEmpty(ctx, table)
		if err != nil {
			return err
		}
		if !empty {
			return errUnfilled
		}
	}
	_, err := l.conn.ExecContext(ctx, "ROLLBACK") // which also restores the isolation level
	return err
}

// isEmpty is false for a name that cannot be read: its query will say what is wrong.
func (l *mysqlLink) isEmpty(ctx context.Context, table string) (empty bool, err error) {
	err = l.plainLink.query(ctx, "SELECT 1 FROM "+table+" LIMIT 1", func(rows warehouse.Rows) error {
		empty = !rows.Next()
		return nil
	})
	if l.isMistake(err) {
		return false, nil
	}
	return empty, l.asConflict(err)
}
