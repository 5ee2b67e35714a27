// Package postgres is the engine for PostgreSQL, and for servers that use its protocol.
package postgres

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// New takes postgres://user@host:5432/database with the parameters of libpq or of JDBC.
func New(s base.Settings) (*base.Engine, error) {
	config, err := driverConfig(s)
	if err != nil {
		return nil, err
	}
	monitorConfig := config.Copy()
	monitorConfig.RuntimeParams["application_name"] += " lock monitor"
	name := base.ZoneName(s.Zone)
	e := engine{zone: "TIME ZONE " + warehouse.StringLiteral(name)}
	if _, err := time.LoadLocation(name); err != nil || name == "" {
		e.zone = time.Now().In(s.Zone).Format("TIME ZONE INTERVAL '-07:00' HOUR TO MINUTE")
	}
	return &base.Engine{
		Dialect:          dialect{Standard: standard},
		Connector:        newConnector(config),
		MonitorConnector: newConnector(monitorConfig),
		Attach:           e.attach,
		Diagnose:         diagnose,
		// Only a transaction is certain not to commit. The server stops another statement whose
		// client is gone only from version 14, and only if it notices in time.
		StopsWithClient: func(statements []string) bool { return base.FitsTransaction(standard.Lexer, statements, true) },
	}, nil
}

func driverConfig(s base.Settings) (*pgx.ConnConfig, error) {
	u, err := s.URL()
	if err != nil {
		return nil, err
	}
	u.RawQuery = strings.ReplaceAll(libpqParameters(u.Query()).Encode(), "+", "%20")
	config, err := pgx.ParseConfig(u.String())
	if err != nil {
		// The text before the cause is the URL.
		_, cause, _ := strings.Cut(err.Error(), "`: ")
		return nil, errors.New(cause)
	}
	config.RuntimeParams["client_encoding"] = "UTF8"
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "sluice")
	// By default a cancelled query only loses its connection, and runs on.
	config.BuildContextWatcherHandler = newCanceller
	return config, nil
}

// libpqParameters renames JDBC's parameters, and drops those that only tune its driver.
func libpqParameters(given url.Values) url.Values {
	renamed := map[string]string{"currentSchema": "search_path", "ApplicationName": "application_name", "connectTimeout": "connect_timeout"}
	parameters := url.Values{}
	for key, values := range given {
		switch {
		case renamed[key] != "":
			parameters[renamed[key]] = values
		case key == "ssl":
			if values[0] != "false" && !given.Has("sslmode") {
				parameters.Set("sslmode", "verify-full")
			}
		case key == strings.ToLower(key) && key != "stringtype":
			parameters[key] = values
		}
	}
	return parameters
}

func newConnector(config *pgx.ConnConfig) driver.Connector {
	// A session's first statement finds a dead connection as well as a ping would.
	never := func(context.Context, stdlib.ShouldPingParams) bool { return false }
	return stdlib.GetConnector(*config, stdlib.OptionShouldPing(never))
}

type engine struct {
	zone string // what follows SET in the statement that sets a session's time zone
}

func (e engine) attach(ctx context.Context, sqlLink *base.SQLLink) (base.Link, error) {
	l := e.newLink(sqlLink)
	if !l.Writable {
		return l, l.start(ctx, beginReadOnly)
	}
	l.BeginStatement = "BEGIN"
	l.TransactionalDDL = true
	return l, l.run(ctx, "SET "+e.zone+"; SELECT "+l.endWithClient())
}

func (e engine) newLink(sqlLink *base.SQLLink) *link {
	conn := sqlLink.DriverConn().(*stdlib.Conn).Conn().PgConn()
	l := &link{SQLLink: sqlLink, engine: e, conn: conn}
	// An unknown version stays 0, so that no recent feature is used.
	_, _ = fmt.Sscanf(conn.ParameterStatus("server_version"), "%d", &l.version)
	d := dialect{Standard: standard, version: l.version}
	if encoding := conn.ParameterStatus("server_encoding"); encoding != "UTF8" && encoding != "UNICODE" && encoding != "LATIN1" {
		d.encoding = encoding
	}
	l.Dialect = d
	return l
}
