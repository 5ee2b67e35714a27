// Package warehouse is what job kinds know of a database: sources and their
// sessions, exact values, and the dialect that words SQL for each engine.
package warehouse

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs"
)

// Source is a database of the config. Its errors may quote data, so mask them
// before they are shown. One that blames the whole source is a *jobs.Unreachable.
//
// Read and Script each hold one of the source's MaxQueries places until they
// return, and wait for one if need be. Never call them from inside another such
// call, of this source or any other: two jobs doing so could wait for each other.
type Source interface {
	jobs.Source
	Name() string
	MaxQueries() int
	// Zone is the zone of the times that the database stores without one.
	Zone() *time.Location
	// Dialect needs no connection, and so takes the server for a recent one.
	Dialect() Dialect
	// Read calls work with a read-only session. If work returns an error that wraps
	// ErrDropped, it is called again, from the start, with a new session. So it is if the
	// session gave way to a load, even after it has returned nil. What it found may be
	// used only if Read returns nil.
	Read(ctx context.Context, work func(Session) error) error
	// Script runs statements that may write, in order, on one connection, and
	// returns how many rows each finished one changed. Nothing is retried. An error
	// wraps jobs.ErrUnknownOutcome if a statement was cut short.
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
	// Dialect is that of the server at hand.
	Dialect() Dialect
	// Hold takes the snapshot anew, once no load is replacing these tables (named in SQL)
	// or any that the queries and expressions in sql read. If a load needs one of them
	// later, the session gives way. It does nothing on an engine that needs no such help.
	Hold(ctx context.Context, tables []string, sql ...string) error
	// Share returns a way to run more sessions beside this one, or nil if they could
	// not see the same data as it does. It is good until this session ends.
	Share(ctx context.Context) Fork
}

// Fork calls work with another session, if the source has a place free right now,
// and reports whether it did. The context limits only the connecting. Nothing is
// retried. It is safe for concurrent use.
type Fork func(ctx context.Context, work func(Session)) bool

// Rows is a result being streamed. If it breaks off, Next returns false and Query
// returns the cause.
type Rows interface {
	Columns() []Column
	Next() bool
	// Values returns the current row. The slice is reused; the values may be kept.
	Values() []Value
}

// ErrDropped says that a session is lost, through no fault of the statement.
var ErrDropped = errors.New("the connection was lost")

// Query runs one statement in a session of its own. After a dropped connection, or
// after giving way to a load, read is called again and must start afresh.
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
