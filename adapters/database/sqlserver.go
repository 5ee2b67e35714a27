package database

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	mssql "github.com/microsoft/go-mssqldb"
	"github.com/microsoft/go-mssqldb/msdsn"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

type sqlServer struct {
	config msdsn.Config
	zone   *time.Location
}

// jdbcSQLServer finds host, instance, port and properties.
var jdbcSQLServer = regexp.MustCompile(`^(//[\w.-]+)(?:\\([\w$]+))?(:\d+)?(?:;(.*))?$`)

// newSQLServer takes sqlserver://user@host:1433/database?instance=name with the
// parameters of the Go driver, and JDBC's sqlserver://host\name;databaseName=database.
func newSQLServer(s settings) (engine, error) {
	if m := jdbcSQLServer.FindStringSubmatch(s.rest); m != nil {
		s.rest = m[1] + m[3] + "?instance=" + m[2] + "&" + strings.NewReplacer("&", "%26", ";", "&").Replace(m[4])
	}
	u, err := s.url()
	if err != nil {
		return nil, err
	}
	if _, err := address(u, "1433"); err != nil {
		return nil, err
	}
	parameters := u.Query()
	// To the driver the path is an instance, unless a parameter names the database.
	database, path := takeParameter(parameters, "database", "databaseName"), strings.Trim(u.Path, "/")
	if database == "" {
		database, path = path, ""
	}
	parameters.Set("database", database)
	parameters.Set("app name", cmp.Or(takeParameter(parameters, "app name", "applicationName"), "sluice"))
	dsn := url.URL{Scheme: "sqlserver", User: u.User, Host: u.Host, Path: cmp.Or(takeParameter(parameters, "instance"), takeParameter(parameters, "instanceName"), path)}
	dsn.RawQuery = parameters.Encode()
	config, err := msdsn.Parse(dsn.String())
	config.DisableRetry = true // Read does that, and a script must not be sent twice
	return &sqlServer{config, s.zone}, err
}

func (e *sqlServer) dialect() warehouse.Dialect { return sqlServerDialect{zone: e.zone} }

func (e *sqlServer) connector(bool) driver.Connector {
	return mssql.NewConnectorConfig(e.config)
}

func (*sqlServer) dropped(err error) bool {
	_, fatal := errors.AsType[mssql.ServerError](err)
	_, garbled := errors.AsType[mssql.StreamError](err)
	failure, _ := errors.AsType[mssql.Error](err)
	// A killed session, a shutdown, Azure's failovers, and the victim of a deadlock.
	return fatal || garbled || slices.Contains([]int32{596, 6005, 40197, 40501, 40613, 1205}, failure.Number)
}

// sqlServerLink needs no stop: the driver sends the protocol's attention signal.
type sqlServerLink struct {
	plainLink
	engine   *sqlServer
	writable bool
}

func (e *sqlServer) attach(ctx context.Context, conn *sql.Conn, writable bool) (link, error) {
	d := sqlServerDialect{zone: e.zone}
	err := conn.QueryRowContext(ctx, "SELECT compatibility_level FROM sys.databases WHERE name = db_name()").Scan(&d.level)
	l := &sqlServerLink{plainLink{conn: conn, words: d, zone: e.zone, convert: e.value}, e, writable}
	if err != nil || writable {
		return l, err
	}
	// There is no read-only mode. What gets past the Syntax is at least never committed.
	l.closing = "IF @@TRANCOUNT > 0 ROLLBACK"
	_, err = conn.ExecContext(ctx, "BEGIN TRANSACTION")
	return l, err
}

func (e *sqlServer) value(cell any, c warehouse.Column) warehouse.Value {
	var id mssql.UniqueIdentifier
	if cell != nil && firstWord(c.Type) == "uniqueidentifier" && id.Scan(cell) == nil {
		return warehouse.NewValue(warehouse.UUID, strings.ToLower(id.String()))
	}
	switch v := cell.(type) {
	case float64:
		if firstWord(c.Type) == "real" {
			return warehouse.FloatValue(v, 32)
		}
	case time.Time:
		if firstWord(c.Type) == "time" {
			return warehouse.NewValue(warehouse.Other, v.Format("15:04:05.9999999"))
		}
	}
	return warehouse.ValueOf(cell, c.Class, e.zone)
}

func (l *sqlServerLink) share(context.Context) attacher {
	return func(ctx context.Context, conn *sql.Conn) (link, error) { return l.engine.attach(ctx, conn, false) }
}

func (*sqlServerLink) transaction() (string, bool) {
	return "SET XACT_ABORT ON; BEGIN TRANSACTION", true
}

func (l *sqlServerLink) end(ctx context.Context) error {
	open := 0
	if l.writable && l.conn.QueryRowContext(ctx, "SELECT @@TRANCOUNT").Scan(&open) == nil && open > 0 {
		return errOpenTransaction
	}
	return l.plainLink.end(ctx)
}
