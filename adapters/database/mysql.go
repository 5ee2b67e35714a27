package database

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// mysqlEngine serves MySQL and MariaDB, and StarRocks and Doris, which speak their protocol.
type mysqlEngine struct {
	driver  driver.Connector
	product mysqlProduct // as the scheme says; a session asks the server
	zone    *time.Location

	// emptySince has the tables of sessions that gave way to a load, each with the time at which
	// it was first found empty afterwards. That time is zero until then.
	emptySince sync.Map
}

func newMySQL(s settings) (engine, error) {
	u, err := s.url()
	if err != nil {
		return nil, err
	}
	product := map[string]mysqlProduct{"mysql": mySQL, "mariadb": mariaDB, "starrocks": starRocks, "doris": doris}[s.scheme]
	config, err := mysqlConfig(u, product)
	if err != nil {
		return nil, err
	}
	connector, err := mysql.NewConnector(config)
	return &mysqlEngine{driver: mysqlConnector{connector}, product: product, zone: s.zone}, err
}

// mysqlConfig takes from the URL's parameters what is about reaching the server, in
// the spellings of Go, JDBC and the mysql client. The others would change how values
// are read, or lift a guard, so they are left out.
func mysqlConfig(u *url.URL, product mysqlProduct) (config *mysql.Config, err error) {
	config, parameters := mysql.NewConfig(), u.Query()
	config.User, config.DBName, config.Logger = u.User.Username(), strings.Trim(u.Path, "/"), &mysql.NopLogger{}
	config.Passwd, _ = u.User.Password()
	config.AllowCleartextPasswords = isTrue(takeParameter(parameters, "allowCleartextPasswords"))
	if socket := takeParameter(parameters, "socket", "unix_socket"); socket != "" {
		config.Net, config.Addr = "unix", socket
		return config, nil
	}
	mode := cmp.Or(takeParameter(parameters, "tls", "sslMode", "ssl-mode", "ssl"), takeParameter(parameters, "useSSL"))
	if config.TLSConfig = mysqlTLSModes[strings.ReplaceAll(strings.ToLower(mode), "_", "-")]; config.TLSConfig == "" {
		return nil, fmt.Errorf("tls is %q; use true, skip-verify, preferred or false", mode)
	}
	port := "3306"
	if product.analytic() {
		port = "9030"
	}
	config.Net = "tcp"
	config.Addr, err = address(u, port)
	return config, err
}

var mysqlTLSModes = map[string]string{
	"": "preferred", "preferred": "preferred", "false": "false", "disable": "false", "disabled": "false",
	"skip-verify": "skip-verify", "require": "skip-verify", "required": "skip-verify", "trust": "skip-verify",
	"true": "true", "verify-ca": "true", "verify-identity": "true", "verify-full": "true",
}

func (e *mysqlEngine) dialect() warehouse.Dialect {
	return mysqlDialect{product: e.product, zone: e.zone, sessionZone: e.zone}
}

func (e *mysqlEngine) connector(bool) driver.Connector { return e.driver }

func (e *mysqlEngine) lookoutConnector() driver.Connector { return impatientConnector{e.driver} }

func (*mysqlEngine) dropped(err error) bool {
	// The last, a deadlock, ends a script's transaction.
	return errors.Is(err, mysql.ErrInvalidConn) || isMySQLError(err, 1053, 1152, 1927, 2006, 2013, 4031, mysqlDeadlock)
}

func isMySQLError(err error, numbers ...uint16) bool {
	failure, ok := errors.AsType[*mysql.MySQLError](err)
	return ok && (len(numbers) == 0 || slices.Contains(numbers, failure.Number))
}

type mysqlLink struct {
	plainLink
	*mysqlConn
	engine   *mysqlEngine
	writable bool
	lookout  *lookout                 // nil in a script
	probe    atomic.Pointer[string]   // the statement that took the session's locks
	tables   atomic.Pointer[[]string] // those that it was asked to hold
}

func (e *mysqlEngine) attach(ctx context.Context, conn *sql.Conn, writable bool) (link, error) {
	l := &mysqlLink{plainLink: plainLink{conn: conn, zone: e.zone}, engine: e, writable: writable}
	_ = conn.Raw(func(c any) error {
		l.mysqlConn = c.(*mysqlConn)
		return nil
	})
	if err := l.setUp(ctx); err != nil {
		return nil, err
	}
	l.words, l.stop, l.convert = l.server, l.kill, l.value
	if writable || l.server.product.analytic() {
		return l, nil
	}
	l.closing = "ROLLBACK"
	_, err := conn.ExecContext(ctx, mysqlBegin)
	return l, err
}

