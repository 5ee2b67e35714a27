package database

import (
	"context"
	"errors"
	"io"
	"net"
	"testing"
	"time"

	"github.com/sluicebot/sluice/e2e/servers"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// lateAnswer is a connection whose answer comes late, as a pooler's does to a cancel request.
type lateAnswer struct {
	net.Conn
	outcome chan<- error
}

func (c lateAnswer) Read(p []byte) (int, error) {
	time.Sleep(300 * time.Millisecond)
	n, err := c.Conn.Read(p)
	c.outcome <- err
	return n, err
}

func TestACancelRequestWaitsForTheServerToHangUp(t *testing.T) {
	t.Parallel()
	s, ctx := openURL(t, servers.Postgres(t).URL+"?sslmode=disable", "")
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	outcome := make(chan error, 1)
	s.engine.(*postgres).config.DialFunc = func(dialing context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(dialing, network, address)
		if err == nil && ctx.Err() != nil {
			conn = lateAnswer{conn, outcome}
		}
		return conn, err
	}
	s.lookout.connector = queuedConnector{}
	const endless = "select generate_series(1, 1e12)"
	_ = warehouse.Query(ctx, s, endless, func(rows warehouse.Rows) error {
		cancel()
		for rows.Next() {
			continue
		}
		return nil
	})
	if err := <-outcome; !errors.Is(err, io.EOF) {
		t.Errorf("the wait for the server ended with %v", err)
	}
}
