package sqldb

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// session implements warehouse.Session over an engine's link.
type session struct {
	source *source
	conn   *sql.Conn
	link   link
	lost   error // why the connection is of no more use
}

func (s *session) Dialect() warehouse.Dialect { return s.link.dialect() }

func (s *session) Query(ctx context.Context, query string, read func(warehouse.Rows) error) error {
	if s.lost != nil {
		return s.lost
	}
	query, err := s.Dialect().Syntax().Query(query)
	if err != nil {
		return err
	}
	// The reader's own error, such as a full disk, says nothing about the connection.
	var readErr error
	err = s.link.query(ctx, query, func(rows warehouse.Rows) error {
		readErr = read(rows)
		return nil
	})
	if err = s.classify(ctx, err); err != nil {
		return err
	}
	return readErr
}

// classify notes an error that leaves the connection in doubt.
func (s *session) classify(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		s.lost = context.Cause(ctx)
	case errors.Is(err, warehouse.ErrDropped):
		s.lost = err
	case s.source.dropped(err):
		s.lost = fmt.Errorf("%w: %w", warehouse.ErrDropped, err)
	default:
		return s.source.caused(err)
	}
	return s.lost
}

func (s *session) Hold(ctx context.Context, tables ...string) error {
	if h, ok := s.link.(holder); ok && s.lost == nil && len(tables) > 0 {
		return s.classify(ctx, h.hold(ctx, tables))
	}
	return s.lost
}

func (s *session) Share(ctx context.Context) warehouse.Fork {
	shared, ok := s.link.(sharer)
	if !ok || s.lost != nil || s.source.maxQueries == 1 {
		return nil
	}
	attach := shared.share(ctx)
	if attach == nil {
		return nil
	}
	return func(ctx context.Context, work func(warehouse.Session)) bool {
		if !s.source.places.TryAcquire(1) {
			return false
		}
		defer s.source.places.Release(1)
		fork, err := s.source.connect(ctx, false, attach)
		if err != nil {
			return false
		}
		defer fork.close(ctx)
		work(fork)
		return true
	}
}

func (s *session) end(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyTimeout)
	defer cancel()
	return s.link.end(ctx)
}

func (s *session) close(ctx context.Context) {
	if s.lost != nil || s.end(ctx) != nil {
		discard(s.conn)
		return
	}
	s.conn.Close()
}

// discard closes a connection for good; Close alone would put it back in the pool.
func discard(conn *sql.Conn) {
	_ = conn.Raw(func(any) error { return driver.ErrBadConn })
	conn.Close()
}
