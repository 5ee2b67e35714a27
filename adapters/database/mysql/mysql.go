// Package mysql is the engine for MySQL and MariaDB, and for StarRocks and Doris, which use their protocol.
package mysql

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// engine holds what the sessions of one source share.
type engine struct {
	driver driver.Connector

	// emptySince maps the tables of sessions that gave way to a load to the time at which each was
	// first found empty afterwards. Until then the time is zero.
	emptySince sync.Map
}

// New takes mysql://user@host:3306/database. The scheme may also name another product.
func New(s base.Settings) (*base.Engine, error) {
	u, err := s.URL()
	if err != nil {
		return nil, err
	}
	product := map[string]product{"mysql": mySQL, "mariadb": mariaDB, "starrocks": starRocks, "doris": doris}[s.Scheme]
	config, err := driverConfig(u, product)
	if err != nil {
		return nil, err
	}
	sessions, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	// The monitor waits for no lock. Without autocommit, it would keep every lock that it gets.
	config.Params = map[string]string{"autocommit": "1", "lock_wait_timeout": shortestLockWait}
	monitor, err := mysql.NewConnector(config)
	e := &engine{driver: sessions}
	return &base.Engine{
		Dialect:          dialect{Standard: standard, product: product, zone: s.Zone, sessionZone: s.Zone},
		Connector:        connector{sessions},
		MonitorConnector: monitor,
		Attach:           e.attach,
		Diagnose:         diagnose,
	}, err
}

// driverConfig accepts the URL parameters that say how to reach the server, as Go, JDBC and the
// mysql client spell them. It ignores the others, because they could change how values are read or
// turn off a safeguard.
func driverConfig(u *url.URL, product product) (config *mysql.Config, err error) {
	config, parameters := mysql.NewConfig(), u.Query()
	config.Logger = &mysql.NopLogger{}
	config.DBName = strings.Trim(u.Path, "/")
	config.User = u.User.Username()
	config.Passwd, _ = u.User.Password()
	config.AllowCleartextPasswords = base.IsTrue(base.TakeParameter(parameters, "allowCleartextPasswords"))
	if socket := base.TakeParameter(parameters, "socket", "unix_socket"); socket != "" {
		config.Net, config.Addr = "unix", socket
		return config, nil
	}
	mode := cmp.Or(base.TakeParameter(parameters, "tls", "sslMode", "ssl-mode", "ssl"), base.TakeParameter(parameters, "useSSL"))
	config.TLSConfig = tlsModes[strings.ReplaceAll(strings.ToLower(mode), "_", "-")]
	if config.TLSConfig == "" {
		return nil, fmt.Errorf("tls is %q; use true, skip-verify, preferred or false", mode)
	}
	port := "3306"
	if product.analytic() {
		port = "9030"
	}
	config.Net = "tcp"
	config.Addr, err = base.HostPort(u, port)
	return config, err
}

var tlsModes = map[string]string{
	"": "preferred", "preferred": "preferred", "false": "false", "disable": "false", "disabled": "false",
	"skip-verify": "skip-verify", "require": "skip-verify", "required": "skip-verify", "trust": "skip-verify",
	"true": "true", "verify-ca": "true", "verify-identity": "true", "verify-full": "true",
}

type link struct {
	*base.SQLLink
	*connection
	engine *engine
	probe  atomic.Pointer[string]   // the statement that took the session's locks
	tables atomic.Pointer[[]string] // the tables that Hold was asked to lock
}

// attach returns no base.Sharer, because InnoDB cannot share a snapshot between connections.
func (e *engine) attach(ctx context.Context, sqlLink *base.SQLLink) (base.Link, error) {
	l := &link{SQLLink: sqlLink, connection: sqlLink.DriverConn().(*connection), engine: e}
	if err := l.setUp(ctx); err != nil {
		return nil, err
	}
	l.Dialect = l.server
	l.Stop = l.kill
	l.Convert = l.value
	if l.server.product.analytic() {
		l.NoSnapshot = true
		return l, nil
	}
	if l.Writable {
		l.BeginStatement = "START TRANSACTION"
		l.InTransaction = l.inTransaction
		return l, nil
	}
	l.EndStatement = "ROLLBACK"
	return l, l.Run(ctx, "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY")
}

// inTransaction tries a statement that is refused inside a transaction, because MySQL has no
// variable that shows one.
func (l *link) inTransaction(ctx context.Context) bool {
	const insideTransaction = 1568
	return isServerError(l.Run(ctx, "SET TRANSACTION READ WRITE"), insideTransaction)
}

// kill stops the running statement from another connection, because closing the statement's own
// connection does not stop it.
func (l *link) kill(ctx context.Context) {
	db := sql.OpenDB(l.engine.driver)
	defer db.Close()
	// A load balancer may connect to another server, where the same id belongs to someone else's
	// connection.
	for range 4 {
		conn, err := db.Conn(ctx)
		if err != nil && !l.Writable {
			conn, err = l.Monitor.Conn(ctx) // the monitor may hold the account's last allowed connection
		}
		if err != nil {
			return
		}
		host := ""
		if l.host == "" || conn.QueryRowContext(ctx, "SELECT @@hostname").Scan(&host) == nil && host == l.host {
			l.killThrough(ctx, conn)
			conn.Close()
			return
		}
		base.Discard(conn)
	}
}

// killThrough retries while the server refuses. Inside a stored function, a statement belongs to
// the function's definer, so its own account can stop it only between two calls.
func (l *link) killThrough(ctx context.Context, conn *sql.Conn) {
	const notOwner = 1095
	for {
		_, err := conn.ExecContext(ctx, fmt.Sprintf("KILL QUERY %d", l.id))
		if !isServerError(err, notOwner) { // the statement is stopped or has ended, or the context has ended
			return
		}
		time.Sleep(time.Millisecond)
	}
}

func (l *link) Query(ctx context.Context, query string, read func(warehouse.Rows) error) error {
	err := l.queryUnrounded(ctx, query, read)
	matches := l.server.product == mariaDB && strings.Contains(query, pcreOptions)
	lists := !l.server.product.analytic() && strings.Contains(strings.ToLower(query), "information_schema")
	if err != nil || !matches && !lists {
		return l.asConflict(l.unlessKilled(ctx, err))
	}
	return warehouse.Each(ctx, l.SQLLink, "SHOW WARNINGS", func(warning []warehouse.Value) error {
		switch warning[1].Int() {
		case 1139: // when PCRE gives up on a text, MariaDB says "no match"
			return fmt.Errorf("MariaDB gave up on the regex (%s); simplify its nested repeats", warning[2].Raw())
		case codeLockTimeout, codeTableSkipped: // the catalog leaves out a table that is locked
			return base.ErrLocked
		}
		return nil
	})
}

func (l *link) Exec(ctx context.Context, statement string) (int64, error) {
	rows, err := l.SQLLink.Exec(ctx, statement)
	return rows, l.unlessKilled(ctx, err)
}

// unlessKilled recognises a killed connection, which MySQL may report as an interrupted statement.
func (l *link) unlessKilled(ctx context.Context, err error) error {
	const interrupted = 1317
	if isServerError(err, interrupted) && l.Conn.PingContext(ctx) != nil {
		return base.Dropped(err)
	}
	return err
}
