package oracle

import (
	"errors"
	"slices"
	"strconv"

	"github.com/sijms/go-ora/v2/network"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// causes maps the server's error codes to their causes.
var causes = map[int]locale.Code{
	942:   warehouse.NoTable,
	904:   warehouse.NoColumn,
	12514: warehouse.NoDatabase,
	12505: warehouse.NoDatabase,
	1017:  warehouse.BadLogin,
	1031:  warehouse.Denied,
	1045:  warehouse.Denied,
}

// blockedAccount lists the codes for an account that is locked or whose password has expired.
var blockedAccount = []int{28000, 28001}

func (*engine) Diagnose(err error) base.Diagnosis {
	failure, ok := errors.AsType[*network.OracleError](err)
	if !ok {
		return base.Diagnosis{}
	}
	return base.Diagnosis{
		Code:           strconv.Itoa(failure.ErrCode),
		Cause:          causes[failure.ErrCode],
		AccountBlocked: slices.Contains(blockedAccount, failure.ErrCode),
	}
}

func (*engine) Dropped(err error) bool {
	failure, ok := errors.AsType[*network.OracleError](err)
	// 1466 and 8103: the table was altered or truncated since the snapshot.
	return ok && (failure.Bad() || failure.ErrCode == 1466 || failure.ErrCode == 8103) || errors.Is(err, network.ErrConnReset)
}
