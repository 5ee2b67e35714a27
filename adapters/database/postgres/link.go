package postgres

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// link bypasses database/sql, so that it gets every value as the server's own text.
type link struct {
	*base.SQLLink
	engine  engine
	conn    *pgconn.PgConn
	version int // the server's major version

	held    []string // the tables that Hold was asked to lock
	locked  []string // those that the server allowed it to lock
	queried bool     // a query has run since the transaction began
	failed  error    // why the transaction could not be restarted; the next query reports it

	pid      atomic.Int64 // the transaction's server process, which a pooler may change; 0 before version 12
	alsoRead string       // the ids of the relations that cancelled statements read, each after a comma
}

const beginReadOnly = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; "

// beginAgain replaces the session's transaction. It runs the statements in first before the
// snapshot is taken.
func (l *link) beginAgain(ctx context.Context, first string) error {
	return l.start(ctx, "ROLLBACK; "+beginReadOnly+first)
}

// settings returns the statements that set up a transaction. They use SET LOCAL, which works
// through a pooler in transaction mode. After a SQL error, the session rolls back to the savepoint.
func (l *link) settings() string {
	sql := "SET LOCAL " + l.engine.zone +
		"; SET LOCAL DateStyle = ISO; SET LOCAL standard_conforming_strings = on; "
	if l.version >= 12 {
		// Compiling a scan of many rules takes longer than it saves.
		sql += "SET LOCAL jit = off; SET LOCAL extra_float_digits = 1; "
		// A session is idle while it waits for its forks, and they need its snapshot.
		sql += "SET LOCAL idle_in_transaction_session_timeout = 0; "
		// With the default of 4 MB, a join with a table of modest size spills to disk.
		sql += "SELECT pg_backend_pid(), CASE WHEN pg_size_bytes(current_setting('work_mem')) < 32 << 20 THEN set_config('work_mem', '32MB', true) END, " +
			l.endWithClient() + "; "
		// Waiting for one lock while holding another could deadlock with a loader. A timeout of 0
		// would mean no limit.
		sql += "SET LOCAL lock_timeout = 1; "
	}
	return sql + "SAVEPOINT sluice"
}

// endWithClient returns an expression that makes the server stop a statement whose client is gone,
// for example because Sluice was killed. A server on Windows would refuse the setting.
func (l *link) endWithClient() string {
	if l.version < 14 {
		return "1"
	}
	return fmt.Sprintf("CASE WHEN version() LIKE '%%linux%%' THEN set_config('client_connection_check_interval', '250', %t) END", !l.Writable)
}

func (l *link) run(ctx context.Context, sql string) error {
	return l.conn.Exec(ctx, sql).Close()
}

// firstValue runs statements, and returns the first value that any of them selects.
func (l *link) firstValue(ctx context.Context, sql string) (string, error) {
	results, err := l.conn.Exec(ctx, sql).ReadAll()
	for _, result := range results {
		if err == nil && len(result.Rows) > 0 {
			return string(result.Rows[0][0]), nil
		}
	}
	return "", err
}

// start runs statements that begin a transaction, and then applies the settings.
func (l *link) start(ctx context.Context, sql string) error {
	selected, err := l.firstValue(ctx, sql+l.settings())
	pid, _ := strconv.ParseInt(selected, 10, 64) // an old server is not asked for it
	l.pid.Store(pid)
	l.queried = false
	return err
}

// restart begins a new transaction after an error has ended the last one.
func (l *link) restart(ctx context.Context) error {
	if len(l.held) > 0 {
		return l.Hold(ctx, l.held, nil)
	}
	return l.beginAgain(ctx, "")
}

