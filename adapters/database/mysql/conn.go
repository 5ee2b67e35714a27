package mysql

import (
	"context"
	"database/sql/driver"
	"fmt"
	"strings"
	"time"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// setUpLifetime is how long a connection's settings are reused. Its time zone may be a fixed
// offset, which becomes wrong when daylight saving time starts or ends.
const setUpLifetime = time.Minute

type connector struct{ driver.Connector }

func (c connector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &connection{driverConn: conn.(driverConn)}, nil
}

type driverConn interface {
	driver.Conn
	driver.ExecerContext
	driver.QueryerContext
	driver.Pinger
	driver.SessionResetter
	driver.Validator
}

// connection remembers its set-up, which takes more statements than checking a small table does.
type connection struct {
	driverConn
	setUpAt time.Time
	server  dialect
	id      uint64
	host    string

	prepares bool // see queryUnrounded
}

func (l *link) setUp(ctx context.Context) error {
	// StarRocks and Doris are always set up again, because their sessions start with no other
	// statement that would reveal a dead connection.
	if time.Since(l.setUpAt) < setUpLifetime && !l.server.product.analytic() {
		return nil
	}
	l.server = l.Dialect.(dialect)
	if err := l.identify(ctx); err != nil {
		return err
	}
	if err := l.setZone(ctx); err != nil || l.Writable {
		return err
	}
	// A proxy, or another server with the same protocol, may refuse these.
	for _, setting := range l.server.readingSettings() {
		_ = l.Run(ctx, "SET "+setting)
	}
	if l.server.product.analytic() {
		return nil
	}
	l.setUpAt = time.Now()
	// The session's mode, unlike a transaction's, also stops CREATE and DROP.
	return l.Run(ctx, "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
}

func (d dialect) readingSettings() []string {
	// A server's own limit would quietly cut a result short.
	settings := []string{"sql_select_limit = 9223372036854775807"}
	if d.product.analytic() {
		return settings
	}
	// With the default of 16 MB, the keys of a modest table are matched on disk.
	settings = append(settings, "tmp_table_size = greatest(@@tmp_table_size, 64 << 20), max_heap_table_size = greatest(@@max_heap_table_size, 64 << 20)")
	settings = append(settings, "lock_wait_timeout = "+shortestLockWait)
	if d.product == mySQL && !d.before(80003) {
		// Otherwise the times and row counts in the catalog could be up to a day old.
		settings = append(settings, "SESSION information_schema_stats_expiry = 0")
	}
	return settings
}

func (l *link) identify(ctx context.Context) error {
	var version, comment, mode string
	err := l.Conn.QueryRowContext(ctx, "SELECT connection_id(), version(), @@version_comment, @@sql_mode").Scan(&l.id, &version, &comment, &mode)
	if err != nil {
		return err
	}
	var major, minor, patch int
	_, _ = fmt.Sscanf(version, "%d.%d.%d", &major, &minor, &patch) // version 0 counts as a recent one
	l.server.version = major*10000 + minor*100 + patch
	l.server.plainStrings = strings.Contains(mode, "NO_BACKSLASH_ESCAPES")
	switch about := strings.ToLower(version + comment); {
	case strings.Contains(about, "mariadb"):
		l.server.product = mariaDB
	case strings.Contains(about, "doris") || l.server.product == doris:
		l.server.product = doris
	case l.server.product == starRocks || l.Conn.QueryRowContext(ctx, "SELECT current_version()").Scan(&version) == nil:
		l.server.product = starRocks
	default:
		l.server.product = mySQL
	}
	if l.server.product.analytic() {
		return nil
	}
	return l.Conn.QueryRowContext(ctx, "SELECT @@hostname").Scan(&l.host)
}

// setZone sets the session's time zone to that of the source. A server knows zones by name only if
// its zone tables are loaded, so the fallbacks are today's offset and then UTC. Values are
// converted from whichever zone was set, so they stay exact.
func (l *link) setZone(ctx context.Context) (err error) {
	now := time.Now().In(l.Zone)
	_, seconds := now.Zone()
	for _, zone := range []*time.Location{l.Zone, time.FixedZone(now.Format("-07:00"), seconds), time.FixedZone("+00:00", 0)} {
		l.server.sessionZone = zone
		err = l.Run(ctx, "SET time_zone = "+warehouse.TextLiteral(l.server, base.ZoneName(zone)))
		if !isServerError(err) {
			break
		}
	}
	return err
}
