package base

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// SQLLink is a link that needs no more than database/sql.
type SQLLink struct {
	Conn          *sql.Conn
	ServerDialect warehouse.Dialect
	Zone          *time.Location

	// The rest is optional.
	EndStatement string                                             // the statement that ends a session, such as ROLLBACK
	Stop         func(context.Context)                              // stops the running statement, if the driver does not
	Convert      func(cell any, c warehouse.Column) warehouse.Value // in place of warehouse.ValueOf
}

func (l *SQLLink) Dialect() warehouse.Dialect { return l.ServerDialect }

func (l *SQLLink) Query(ctx context.Context, query string, read func(warehouse.Rows) error) error {
	defer l.watch(ctx)()
	rows, err := l.Conn.QueryContext(ctx, query)
	if err != nil {
		return err
	}
	defer l.abandon(rows)
	types, err := rows.ColumnTypes()
	if err != nil {
		return err
	}
	r := &sqlRows{link: l, rows: rows, cells: make([]any, len(types)), values: make([]warehouse.Value, len(types))}
	for i, t := range types {
		name := typeName(t, l.ServerDialect)
		r.columns = append(r.columns, warehouse.Column{Name: t.Name(), Type: name, Class: l.ServerDialect.Class(name)})
		r.targets = append(r.targets, &r.cells[i])
	}
	if err := read(r); err != nil {
		return err
	}
	if r.err != nil {
		return r.err
	}
	return cmp.Or(rows.Err(), ctx.Err()) // a driver may take a cancelled result for a finished one
}

// abandon closes rows. Drivers first read those that are left, which is cheaper
// than stopping the statement only if they are few.
func (l *SQLLink) abandon(rows *sql.Rows) {
	patience, cancel := context.WithTimeout(context.Background(), 50*time.Millisecond)
	defer cancel()
	defer l.watch(patience)()
	rows.Close()
}

// typeName adds a decimal's size, which drivers report apart.
func typeName(t *sql.ColumnType, d warehouse.Dialect) string {
	name := t.DatabaseTypeName()
	if precision, scale, ok := t.DecimalSize(); ok && d.Class(name) == warehouse.Decimal && len(warehouse.BaseType(name)) == len(name) {
		return fmt.Sprintf("%s(%d,%d)", name, precision, scale)
	}
	return name
}

func (l *SQLLink) Exec(ctx context.Context, statement string) (int64, error) {
	defer l.watch(ctx)()
	result, err := l.Conn.ExecContext(ctx, statement)
	if err != nil {
		return 0, err
	}
	rows, _ := result.RowsAffected() // not every statement has a count
	return rows, nil
}

func (l *SQLLink) End(ctx context.Context) error {
	if l.EndStatement == "" {
		return nil
	}
	_, err := l.Conn.ExecContext(ctx, l.EndStatement)
	return err
}

// watch calls stop if the context ends before done is called. Done waits for it, so
// that the place is not given up while the statement still runs.
func (l *SQLLink) watch(ctx context.Context) (done func()) {
	if l.Stop == nil {
		return func() {}
	}
	stopped := make(chan struct{})
	unwatch := context.AfterFunc(ctx, func() {
		defer close(stopped)
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), CleanupTimeout)
		defer cancel()
		l.Stop(ctx)
	})
	return func() {
		if !unwatch() {
			<-stopped
		}
	}
}

type sqlRows struct {
	link    *SQLLink
	rows    *sql.Rows
	columns []warehouse.Column
	cells   []any
	targets []any
	values  []warehouse.Value
	err     error
}

func (r *sqlRows) Columns() []warehouse.Column { return r.columns }
func (r *sqlRows) Values() []warehouse.Value   { return r.values }

func (r *sqlRows) Next() bool {
	if !r.rows.Next() {
		return false
	}
	if r.err = r.rows.Scan(r.targets...); r.err != nil {
		return false
	}
	for i, cell := range r.cells {
		if r.link.Convert != nil {
			r.values[i] = r.link.Convert(cell, r.columns[i])
		} else {
			r.values[i] = warehouse.ValueOf(cell, r.columns[i].Class, r.link.Zone)
		}
	}
	return true
}
