package database

import (
	"context"
	"database/sql/driver"
	"errors"
	"net/http"
	"slices"

	"github.com/trinodb/trino-go-client/trino"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/login"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// barredAccount lists the codes by which a server turns an account away other than for its
// password: the account is locked, has expired, or was refused by LDAP, PAM or pg_hba.conf.
func barredAccount(e engine) []string {
	switch e.(type) {
	case *postgres:
		return []string{"28000"}
	case *mysqlEngine:
		return []string{"1820", "1862", "3118", "3955", "4150", "4151"}
	case *sqlServer:
		return []string{"18486", "18487", "18488"}
	case *oracle:
		return []string{"28000", "28001"}
	}
	return nil
}

// asRefusal marks the error of a login that the server refused, and returns any other as it is.
func (s *source) asRefusal(err error) error {
	caused, ok := errors.AsType[*jobs.Caused](s.caused(err))
	if ok && (caused.Cause == warehouse.BadLogin || slices.Contains(barredAccount(s.engine), caused.Code)) {
		return &login.Refusal{Err: err}
	}
	return err
}

// lateRefusal returns the error to report if a statement's error is a refused login, or
// else nil. Trino sees the password only with a statement.
func (s *source) lateRefusal(err error) error {
	failure, ok := errors.AsType[*trino.ErrQueryFailed](err)
	if !ok || failure.StatusCode != http.StatusUnauthorized {
		return nil
	}
	refusal := &login.Refusal{Err: &jobs.Caused{Cause: warehouse.BadLogin, Err: err}}
	return &jobs.Unreachable{Source: s.name, Err: s.logins.Note(refusal)}
}

// guardedConnector logs in through its source's guard.
type guardedConnector struct {
	driver.Connector
	source *source
}

func (c guardedConnector) Connect(ctx context.Context) (conn driver.Conn, err error) {
	err = c.source.logins.Try(ctx, func() error {
		conn, err = c.Connector.Connect(ctx)
		return c.source.asRefusal(err)
	})
	return conn, err
}
