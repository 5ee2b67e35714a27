package sqlserver

import (
	"errors"

	mssql "github.com/microsoft/go-mssqldb"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

var errorCodes = base.ErrorCodes[int32]{
	Causes: base.Causes[int32]{
		warehouse.NoTable:  {208},
		warehouse.NoColumn: {207},
		warehouse.BadLogin: {18456},
		warehouse.Denied:   {229, 230},
		warehouse.BadSQL:   {102, 156},
		warehouse.Locked:   {1222},
	},
	// The account is locked, or its password has expired.
	AccountBlocked: []int32{18486, 18487, 18488},
	// The session was killed, the server is shutting down, Azure is failing over (three codes),
	// or the session lost a deadlock.
	Dropped: []int32{596, 6005, 40197, 40501, 40613, 1205},
}

func diagnose(err error) (d base.Diagnosis) {
	if failure, ok := errors.AsType[mssql.Error](err); ok {
		d = errorCodes.Diagnose(failure.Number)
	}
	_, fatal := errors.AsType[mssql.ServerError](err)
	_, garbled := errors.AsType[mssql.StreamError](err)
	d.Dropped = d.Dropped || fatal || garbled
	return d
}
