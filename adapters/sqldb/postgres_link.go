package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// postgresLink talks to the server directly, since text is what it wants of every type.
type postgresLink struct {
	engine   *postgres
	conn     *pgconn.PgConn
	writable bool
	forked   bool
	held     []string
}

func (l *postgresLink) dialect() warehouse.Dialect {
	d := postgresDialect{version: l.version()}
	if encoding := l.conn.ParameterStatus("server_encoding"); encoding != "UTF8" && encoding != "UNICODE" && encoding != "LATIN1" {
		d.encoding = encoding
	}
	return d
}

func (l *postgresLink) version() int {
	version := l.conn.ParameterStatus("server_version")
	major, _ := strconv.Atoi(strings.TrimSuffix(version, strings.TrimLeft(version, "0123456789"))) // 0 asks for nothing new
	return major
}

const postgresBegin = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; "

// begin words a session's start, with what must come before its snapshot.
func (l *postgresLink) begin(first string) string { return postgresBegin + first + l.settings() }

// settings are LOCAL, which a pooler in transaction mode lets through. The savepoint
// is where a SQL error returns to.
func (l *postgresLink) settings() string {
	sql := "SET LOCAL " + l.engine.zone +
		"; SET LOCAL DateStyle = ISO; SET LOCAL standard_conforming_strings = on; "
	if l.version() >= 12 {
		// Compiling a scan of many rules takes longer than it saves.
		sql += "SET LOCAL jit = off; SET LOCAL extra_float_digits = 1; "
		// A session is idle while it waits for its forks, and they need its snapshot.
		sql += "SET LOCAL idle_in_transaction_session_timeout = 0; "
		// The stock 4 MB sends a join with a modest table to disk.
		sql += "SELECT set_config('work_mem', '32MB', true) WHERE pg_size_bytes(current_setting('work_mem')) < 32 << 20; "
	}
	return sql + "SAVEPOINT sluice"
}

func (l *postgresLink) run(ctx context.Context, sql string) error {
	return l.conn.Exec(ctx, sql).Close()
}

// hold locks before the snapshot is taken: a table that is truncated and loaded
// afterwards would look empty in it.
func (l *postgresLink) hold(ctx context.Context, tables []string) error {
	l.held = tables
	err := l.beginLocked(ctx, tables)
	// After a wait that timed out, the session may still be of use for other tables.
	if err != nil && l.run(ctx, "ROLLBACK; "+l.begin("")) != nil {
		return fmt.Errorf("%w: %w", warehouse.ErrDropped, err)
	}
	return err
}

func (l *postgresLink) beginLocked(ctx context.Context, tables []string) error {
	if err := l.run(ctx, "ROLLBACK; "+l.begin(lock(tables...))); !takesNoLock(err) {
		return err
	}
	if err := l.run(ctx, "ROLLBACK; "+postgresBegin+"SAVEPOINT locks"); err != nil {
		return err
	}
	for _, table := range tables {
		err := l.run(ctx, lock(table)+"RELEASE locks; SAVEPOINT locks")
		if takesNoLock(err) {
			err = l.run(ctx, "ROLLBACK TO locks")
		}
		if err != nil {
			return err
		}
	}
	return l.run(ctx, "RELEASE locks; "+l.settings())
}

func lock(tables ...string) string {
	if len(tables) == 0 {
		return ""
	}
	return "LOCK TABLE " + strings.Join(tables, ", ") + " IN ACCESS SHARE MODE; "
}

// takesNoLock reports the refusal to lock a materialized view, a foreign table, or a name
// whose query will say what is wrong with it. A wait that timed out is none of them.
func takesNoLock(err error) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && failure.SeverityUnlocalized != "FATAL" && !slices.Contains([]string{"40", "53", "55", "57"}, failure.Code[:min(2, len(failure.Code))])
}

func (l *postgresLink) share(ctx context.Context) attacher {
	if l.version() < 12 { // also Redshift and the like, which have no such function
		return nil
	}
	// A snapshot cannot be exported from under a savepoint, and a failure out there ends the transaction.
	results, err := l.conn.Exec(ctx, "RELEASE sluice; SELECT pg_export_snapshot(); SAVEPOINT sluice").ReadAll()
	if err != nil {
		_ = l.hold(ctx, l.held) // the next query reports what is wrong
		return nil
	}
	snapshot := warehouse.Enclose("'", string(results[1].Rows[0][0]), "'")
	return func(ctx context.Context, conn *sql.Conn) (link, error) {
		// This takes a moment, and cancelling it would take longer.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyTimeout)
		defer cancel()
		fork := l.engine.link(conn)
		fork.forked = true
		// A fork may queue behind an ALTER that waits for this session, which waits for
		// the fork. The server cannot see that circle.
		return fork, fork.run(ctx, fork.begin("SET TRANSACTION SNAPSHOT "+snapshot+"; SET LOCAL lock_timeout = '1s'; "))
	}
}

// query keeps Among and NotAmong from comparing every pair of rows. The planner chooses
// that for a filter that it takes to leave one row, as it does for any newly loaded day.
func (l *postgresLink) query(ctx context.Context, query string, read func(warehouse.Rows) error) error {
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
	if err := l.stream(ctx, query, read); err != nil {
		return err // and the setting went back with the savepoint
	}
	return l.run(ctx, "SET LOCAL enable_nestloop TO DEFAULT")
}

func (l *postgresLink) stream(ctx context.Context, query string, read func(warehouse.Rows) error) error {
	running, abandon := context.WithCancel(ctx)
	defer abandon()
	// The extended protocol takes one statement only.
	rows := newPostgresRows(l.conn.ExecParams(running, query, nil, nil, nil, nil))
	var readErr error
	if rows.reader.FieldDescriptions() != nil {
		readErr = read(rows)
	}
	if !rows.done {
		// The rest is usually on its way, and cheaper to drain than to cancel.
		defer time.AfterFunc(50*time.Millisecond, abandon).Stop()
	}
	_, err := rows.reader.Close()
	if err == nil {
		return readErr
	}
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok && l.forked && failure.Code == "55P03" || l.conn.IsClosed() {
		return fmt.Errorf("%w: %w", warehouse.ErrDropped, err)
	}
	if l.run(ctx, "ROLLBACK TO sluice") != nil {
		return fmt.Errorf("%w: %w", warehouse.ErrDropped, err)
	}
	if running.Err() != nil {
		return readErr
	}
	return err
}

func (l *postgresLink) exec(ctx context.Context, statement string) (int64, error) {
	tag, err := l.conn.ExecParams(ctx, statement, nil, nil, nil, nil).Close()
	return tag.RowsAffected(), err
}

func (l *postgresLink) end(ctx context.Context) error {
	if !l.writable {
		return l.run(ctx, "ROLLBACK")
	}
	if l.conn.TxStatus() != 'I' {
		return errOpenTransaction
	}
	return nil
}
