package postgres

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"testing"
	"time"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/adapters/database/base/basetest"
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
	url := servers.Postgres(t).URL + "?sslmode=disable"
	s, ctx := basetest.MustOpen(t, newWithQueuedMonitor, url, "")
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	outcome := make(chan error, 1)
	config, err := driverConfig(basetest.Settings(url))
	if err != nil {
		t.Fatal(err)
	}
	config.DialFunc = func(dialing context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(dialing, network, address)
		if err == nil && ctx.Err() != nil {
			conn = lateAnswer{conn, outcome}
		}
		return conn, err
	}
	s.Engine.Connector = newConnector(config)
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

// queuedConnector stands for a pooler that has no connection free, and keeps a client waiting.
type queuedConnector struct{ driver.Connector }

func (queuedConnector) Connect(ctx context.Context) (driver.Conn, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

func TestAResultThatIsReadInPartDoesNotWaitForAQueuedMonitor(t *testing.T) {
	t.Parallel()
	s, ctx := basetest.MustOpen(t, newWithQueuedMonitor, servers.Postgres(t).URL, "")
	const slowEnd = "select repeat('x', 100000), pg_sleep(case when n = 3 then 0.3 else 0 end) from generate_series(1, 3) n"
	ctx, cancel := context.WithTimeout(ctx, base.ConnectTimeout-time.Second) // which would end the monitor's wait
	defer cancel()
	if err := warehouse.Query(ctx, s, slowEnd, basetest.IgnoreRows); err != nil {
		t.Error(err)
	}
}

// newWithQueuedMonitor returns an engine whose lock monitor never gets a connection.
func newWithQueuedMonitor(s base.Settings) (*base.Engine, error) {
	e, err := New(s)
	if err != nil {
		return nil, err
	}
	e.MonitorConnector = queuedConnector{}
	return e, nil
}
