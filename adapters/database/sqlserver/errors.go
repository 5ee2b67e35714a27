package sqlserver

import (
	"errors"
	"slices"
	"strconv"

	mssql "github.com/microsoft/go-mssqldb"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// causes maps the server's error codes to their causes.
var causes = map[int32]locale.Code{
	208:   warehouse.NoTable,
	207:   warehouse.NoColumn,
	18456: warehouse.BadLogin,
	229:   warehouse.Denied,
	230:   warehouse.Denied,
	102:   warehouse.BadSQL,
	156:   warehouse.BadSQL,
	1222:  warehouse.Locked,
}

// blockedAccount lists the codes for an account that is locked or whose password has expired.
var blockedAccount = []int32{18486, 18487, 18488}

func (*engine) Diagnose(err error) base.Diagnosis {
	failure, ok := errors.AsType[mssql.Error](err)
	if !ok {
		return base.Diagnosis{}
	}
	return base.Diagnosis{
		Code:           strconv.Itoa(int(failure.Number)),
		Cause:          causes[failure.Number],
		AccountBlocked: slices.Contains(blockedAccount, failure.Number),
	}
}

func (*engine) Dropped(err error) bool {
	_, fatal := errors.AsType[mssql.ServerError](err)
	_, garbled := errors.AsType[mssql.StreamError](err)
	failure, _ := errors.AsType[mssql.Error](err)
	// A killed session, a shutdown, Azure's failovers, and the victim of a deadlock.
	return fatal || garbled || slices.Contains([]int32{596, 6005, 40197, 40501, 40613, 1205}, failure.Number)
}
