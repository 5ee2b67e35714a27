package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"

	"github.com/sluicebot/sluice/adapters/database/base"
)

// cancelDelivery is how long a cancel request may take to reach its statement after the server has
// received it. A request that arrived later would cancel the next statement.
const cancelDelivery = 100 * time.Millisecond

// canceller stops a statement on the server when its context ends. The handler of pgx closes the
// cancel request's connection as soon as the statement has ended, which crashes PgBouncer 1.18.
// This one waits for the server to close it, as libpq does.
type canceller struct {
	pgconn.DeadlineContextWatcherHandler
	conn *pgconn.PgConn
}

func newCanceller(conn *pgconn.PgConn) ctxwatch.Handler {
	return &canceller{pgconn.DeadlineContextWatcherHandler{Conn: conn.Conn(), DeadlineDelay: base.CleanupTimeout}, conn}
}

// HandleCancel implements ctxwatch.Handler. pgx waits for it before the connection is used again.
func (c *canceller) HandleCancel(ctx context.Context) {
	c.DeadlineContextWatcherHandler.HandleCancel(ctx)
	ctx, cancel := base.CleanupContext(ctx)
	defer cancel()
	_ = c.conn.CancelRequest(ctx) // if it fails, the deadline ends the connection
	time.Sleep(cancelDelivery)
}
