package base

import (
	"context"
	"database/sql/driver"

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
