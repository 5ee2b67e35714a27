// Package sqlserver is the engine for Microsoft SQL Server.
package sqlserver

import (
	"cmp"
	"context"
	"net/url"
	"regexp"
	"strings"
	"time"

	mssql "github.com/microsoft/go-mssqldb"
	"github.com/microsoft/go-mssqldb/msdsn"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// JDBCAddress matches a JDBC URL after its scheme. Its groups are the host, instance, port and
// properties.
var JDBCAddress = regexp.MustCompile(`^(//[\w.-]+)(?:\\([\w$]+))?(:\d+)?(?:;(.*))?$`)

// New takes sqlserver://user@host:1433/database?instance=name with the
// parameters of the Go driver, and JDBC's sqlserver://host\name;databaseName=database.
func New(s base.Settings) (*base.Engine, error) {
	dsn, err := driverDSN(s)
	if err != nil {
		return nil, err
	}
	config, err := msdsn.Parse(dsn)
	config.DisableRetry = true // Source.Read retries by itself, and a script must not be sent twice
	return &base.Engine{
		Dialect:   dialect{Standard: standard, zone: s.Zone},
		Connector: mssql.NewConnectorConfig(config),
		Attach:    attach,
		Diagnose:  diagnose,
	}, err
}

func driverDSN(s base.Settings) (string, error) {
	if m := JDBCAddress.FindStringSubmatch(s.Rest); m != nil {
		s.Rest = m[1] + m[3] + "?instance=" + m[2] + "&" + strings.NewReplacer("&", "%26", ";", "&").Replace(m[4])
	}
	u, err := s.URL()
	if err != nil {
		return "", err
	}
	if _, err := base.HostPort(u, "1433"); err != nil {
		return "", err
	}
	parameters := u.Query()
	// The driver reads the path as an instance. Here it is the database, unless a parameter names
	// the database.
	database, path := base.TakeParameter(parameters, "database", "databaseName"), strings.Trim(u.Path, "/")
	if database == "" {
		database, path = path, ""
	}
	parameters.Set("database", database)
	parameters.Set("app name", cmp.Or(base.TakeParameter(parameters, "app name", "applicationName"), "sluice"))
	instance := cmp.Or(base.TakeParameter(parameters, "instance"), base.TakeParameter(parameters, "instanceName"), path)
	dsn := url.URL{Scheme: "sqlserver", User: u.User, Host: u.Host, Path: instance, RawQuery: parameters.Encode()}
	return dsn.String(), nil
}

// attach sets no Stop, because the driver itself sends the protocol's attention signal.
func attach(ctx context.Context, l *base.SQLLink) (base.Link, error) {
	d := l.Dialect.(dialect)
	err := l.Conn.QueryRowContext(ctx, "SELECT compatibility_level FROM sys.databases WHERE name = db_name()").Scan(&d.level)
	l.Dialect = d
	l.Convert = d.value
	l.NoSnapshot = true
	l.BeginStatement = "SET XACT_ABORT ON; BEGIN TRANSACTION"
	l.TransactionalDDL = true
	l.InTransaction = func(ctx context.Context) bool {
		var open int
		return l.Conn.QueryRowContext(ctx, "SELECT @@TRANCOUNT").Scan(&open) == nil && open > 0
	}
	if err != nil || l.Writable {
		return l, err
	}
	// SQL Server has no read-only mode. If a write gets past Syntax.Writes, it is never committed.
	l.EndStatement = "IF @@TRANCOUNT > 0 ROLLBACK"
	return l, l.Run(ctx, "BEGIN TRANSACTION")
}

// value converts a cell that the driver returned.
func (d dialect) value(cell any, c warehouse.Column) warehouse.Value {
	var id mssql.UniqueIdentifier
	if cell != nil && c.Class == warehouse.UUID && id.Scan(cell) == nil {
		return warehouse.NewValue(warehouse.UUID, strings.ToLower(id.String()))
	}
	if number, ok := cell.(float64); ok && c.TypeWord() == "real" {
		return warehouse.FloatValue(number, 32)
	}
	if t, ok := cell.(time.Time); ok && c.TypeWord() == "time" {
		return warehouse.NewValue(warehouse.Other, t.Format("15:04:05.9999999"))
	}
	return warehouse.ValueOf(cell, c.Class, d.zone)
}
