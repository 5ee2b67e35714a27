package base

import (
	"context"
	"database/sql/driver"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/login"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// asRefusal marks the error of a login that the server refused, and returns any other as it is.
func (s *Source) asRefusal(err error) error {
	if err == nil {
		return nil
	}
	diagnosis := s.engine.Diagnose(err)
	if diagnosis.Cause == warehouse.BadLogin || diagnosis.AccountBlocked {
		return &login.Refusal{Err: err}
	}
	return err
}

// lateRefusal returns the error to report if a statement's error is a refused login, or
// else nil. Trino sees the password only with a statement.
func (s *Source) lateRefusal(err error) error {
	authenticator, ok := s.engine.(StatementAuthenticator)
	if !ok || !authenticator.LoginRefused(err) {
		return nil
	}
	refusal := &login.Refusal{Err: &jobs.Caused{Cause: warehouse.BadLogin, Err: err}}
	return &jobs.Unreachable{Source: s.name, Err: s.logins.Note(refusal)}
}

// guardedConnector logs in through its source's guard.
type guardedConnector struct {
	driver.Connector
	source *Source
}

func (c guardedConnector) Connect(ctx context.Context) (conn driver.Conn, err error) {
	err = c.source.logins.Try(ctx, func() error {
		conn, err = c.Connector.Connect(ctx)
		return c.source.asRefusal(err)
	})
	return conn, err
}
