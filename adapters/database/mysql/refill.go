package mysql

import (
	"context"
	"time"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/warehouse/sqltext"
)

// refillGrace is how long a reader waits for the first row of a table that a load has emptied.
var refillGrace = 30 * time.Second

// noteLoad records that a load was using one of the session's tables. The server does not say
// which. A grace period that has begun is not extended. Otherwise a reader could wait for ever for
// a table that is meant to be empty, while another table is loaded often.
func (l *link) noteLoad() {
	tables := l.tables.Load()
	if tables == nil {
		return
	}
	for _, table := range *tables {
		since, known := l.engine.emptySince.Load(table)
		// An old entry was left by a reader that has stopped waiting.
		if !known || time.Since(since.(time.Time)) > 2*refillGrace {
			l.engine.emptySince.Store(table, time.Time{})
		}
	}
}

// Hold locks the tables. If a reader has given way to a TRUNCATE, which commits at once, Hold also
// keeps it from checking the empty table a moment later.
func (l *link) Hold(ctx context.Context, tables []string, calls []sqltext.Call) error {
	if l.server.product.analytic() {
		return nil
	}
	l.tables.Store(&tables)
	if err := l.lockTables(ctx, tables, calls); err != nil {
		return err
	}
	empty, err := l.emptyAfterLoad(ctx, tables)
	if err != nil || len(empty) == 0 {
		return err
	}
	if err := l.awaitUncommittedRows(ctx, empty); err != nil {
		return err
	}
	if err := l.lockTables(ctx, tables, calls); err != nil {
		return err
	}
	for _, table := range empty {
		l.engine.emptySince.Delete(table)
	}
	return nil
}

// emptyAfterLoad returns the tables that have no rows and that a load may have emptied. It returns
// base.ErrNotRefilled while any of them is in its grace period.
func (l *link) emptyAfterLoad(ctx context.Context, tables []string) ([]string, error) {
	var found []string
	inGrace := false
	for _, table := range tables {
		stored, suspected := l.engine.emptySince.Load(table)
		if !suspected {
			continue
		}
		empty, err := l.isEmpty(ctx, table)
		if err != nil {
			return nil, err
		}
		if !empty {
			l.engine.emptySince.Delete(table)
			continue
		}
		since := stored.(time.Time)
		if since.IsZero() {
			since = time.Now()
			l.engine.emptySince.Store(table, since)
		}
		found = append(found, table)
		inGrace = inGrace || time.Since(since) < refillGrace
	}
	if inGrace {
		return nil, base.ErrNotRefilled
	}
	return found, nil
}

// awaitUncommittedRows returns base.ErrNotRefilled if an empty table has uncommitted rows. It ends
// the session's transaction.
func (l *link) awaitUncommittedRows(ctx context.Context, tables []string) error {
	l.probe.Store(nil)
	if err := l.Run(ctx, "ROLLBACK", "SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED", "START TRANSACTION READ ONLY"); err != nil {
		return err
	}
	for _, table := range tables {
		empty, err := l.isEmpty(ctx, table)
		if err != nil {
			return err
		}
		if !empty {
			return base.ErrNotRefilled
		}
	}
	return l.Run(ctx, "ROLLBACK") // this also restores the isolation level
}

// isEmpty returns false for a table that cannot be read, because its query will report the error.
func (l *link) isEmpty(ctx context.Context, table string) (empty bool, err error) {
	err = l.SQLLink.Query(ctx, "SELECT 1 FROM "+table+" LIMIT 1", func(rows warehouse.Rows) error {
		empty = !rows.Next()
		return nil
	})
	if l.isMistake(err) {
		return false, nil
	}
	return empty, l.asConflict(err)
}