func (l *link) Share(ctx context.Context) base.AttachFunc {
	if l.version < 12 { // this includes Redshift and similar servers, which cannot export a snapshot
		return nil
	}
	// A snapshot cannot be exported inside a savepoint. Outside one, an error ends the transaction.
	results, err := l.conn.Exec(ctx, "RELEASE sluice; SELECT pg_export_snapshot(); SAVEPOINT sluice").ReadAll()
	if err != nil {
		l.failed = l.restart(ctx)
		return nil
	}
	snapshot := warehouse.StringLiteral(string(results[1].Rows[0][0]))
	locked := l.locked
	return func(ctx context.Context, sqlLink *base.SQLLink) (base.Link, error) {
		// This is quick, and cancelling it would take longer than letting it finish.
		ctx, cancel := base.CleanupContext(ctx)
		defer cancel()
		fork := l.engine.newLink(sqlLink)
		fork.locked = locked
		return fork, fork.start(ctx, beginReadOnly+"SET TRANSACTION SNAPSHOT "+snapshot+"; ")
	}
}

// Query keeps Among and NotAmong from comparing every pair of rows. The planner chooses such a
// nested loop when it expects a filter to leave one row, as it does for any newly loaded day.
func (l *link) Query(ctx context.Context, query string, read func(warehouse.Rows) error) error {
	if l.failed != nil {
		return l.failed
	}
	if !strings.Contains(query, warehouse.KeysAlias) {
		return l.stream(ctx, query, read)
	}
	var plan strings.Builder
	err := l.stream(ctx, "EXPLAIN "+query, func(rows warehouse.Rows) error {
		for rows.Next() {
			plan.WriteString(rows.Values()[0].Raw())
		}
		return nil
	})
	if err != nil {
		return err
	}
	if !strings.Contains(plan.String(), "Nested Loop") || !strings.Contains(plan.String(), "Join Filter") {
		return l.stream(ctx, query, read)
	}
	if err := l.run(ctx, "SET LOCAL enable_nestloop = off"); err != nil {
		return err
	}
	err = l.stream(ctx, query, read)
	return cmp.Or(err, l.run(ctx, "SET LOCAL enable_nestloop TO DEFAULT"))
}

func (l *link) stream(ctx context.Context, query string, read func(warehouse.Rows) error) error {
	running, cancel := context.WithCancel(ctx)
	defer cancel()
	batch := &pgconn.Batch{}
	if l.queried {
		// Move the savepoint, so that an error does not release the locks of earlier queries.
		batch.ExecParams("RELEASE sluice", nil, nil, nil, nil)
		batch.ExecParams("SAVEPOINT sluice", nil, nil, nil, nil)
	}
	l.queried = true
	batch.ExecParams(query, nil, nil, nil, nil) // the extended protocol takes one statement only
	results := l.conn.ExecBatch(running, batch)
	var readErr error
	stopCancelling := func() {}
	for results.NextResult() {
		if results.ResultReader().FieldDescriptions() == nil {
			continue
		}
		rows := newResultRows(results.ResultReader(), l.Dialect)
		readErr = read(rows)
		if !rows.done {
			// Behind a pooler, the monitor may be waiting for this session's own connection, so
			// stopCancelling must be able to interrupt noteLocks.
			stopCancelling = base.Background(running, func(ctx context.Context) {
				if base.Sleep(ctx, base.DrainTimeout) && l.noteLocks(ctx) {
					cancel()
				}
			})
		}
		break
	}
	err := results.Close()
	stopCancelling()
	switch {
	case err == nil:
		return readErr
	case lockRefused(err) && l.pid.Load() != 0:
		return base.ErrLocked
	case l.conn.IsClosed() || l.run(ctx, "ROLLBACK TO sluice") != nil:
		return base.Dropped(err)
	case running.Err() != nil:
		return readErr
	}
	return err
}

func (l *link) Exec(ctx context.Context, statement string) (int64, error) {
	tag, err := l.conn.ExecParams(ctx, statement, nil, nil, nil, nil).Close()
	return tag.RowsAffected(), err
}

func (l *link) End(ctx context.Context) error {
	if !l.Writable {
		return l.run(ctx, "ROLLBACK")
	}
	if l.conn.TxStatus() != 'I' {
		return base.ErrOpenTransaction
	}
	return nil
}
