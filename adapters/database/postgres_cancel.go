package database

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"
)

// cancelDelivery is the time that a cancel request is given to reach its statement once the
// server has taken it. One that came later would cancel the next statement.
const cancelDelivery = 100 * time.Millisecond

// postgresCanceller stops a statement on the server when its context ends. pgx's own handler
// hangs up on the cancel request as soon as the statement has ended, and that crashes
// PgBouncer 1.18. This one waits for the server to hang up, as libpq does.
type postgresCanceller struct {
	pgconn.DeadlineContextWatcherHandler
	conn *pgconn.PgConn
}

func newPostgresCanceller(conn *pgconn.PgConn) ctxwatch.Handler {
	return &postgresCanceller{pgconn.DeadlineContextWatcherHandler{Conn: conn.Conn(), DeadlineDelay: tidyTimeout}, conn}
}

// HandleCancel implements ctxwatch.Handler. pgx waits for it before the connection is used again.
func (c *postgresCanceller) HandleCancel(ctx context.Context) {
	c.DeadlineContextWatcherHandler.HandleCancel(ctx)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyTimeout)
	defer cancel()
	_ = c.conn.CancelRequest(ctx) // if it fails, the deadline ends the connection
	time.Sleep(cancelDelivery)
}
