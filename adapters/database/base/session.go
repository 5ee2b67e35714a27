package base

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/login"
	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/warehouse/sqltext"
)

// session implements warehouse.Session over an engine's link.
type session struct {
	source *Source
	sql    *SQLLink
	link   Link // sql, or the engine's wrapper of it

	// A session and its forks give way to a load together. Calling giveWay cancels yielding, with
	// the conflict as its cause.
	yielding     context.Context
	giveWay      context.CancelCauseFunc
	stopWatching func()

	mu     sync.Mutex // held while the link is in use, because giving way closes it from another goroutine
	lost   error      // why the connection can no longer be used
	closed bool
}

func (s *session) Dialect() warehouse.Dialect { return s.sql.Dialect }

// run calls work with a read-only session, and then closes the session. If the error is a conflict,
// the results of the work must be discarded.
func (s *session) run(ctx context.Context, work func(warehouse.Session) error) error {
	s.stopWatching = sync.OnceFunc(s.watchForLoads())
	defer s.close(ctx)
	// Release the locks at once, even if the work is busy with something other than a query.
	defer context.AfterFunc(s.yielding, func() { s.close(ctx) })()
	err := work(s)
	s.stopWatching()
	if verifyErr := s.verify(ctx); IsConflict(verifyErr) || err == nil {
		return verifyErr
	}
	return err
}

// verify returns an error unless everything that the session read came from one state of the data.
func (s *session) verify(ctx context.Context) error {
	if s.yielding.Err() != nil {
		return context.Cause(s.yielding)
	}
	if v, ok := s.link.(Verifier); ok {
		ctx, cancel := context.WithTimeoutCause(ctx, time.Minute, warehouse.ErrDropped)
		defer cancel()
		return s.use(ctx, v.Verify)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if IsConflict(s.lost) {
		return s.lost
	}
	return nil
}

// use runs statements on the link, and stops them if the session must give way.
func (s *session) use(ctx context.Context, statements func(context.Context) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lost != nil {
		return s.lost
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(s.yielding, func() { cancel(context.Cause(s.yielding)) })()
	return s.classify(ctx, statements(ctx))
}

func (s *session) Query(ctx context.Context, query string, read func(warehouse.Rows) error) error {
	query, err := s.Dialect().Syntax().Query(query)
	if err != nil {
		return err
	}
	// The reader's own error, such as a full disk, says nothing about the connection.
	var readErr error
	err = s.use(ctx, func(ctx context.Context) error {
		return s.link.Query(ctx, query, func(rows warehouse.Rows) error {
			readErr = read(rows)
			return nil
		})
	})
	if err != nil {
		return s.source.masked(ctx, query, err)
	}
	return readErr
}

// classify adds the cause to a statement's error. If the connection can no longer be trusted, it
// also marks the session as lost.
func (s *session) classify(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		s.lost = context.Cause(ctx)
	case s.source.engine.Diagnose(err).LoginRefusedLate:
		refusal := &login.Refusal{Err: &jobs.Caused{Cause: warehouse.BadLogin, Err: err}}
		s.lost = &jobs.Unreachable{Source: s.source.name, Err: s.source.logins.Note(refusal)}
	case errors.Is(err, warehouse.ErrDropped) || s.source.dropped(err):
		s.lost = Dropped(err)
	default:
		return s.source.withCause(err)
	}
	return s.lost
}

func (s *session) Hold(ctx context.Context, tables []string, sql ...string) error {
	return s.use(ctx, func(ctx context.Context) error {
		h, ok := s.link.(Holder)
		if !ok {
			return nil
		}
		tables := slices.Clone(tables)
		var calls []sqltext.Call
		for _, text := range sql {
			tables = append(tables, s.Dialect().Syntax().Tables(text)...)
			calls = append(calls, s.Dialect().Syntax().Calls(text)...)
		}
		slices.Sort(tables)
		return h.Hold(ctx, slices.Compact(tables), calls)
	})
}

func (s *session) Share(ctx context.Context) warehouse.Fork {
	var attach AttachFunc
	switch sharer, canShare := s.link.(Sharer); {
	case s.source.maxQueries == 1:
	case canShare:
		_ = s.use(ctx, func(ctx context.Context) error { // the next query reports any error
			attach = sharer.Share(ctx)
			return nil
		})
	case s.sql.NoSnapshot:
		attach = s.source.engine.Attach
	}
	if attach == nil {
		return nil
	}
	return func(ctx context.Context, work func(warehouse.Session)) bool {
		if s.yielding.Err() != nil || !s.source.permits.TryAcquire(1) {
			return false
		}
		defer s.source.permits.Release(1)
		fork, err := s.source.connect(ctx, false, attach)
		if err != nil {
			return false
		}
		fork.yielding, fork.giveWay = s.yielding, s.giveWay
		fork.runFork(context.WithoutCancel(ctx), work)
		return true
	}
}

// runFork makes the first session start again if a fork's results cannot be trusted. That is not
// needed if the fork was lost during its work, because the work has then seen the error.
func (s *session) runFork(ctx context.Context, work func(warehouse.Session)) {
	finished := false
	err := s.run(ctx, func(warehouse.Session) error {
		work(s)
		s.mu.Lock()
		defer s.mu.Unlock()
		finished = s.lost == nil
		return nil
	})
	if finished && err != nil {
		s.giveWay(Dropped(err))
	}
}

func (s *session) end(ctx context.Context) error {
	ctx, cancel := CleanupContext(ctx)
	defer cancel()
	return s.link.End(ctx)
}

// close waits for the statement that is running. It may be called more than once.
func (s *session) close(ctx context.Context) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return
	}
	s.closed = true
	s.stopWatching()
	// These two conflicts are answers from the server, so the connection still works.
	reusable := s.lost == nil || errors.Is(s.lost, ErrLocked) || errors.Is(s.lost, ErrReplaced)
	if s.lost == nil {
		s.lost = context.Cause(s.yielding)
	}
	if !reusable || s.end(ctx) != nil {
		Discard(s.sql.Conn)
		return
	}
	s.sql.Conn.Close()
}

// Discard closes a connection permanently. Close alone would return it to the pool.
func Discard(conn *sql.Conn) {
	_ = conn.Raw(func(any) error { return driver.ErrBadConn })
	conn.Close()
}
