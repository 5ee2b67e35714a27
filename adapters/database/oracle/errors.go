package oracle

import (
	"errors"

	"github.com/sijms/go-ora/v2/network"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

var errorCodes = base.ErrorCodes[int]{
	Causes: base.Causes[int]{
		warehouse.NoTable:    {942},
		warehouse.NoColumn:   {904},
		warehouse.NoDatabase: {12505, 12514},
		warehouse.BadLogin:   {1017},
		warehouse.Denied:     {1031, 1045},
	},
	// The account is locked, or its password has expired.
	AccountBlocked: []int{28000, 28001},
	// A table was altered or truncated after the snapshot was taken.
	Dropped: []int{1466, 8103},
}

func diagnose(err error) (d base.Diagnosis) {
	failure, ok := errors.AsType[*network.OracleError](err)
	if ok {
		d = errorCodes.Diagnose(failure.ErrCode)
	}
	d.Dropped = d.Dropped || ok && failure.Bad() || errors.Is(err, network.ErrConnReset)
	return d
}
