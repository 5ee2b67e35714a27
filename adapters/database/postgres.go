package database

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

type postgres struct {
	config *pgx.ConnConfig
	zone   string // the statement that sets the session's zone, after SET
}

func newPostgres(s settings) (engine, error) {
	u, err := s.url()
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
	config.BuildContextWatcherHandler = newPostgresCanceller
	zone := "TIME ZONE " + warehouse.Enclose("'", zoneName(s.zone), "'")
	if _, err := time.LoadLocation(zoneName(s.zone)); err != nil || zoneName(s.zone) == "" {
		zone = "TIME ZONE INTERVAL '" + time.Now().In(s.zone).Format("-07:00") + "' HOUR TO MINUTE"
	}
	return &postgres{config, zone}, nil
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

func (*postgres) dialect() warehouse.Dialect { return postgresDialect{} }

func (p *postgres) connector(bool) driver.Connector { return postgresConnector(p.config) }

func (p *postgres) lookoutConnector() driver.Connector {
	config := p.config.Copy()
	config.RuntimeParams["application_name"] += " lookout"
	return postgresConnector(config)
}

func postgresConnector(config *pgx.ConnConfig) driver.Connector {
	// A session's first statement finds a dead connection as well as a ping would.
	never := func(context.Context, stdlib.ShouldPingParams) bool { return false }
	return stdlib.GetConnector(*config, stdlib.OptionShouldPing(never))
}

func (*postgres) dropped(err error) bool {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		// Class 40 is a deadlock, or a standby's conflict with recovery.
		return failure.SeverityUnlocalized == "FATAL" || strings.HasPrefix(failure.Code, "40")
	}
	return errors.Is(err, pgconn.ErrConnClosed)
}

func (p *postgres) attach(ctx context.Context, conn *sql.Conn, writable bool) (link, error) {
	l := p.link(conn)
	if l.writable = writable; writable {
		return l, l.run(ctx, "SET "+p.zone+"; SELECT "+l.endWithClient(false))
	}
	return l, l.start(ctx, l.begin(""))
}

func (p *postgres) link(conn *sql.Conn) *postgresLink {
	l := &postgresLink{engine: p}
	// The link has the connection to itself until end, so it may keep what Raw lends.
	_ = conn.Raw(func(c any) error {
		l.conn = c.(*stdlib.Conn).Conn().PgConn()
		return nil
	})
	return l
}
