// Package warehouse is the interface between job kinds and databases. It defines sources and their
// sessions, exact values, and the Dialect that writes SQL for each engine.
package warehouse

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs"
)

// Source is a database in the config. Its errors may quote data, so mask them before they are
// shown. An error that concerns the whole source is a *jobs.Unreachable.
//
// Read and Script each take one of the source's MaxQueries connections until they return, and
// wait if none is free. Never call them from inside another such call, on any source, because
// two jobs that did so could deadlock.
type Source interface {
	jobs.Source
	Name() string
	MaxQueries() int
	// Zone is the zone of the times that the database stores without one.
	Zone() *time.Location
	// Dialect needs no connection, so it assumes a recent server.
	Dialect() Dialect
	// Read calls work with a read-only session. It calls work again, with a new session, if work
	// returns an error that wraps ErrDropped or if the session gave way to a load. That can happen
	// even after work has returned nil, so use its results only if Read returns nil.
	Read(ctx context.Context, work func(Session) error) error
	// Script runs statements that may write, in order, on one connection. It returns the number of
	// rows that each finished statement changed. Nothing is retried. If a statement was
	// interrupted, the error wraps jobs.ErrUnknownOutcome.
	Script(ctx context.Context, script string) ([]int64, error)
}

// Querier runs queries that only read.
type Querier interface {
	// Query runs one statement and streams its rows to read, which may stop early.
	// When the context ends, the statement is stopped on the server.
	Query(ctx context.Context, query string, read func(Rows) error) error
}

// Session is one read-only connection, for one goroutine. Its queries see one
// snapshot where the engine has them, and it stays usable after a SQL error.
type Session interface {
	Querier
	// Dialect is the dialect of the connected server's version.
	Dialect() Dialect
	// Hold waits until no load is replacing the tables, and then takes a new snapshot. The tables
	// are given as SQL names, and Hold adds those that the queries and expressions in sql read. If
	// a load needs one of them later, the session gives way. On an engine without such locks, Hold
	// does nothing.
	Hold(ctx context.Context, tables []string, sql ...string) error
	// Share returns a way to run more sessions in parallel with this one, or nil if they could not
	// see the same data. The result is valid until this session ends.
	Share(ctx context.Context) Fork
}

// Fork calls work with another session if the source has a free connection right now, and reports
// whether it did. The context limits only the connecting. Nothing is retried. It is safe for
// concurrent use.
type Fork func(ctx context.Context, work func(Session)) bool

// Rows is a result that is being streamed. After an error, Next returns false and Query returns the
// error.
type Rows interface {
	Columns() []Column
	Next() bool
	// Values returns the current row. The slice is reused; the values may be kept.
	Values() []Value
}

// ErrDropped means that a session was lost, and that the statement itself was not at fault.
var ErrDropped = errors.New("the connection was lost")

// Query runs one statement in a session of its own. After a dropped connection, or after giving way
// to a load, read is called again and must start from the beginning.
func Query(ctx context.Context, source Source, query string, read func(Rows) error) error {
	return source.Read(ctx, func(s Session) error {
		if err := s.Hold(ctx, nil, query); err != nil {
			return err
		}
		return s.Query(ctx, query, read)
	})
}

// Each calls f for every row of a query.
func Each(ctx context.Context, q Querier, query string, f func([]Value) error) error {
	return q.Query(ctx, query, func(rows Rows) error {
		for rows.Next() {
			if err := f(rows.Values()); err != nil {
				return err
			}
		}
		return nil
	})
}

// All returns every row of a query that is known to be small.
func All(ctx context.Context, q Querier, query string) ([][]Value, error) {
	var all [][]Value
	err := Each(ctx, q, query, func(row []Value) error {
		all = append(all, slices.Clone(row))
		return nil
	})
	return all, err
}

// ErrManyRows is what One returns for a query that has a second row.
var ErrManyRows = errors.New("the query returned more than one row")

// One returns the only row of a query, or nil if it has none.
func One(ctx context.Context, q Querier, query string) ([]Value, error) {
	var only []Value
	err := Each(ctx, q, query, func(row []Value) error {
		if only != nil {
			return ErrManyRows
		}
		only = slices.Clone(row)
		return nil
	})
	return only, err
}
