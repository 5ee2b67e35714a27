package base

import (
	"context"
	"database/sql/driver"

	"github.com/sluicebot/sluice/jobs/login"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// asRefusal wraps the error in a *login.Refusal if the server refused the login. It returns any
// other error unchanged.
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

// guardedConnector connects through the source's login.Guard, so that it cannot lock the account.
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
