// Package postgres is the engine for PostgreSQL, and for servers that use its protocol.
package postgres

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

type engine struct {
	config *pgx.ConnConfig
	zone   string // the statement that sets the session's zone, after SET
}

func New(s base.Settings) (base.Engine, error) {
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
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "sluice"
	}
	// By default a cancelled query only loses its connection, and runs on.
	config.BuildContextWatcherHandler = newCanceller
	zone := "TIME ZONE " + warehouse.Enclose("'", base.ZoneName(s.Zone), "'")
	if _, err := time.LoadLocation(base.ZoneName(s.Zone)); err != nil || base.ZoneName(s.Zone) == "" {
		zone = "TIME ZONE INTERVAL '" + time.Now().In(s.Zone).Format("-07:00") + "' HOUR TO MINUTE"
	}
	return &engine{config, zone}, nil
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

func (*engine) Dialect() warehouse.Dialect { return dialect{} }

func (p *engine) Connector(bool) driver.Connector { return newConnector(p.config) }

func (p *engine) MonitorConnector() driver.Connector {
	config := p.config.Copy()
	config.RuntimeParams["application_name"] += " lookout"
	return newConnector(config)
}

func newConnector(config *pgx.ConnConfig) driver.Connector {
	// A session's first statement finds a dead connection as well as a ping would.
	never := func(context.Context, stdlib.ShouldPingParams) bool { return false }
	return stdlib.GetConnector(*config, stdlib.OptionShouldPing(never))
}

func (p *engine) Attach(ctx context.Context, conn *sql.Conn, writable bool) (base.Link, error) {
	l := p.link(conn)
	if l.writable = writable; writable {
		return l, l.run(ctx, "SET "+p.zone+"; SELECT "+l.endWithClient(false))
	}
	return l, l.start(ctx, l.begin(""))
}

func (p *engine) link(conn *sql.Conn) *link {
	l := &link{engine: p}
	// The link has the connection to itself until end, so it may keep what Raw lends.
	_ = conn.Raw(func(c any) error {
		l.conn = c.(*stdlib.Conn).Conn().PgConn()
		return nil
	})
	return l
}

// StopsWithClient is true only for a script that runs as a transaction. The server stops another
// statement whose client is gone only from version 14, and only if it notices in time.
func (*engine) StopsWithClient(statements []string) bool {
	return base.FitsTransaction(dialect{}.Syntax(), statements, true)
}
