package mysql

import (
	"errors"
	"slices"

	"github.com/go-sql-driver/mysql"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// errorCodes leaves out 1064 (syntax error), because StarRocks uses it for errors of every kind.
// The codes from 5000 up belong to StarRocks.
var errorCodes = base.ErrorCodes[uint16]{
	Causes: base.Causes[uint16]{
		warehouse.NoTable:            {1146, 5502},
		warehouse.NoColumn:           {1054, 5509},
		warehouse.NoDatabase:         {1049, 5501},
		warehouse.BadLogin:           {1045, 1698},
		warehouse.Denied:             {1044, 1142, 1143, 5203, 5204},
		warehouse.TimedOut:           {1969, 3024, 5024},
		warehouse.Locked:             {codeLockTimeout},
		warehouse.TooManyConnections: {1040, 1203, 1226},
	},
	// The account is locked, or its password has expired.
	AccountBlocked: []uint16{1820, 1862, 3118, 3955, 4150, 4151},
	// A deadlock keeps the connection, but it ends a script's transaction.
	Dropped: []uint16{1053, 1152, 1927, 2006, 2013, 4031, codeDeadlock},
}

func diagnose(err error) base.Diagnosis {
	if failure, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return errorCodes.Diagnose(failure.Number)
	}
	return base.Diagnosis{Dropped: errors.Is(err, mysql.ErrInvalidConn)}
}

// isServerError reports whether the server sent an error with one of these numbers. If none are
// given, any number will do.
func isServerError(err error, numbers ...uint16) bool {
	failure, ok := errors.AsType[*mysql.MySQLError](err)
	return ok && (len(numbers) == 0 || slices.Contains(numbers, failure.Number))
}