func (l *mysqlLink) value(cell any, c warehouse.Column) warehouse.Value {
	v := warehouse.ValueOf(cell, c.Class, l.zone)
	if !v.Class.IsTime() {
		return v
	}
	if strings.Contains(v.Raw(), ".") {
		v = warehouse.NewValue(v.Class, strings.TrimSuffix(strings.TrimRight(v.Raw(), "0"), "."))
	}
	if v.Class == warehouse.Instant {
		if t, ok := v.Time(l.server.sessionZone); ok {
			return warehouse.TimeValue(t.In(l.zone), warehouse.Instant)
		}
	}
	return v
}

// kill stops the running statement from another connection, since closing its own does not.
func (l *mysqlLink) kill(ctx context.Context) {
	db := sql.OpenDB(l.engine.driver)
	defer db.Close()
	// A balancer may lead to another server, where the same number is someone else's connection.
	for range 4 {
		conn, err := db.Conn(ctx)
		if err != nil && l.lookout != nil {
			conn, err = l.lookout.conn(ctx) // it may have the last connection that the account is allowed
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
		discard(conn)
	}
}

// killThrough tries again while the server refuses. A statement that is inside a stored function
// belongs to the function's definer, so its own account can stop it only between two calls.
func (l *mysqlLink) killThrough(ctx context.Context, conn *sql.Conn) {
	const notOwner = 1095
	for {
		_, err := conn.ExecContext(ctx, fmt.Sprintf("KILL QUERY %d", l.id))
		if !isMySQLError(err, notOwner) { // it is stopped, it had ended, or the context has
			return
		}
		time.Sleep(time.Millisecond)
	}
}

func (l *mysqlLink) query(ctx context.Context, query string, read func(warehouse.Rows) error) error {
	err := l.queryUnrounded(ctx, query, read)
	matches := l.server.product == mariaDB && strings.Contains(query, pcreOptions)
	lists := !l.server.product.analytic() && strings.Contains(strings.ToLower(query), "information_schema")
	if err != nil || !matches && !lists {
		return l.asConflict(l.unlessKilled(ctx, err))
	}
	return l.plainLink.query(ctx, "SHOW WARNINGS", func(rows warehouse.Rows) error {
		for rows.Next() {
			switch warning := rows.Values(); warning[1].Int() {
			case 1139: // when PCRE gives up on a text, MariaDB says "no match"
				return fmt.Errorf("MariaDB gave up on the regex (%s); simplify its nested repeats", warning[2].Raw())
			case mysqlLockTimeout, mysqlTableSkipped: // the catalog leaves out a table that is locked
				return errLocked
			}
		}
		return nil
	})
}

func (l *mysqlLink) exec(ctx context.Context, statement string) (int64, error) {
	rows, err := l.plainLink.exec(ctx, statement)
	return rows, l.unlessKilled(ctx, err)
}

// unlessKilled recognises a killed connection, which MySQL may report as an interrupted statement.
func (l *mysqlLink) unlessKilled(ctx context.Context, err error) error {
	const interrupted = 1317
	if isMySQLError(err, interrupted) && l.conn.PingContext(ctx) != nil {
		return fmt.Errorf("%w: %w", warehouse.ErrDropped, err)
	}
	return err
}

func (l *mysqlLink) share(context.Context) attacher {
	if !l.server.product.analytic() {
		return nil // InnoDB cannot lend a snapshot
	}
	return func(ctx context.Context, conn *sql.Conn) (link, error) { return l.engine.attach(ctx, conn, false) }
}

func (l *mysqlLink) transaction() (string, bool) { //nolint:unparam // the interface's signature
	if l.server.product.analytic() {
		return "", false
	}
	return "START TRANSACTION", false
}

func (l *mysqlLink) end(ctx context.Context) error {
	if !l.writable || l.server.product.analytic() {
		return l.plainLink.end(ctx)
	}
	// MySQL has no variable that tells, but refuses this inside a transaction.
	if _, err := l.conn.ExecContext(ctx, "SET TRANSACTION READ WRITE"); isMySQLError(err, 1568) {
		return errOpenTransaction
	}
	return nil
}
