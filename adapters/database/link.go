package database

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// plainLink is a link that needs no more than database/sql.
type plainLink struct {
	conn  *sql.Conn
	words warehouse.Dialect
	zone  *time.Location

	// The rest is optional.
	closing string                                             // the statement that ends a session, such as ROLLBACK
	stop    func(context.Context)                              // stops the running statement, if the driver does not
	convert func(cell any, c warehouse.Column) warehouse.Value // in place of warehouse.ValueOf
}

func (l *plainLink) dialect() warehouse.Dialect { return l.words }

func (l *plainLink) query(ctx context.Context, query string, read func(warehouse.Rows) error) error {
	defer l.watch(ctx)()
	rows, err := l.conn.QueryContext(ctx, query)
	if err != nil {
		return err
	}
	defer l.abandon(rows)
	types, err := rows.ColumnTypes()
	if err != nil {
		return err
	}
	r := &plainRows{link: l, rows: rows, cells: make([]any, len(types)), values: make([]warehouse.Value, len(types))}
	for i, t := range types {
		name := typeName(t, l.words)
		r.columns = append(r.columns, warehouse.Column{Name: t.Name(), Type: name, Class: l.words.Class(name)})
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
func (l *plainLink) abandon(rows *sql.Rows) {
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

func (l *plainLink) exec(ctx context.Context, statement string) (int64, error) {
	defer l.watch(ctx)()
	result, err := l.conn.ExecContext(ctx, statement)
	if err != nil {
		return 0, err
	}
	rows, _ := result.RowsAffected() // not every statement has a count
	return rows, nil
}

func (l *plainLink) end(ctx context.Context) error {
	if l.closing == "" {
		return nil
	}
	_, err := l.conn.ExecContext(ctx, l.closing)
	return err
}

// watch calls stop if the context ends before done is called. Done waits for it, so
// that the place is not given up while the statement still runs.
func (l *plainLink) watch(ctx context.Context) (done func()) {
	if l.stop == nil {
		return func() {}
	}
	stopped := make(chan struct{})
	unwatch := context.AfterFunc(ctx, func() {
		defer close(stopped)
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyTimeout)
		defer cancel()
		l.stop(ctx)
	})
	return func() {
		if !unwatch() {
			<-stopped
		}
	}
}

type plainRows struct {
	link    *plainLink
	rows    *sql.Rows
	columns []warehouse.Column
	cells   []any
	targets []any
	values  []warehouse.Value
	err     error
}

func (r *plainRows) Columns() []warehouse.Column { return r.columns }
func (r *plainRows) Values() []warehouse.Value   { return r.values }

func (r *plainRows) Next() bool {
	if !r.rows.Next() {
		return false
	}
	if r.err = r.rows.Scan(r.targets...); r.err != nil {
		return false
	}
	for i, cell := range r.cells {
		if r.link.convert != nil {
			r.values[i] = r.link.convert(cell, r.columns[i])
		} else {
			r.values[i] = warehouse.ValueOf(cell, r.columns[i].Class, r.link.zone)
		}
	}
	return true
}
