package base

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// SQLLink is a Link that uses only database/sql.
type SQLLink struct {
	Conn     *sql.Conn
	Dialect  warehouse.Dialect // Attach may replace it with the dialect of the server's version
	Zone     *time.Location
	Writable bool         // the link runs a script
	Monitor  *LockMonitor // a script must not use it

	// The remaining fields are optional, and are set by Attach.

	// BeginStatement begins a script's transaction. It is empty if the server has no transactions.
	BeginStatement string
	// TransactionalDDL is true if CREATE, ALTER, DROP and TRUNCATE can be part of a transaction.
	TransactionalDDL bool
	// InTransaction reports whether a script has left a transaction open.
	InTransaction func(context.Context) bool
	// EndStatement ends a read-only session, as ROLLBACK does.
	EndStatement string
	// NoSnapshot is true if each query sees the latest data, so any connection can share the work.
	NoSnapshot bool
	// PollInterval replaces MonitorInterval for a Blocker.
	PollInterval time.Duration
	// Stop stops the running statement, for a driver that does not do so itself.
	Stop func(context.Context)
	// Convert replaces warehouse.ValueOf.
	Convert func(cell any, c warehouse.Column) warehouse.Value
}

// ErrOpenTransaction is returned by End if a script did not commit its work.
var ErrOpenTransaction = errors.New("the script began a transaction and left it open, so it was rolled back; end it with COMMIT")

// Query implements Link.
func (l *SQLLink) Query(ctx context.Context, query string, read func(warehouse.Rows) error) error {
	defer l.stopWhenDone(ctx)()
	rows, err := l.Conn.QueryContext(ctx, query)
	if err != nil {
		return err
	}
	defer l.closeRows(rows)
	types, err := rows.ColumnTypes()
	if err != nil {
		return err
	}
	r := &sqlRows{link: l, rows: rows, cells: make([]any, len(types))}
	for i, t := range types {
		r.AddColumn(t.Name(), typeName(t, l.Dialect), l.Dialect)
		r.targets = append(r.targets, &r.cells[i])
	}
	if err := read(r); err != nil {
		return err
	}
	// A driver may mistake a cancelled result for a finished one, so the context is checked too.
	return cmp.Or(r.err, rows.Err(), ctx.Err())
}

// closeRows closes a result. A driver first reads the rows that are left, so the statement is
// stopped if that takes long.
func (l *SQLLink) closeRows(rows *sql.Rows) {
	ctx, cancel := context.WithTimeout(context.Background(), DrainTimeout)
	defer cancel()
	defer l.stopWhenDone(ctx)()
	rows.Close()
}

// typeName adds the precision and scale of a decimal, which drivers report separately.
func typeName(t *sql.ColumnType, d warehouse.Dialect) string {
	name := t.DatabaseTypeName()
	if precision, scale, ok := t.DecimalSize(); ok && d.Class(name) == warehouse.Decimal && len(warehouse.BaseType(name)) == len(name) {
		return fmt.Sprintf("%s(%d,%d)", name, precision, scale)
	}
	return name
}

// Exec implements Link.
func (l *SQLLink) Exec(ctx context.Context, statement string) (int64, error) {
	defer l.stopWhenDone(ctx)()
	result, err := l.Conn.ExecContext(ctx, statement)
	if err != nil {
		return 0, err
	}
	rows, _ := result.RowsAffected() // not every statement has a count
	return rows, nil
}

// End implements Link.
func (l *SQLLink) End(ctx context.Context) (err error) {
	switch {
	case l.Writable && l.InTransaction != nil && l.InTransaction(ctx):
		err = ErrOpenTransaction
	case !l.Writable && l.EndStatement != "":
		err = l.Run(ctx, l.EndStatement)
	}
	return err
}

// Run sends short statements that control the session, until one of them fails.
func (l *SQLLink) Run(ctx context.Context, statements ...string) error {
	for _, statement := range statements {
		if _, err := l.Conn.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// DriverConn returns the driver's connection. A link has the connection to itself until it
// ends, so it may keep the result for that long.
func (l *SQLLink) DriverConn() (conn any) {
	_ = l.Conn.Raw(func(c any) error { // it fails only on a closed connection
		conn = c
		return nil
	})
	return conn
}

// stopWhenDone calls Stop if the context ends before done is called. Done waits for Stop to return,
// so that the session's permit is not released while the statement still runs.
func (l *SQLLink) stopWhenDone(ctx context.Context) (done func()) {
	if l.Stop == nil {
		return func() {}
	}
	stopped := make(chan struct{})
	unwatch := context.AfterFunc(ctx, func() {
		defer close(stopped)
		ctx, cancel := CleanupContext(ctx)
		defer cancel()
		l.Stop(ctx)
	})
	return func() {
		if !unwatch() {
			<-stopped
		}
	}
}
