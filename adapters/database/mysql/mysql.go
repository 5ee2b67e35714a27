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

// engine serves MySQL and MariaDB, and StarRocks and Doris, which speak their protocol.
type engine struct {
	driver  driver.Connector
	product product // as the scheme says; a session asks the server
	zone    *time.Location

	// emptySince has the tables of sessions that gave way to a load, each with the time at which
	// it was first found empty afterwards. That time is zero until then.
	emptySince sync.Map
}

func New(s base.Settings) (base.Engine, error) {
	u, err := s.URL()
	if err != nil {
		return nil, err
	}
	product := map[string]product{"mysql": mySQL, "mariadb": mariaDB, "starrocks": starRocks, "doris": doris}[s.Scheme]
	config, err := driverConfig(u, product)
	if err != nil {
		return nil, err
	}
	inner, err := mysql.NewConnector(config)
	return &engine{driver: connector{inner}, product: product, zone: s.Zone}, err
}

// driverConfig takes from the URL's parameters what is about reaching the server, in
// the spellings of Go, JDBC and the mysql client. The others would change how values
// are read, or lift a guard, so they are left out.
func driverConfig(u *url.URL, product product) (config *mysql.Config, err error) {
	config, parameters := mysql.NewConfig(), u.Query()
	config.User, config.DBName, config.Logger = u.User.Username(), strings.Trim(u.Path, "/"), &mysql.NopLogger{}
	config.Passwd, _ = u.User.Password()
	config.AllowCleartextPasswords = base.IsTrue(base.TakeParameter(parameters, "allowCleartextPasswords"))
	if socket := base.TakeParameter(parameters, "socket", "unix_socket"); socket != "" {
		config.Net, config.Addr = "unix", socket
		return config, nil
	}
	mode := cmp.Or(base.TakeParameter(parameters, "tls", "sslMode", "ssl-mode", "ssl"), base.TakeParameter(parameters, "useSSL"))
	if config.TLSConfig = tlsModes[strings.ReplaceAll(strings.ToLower(mode), "_", "-")]; config.TLSConfig == "" {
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

func (e *engine) Dialect() warehouse.Dialect {
	return dialect{product: e.product, zone: e.zone, sessionZone: e.zone}
}

func (e *engine) Connector(bool) driver.Connector { return e.driver }

func (e *engine) MonitorConnector() driver.Connector { return impatientConnector{e.driver} }

type link struct {
	base.SQLLink
	*connection
	engine   *engine
	writable bool
	monitor  *base.LockMonitor        // nil in a script
	probe    atomic.Pointer[string]   // the statement that took the session's locks
	tables   atomic.Pointer[[]string] // those that it was asked to hold
}

func (e *engine) Attach(ctx context.Context, conn *sql.Conn, writable bool) (base.Link, error) {
	l := &link{SQLLink: base.SQLLink{Conn: conn, Zone: e.zone}, engine: e, writable: writable}
	_ = conn.Raw(func(c any) error {
		l.connection = c.(*connection)
		return nil
	})
	if err := l.setUp(ctx); err != nil {
		return nil, err
	}
	l.ServerDialect, l.Stop, l.Convert = l.server, l.kill, l.value
	if writable || l.server.product.analytic() {
		return l, nil
	}
	l.EndStatement = "ROLLBACK"
	_, err := conn.ExecContext(ctx, beginReadOnly)
	return l, err
}

func (l *link) value(cell any, c warehouse.Column) warehouse.Value {
	v := warehouse.ValueOf(cell, c.Class, l.Zone)
	if !v.Class.IsTime() {
		return v
	}
	if strings.Contains(v.Raw(), ".") {
		v = warehouse.NewValue(v.Class, strings.TrimSuffix(strings.TrimRight(v.Raw(), "0"), "."))
	}
	if v.Class == warehouse.Instant {
		if t, ok := v.Time(l.server.sessionZone); ok {
			return warehouse.TimeValue(t.In(l.Zone), warehouse.Instant)
		}
	}
	return v
}

// kill stops the running statement from another connection, since closing its own does not.
func (l *link) kill(ctx context.Context) {
	db := sql.OpenDB(l.engine.driver)
	defer db.Close()
	// A balancer may lead to another server, where the same number is someone else's connection.
	for range 4 {
		conn, err := db.Conn(ctx)
		if err != nil && l.monitor != nil {
			conn, err = l.monitor.Conn(ctx) // it may have the last connection that the account is allowed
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

// killThrough tries again while the server refuses. A statement that is inside a stored function
// belongs to the function's definer, so its own account can stop it only between two calls.
func (l *link) killThrough(ctx context.Context, conn *sql.Conn) {
	const notOwner = 1095
	for {
		_, err := conn.ExecContext(ctx, fmt.Sprintf("KILL QUERY %d", l.id))
		if !isServerError(err, notOwner) { // it is stopped, it had ended, or the context has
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
	return l.SQLLink.Query(ctx, "SHOW WARNINGS", func(rows warehouse.Rows) error {
		for rows.Next() {
			switch warning := rows.Values(); warning[1].Int() {
			case 1139: // when PCRE gives up on a text, MariaDB says "no match"
				return fmt.Errorf("MariaDB gave up on the regex (%s); simplify its nested repeats", warning[2].Raw())
			case codeLockTimeout, codeTableSkipped: // the catalog leaves out a table that is locked
				return base.ErrLocked
			}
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
		return fmt.Errorf("%w: %w", warehouse.ErrDropped, err)
	}
	return err
}

func (l *link) Share(context.Context) base.AttachFunc {
	if !l.server.product.analytic() {
		return nil // InnoDB cannot lend a snapshot
	}
	return func(ctx context.Context, conn *sql.Conn) (base.Link, error) { return l.engine.Attach(ctx, conn, false) }
}

func (l *link) Transaction() (string, bool) { //nolint:unparam // the interface's signature
	if l.server.product.analytic() {
		return "", false
	}
	return "START TRANSACTION", false
}

func (l *link) End(ctx context.Context) error {
	if !l.writable || l.server.product.analytic() {
		return l.SQLLink.End(ctx)
	}
	// MySQL has no variable that tells, but refuses this inside a transaction.
	if _, err := l.Conn.ExecContext(ctx, "SET TRANSACTION READ WRITE"); isServerError(err, 1568) {
		return base.ErrOpenTransaction
	}
	return nil
}
