// Package sqlserver is the engine for Microsoft SQL Server.
package sqlserver

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"net/url"
	"regexp"
	"strings"
	"time"

	mssql "github.com/microsoft/go-mssqldb"
	"github.com/microsoft/go-mssqldb/msdsn"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

type engine struct {
	config msdsn.Config
	zone   *time.Location
}

// JDBCAddress finds host, instance, port and properties.
var JDBCAddress = regexp.MustCompile(`^(//[\w.-]+)(?:\\([\w$]+))?(:\d+)?(?:;(.*))?$`)

// New takes sqlserver://user@host:1433/database?instance=name with the
// parameters of the Go driver, and JDBC's sqlserver://host\name;databaseName=database.
func New(s base.Settings) (base.Engine, error) {
	if m := JDBCAddress.FindStringSubmatch(s.Rest); m != nil {
		s.Rest = m[1] + m[3] + "?instance=" + m[2] + "&" + strings.NewReplacer("&", "%26", ";", "&").Replace(m[4])
	}
	u, err := s.URL()
	if err != nil {
		return nil, err
	}
	if _, err := base.HostPort(u, "1433"); err != nil {
		return nil, err
	}
	parameters := u.Query()
	// To the driver the path is an instance, unless a parameter names the database.
	database, path := base.TakeParameter(parameters, "database", "databaseName"), strings.Trim(u.Path, "/")
	if database == "" {
		database, path = path, ""
	}
	parameters.Set("database", database)
	parameters.Set("app name", cmp.Or(base.TakeParameter(parameters, "app name", "applicationName"), "sluice"))
	dsn := url.URL{Scheme: "sqlserver", User: u.User, Host: u.Host, Path: cmp.Or(base.TakeParameter(parameters, "instance"), base.TakeParameter(parameters, "instanceName"), path)}
	dsn.RawQuery = parameters.Encode()
	config, err := msdsn.Parse(dsn.String())
	config.DisableRetry = true // Read does that, and a script must not be sent twice
	return &engine{config, s.Zone}, err
}

func (e *engine) Dialect() warehouse.Dialect { return dialect{zone: e.zone} }

func (e *engine) Connector(bool) driver.Connector {
	return mssql.NewConnectorConfig(e.config)
}

// link needs no stop: the driver sends the protocol's attention signal.
type link struct {
	base.SQLLink
	engine   *engine
	writable bool
}

func (e *engine) Attach(ctx context.Context, conn *sql.Conn, writable bool) (base.Link, error) {
	d := dialect{zone: e.zone}
	err := conn.QueryRowContext(ctx, "SELECT compatibility_level FROM sys.databases WHERE name = db_name()").Scan(&d.level)
	l := &link{base.SQLLink{Conn: conn, ServerDialect: d, Zone: e.zone, Convert: e.value}, e, writable}
	if err != nil || writable {
		return l, err
	}
	// There is no read-only mode. What gets past the Syntax is at least never committed.
	l.EndStatement = "IF @@TRANCOUNT > 0 ROLLBACK"
	_, err = conn.ExecContext(ctx, "BEGIN TRANSACTION")
	return l, err
}

func (e *engine) value(cell any, c warehouse.Column) warehouse.Value {
	var id mssql.UniqueIdentifier
	if cell != nil && base.FirstWord(c.Type) == "uniqueidentifier" && id.Scan(cell) == nil {
		return warehouse.NewValue(warehouse.UUID, strings.ToLower(id.String()))
	}
	switch v := cell.(type) {
	case float64:
		if base.FirstWord(c.Type) == "real" {
			return warehouse.FloatValue(v, 32)
		}
	case time.Time:
		if base.FirstWord(c.Type) == "time" {
			return warehouse.NewValue(warehouse.Other, v.Format("15:04:05.9999999"))
		}
	}
	return warehouse.ValueOf(cell, c.Class, e.zone)
}

func (l *link) Share(context.Context) base.AttachFunc {
	return func(ctx context.Context, conn *sql.Conn) (base.Link, error) { return l.engine.Attach(ctx, conn, false) }
}

func (*link) Transaction() (string, bool) {
	return "SET XACT_ABORT ON; BEGIN TRANSACTION", true
}

func (l *link) End(ctx context.Context) error {
	open := 0
	if l.writable && l.Conn.QueryRowContext(ctx, "SELECT @@TRANCOUNT").Scan(&open) == nil && open > 0 {
		return base.ErrOpenTransaction
	}
	return l.SQLLink.End(ctx)
}
