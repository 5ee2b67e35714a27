package mysql

import (
	"errors"
	"slices"
	"strconv"

	"github.com/go-sql-driver/mysql"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// causes maps the server's error codes to their causes. Codes from 5000 up belong to StarRocks.
// 1064 (syntax error) is left out, because StarRocks uses it for errors of every kind.
var causes = map[uint16]locale.Code{
	1146: warehouse.NoTable,
	5502: warehouse.NoTable,
	1054: warehouse.NoColumn,
	5509: warehouse.NoColumn,
	1049: warehouse.NoDatabase,
	5501: warehouse.NoDatabase,
	1045: warehouse.BadLogin,
	1698: warehouse.BadLogin,
	1044: warehouse.Denied,
	1142: warehouse.Denied,
	1143: warehouse.Denied,
	5203: warehouse.Denied,
	5204: warehouse.Denied,
	1969: warehouse.TimedOut,
	3024: warehouse.TimedOut,
	5024: warehouse.TimedOut,
	1205: warehouse.Locked,
	1040: warehouse.TooManyConnections,
	1203: warehouse.TooManyConnections,
	1226: warehouse.TooManyConnections,
}

// blockedAccount lists the codes for an account that is locked or whose password has expired.
var blockedAccount = []uint16{1820, 1862, 3118, 3955, 4150, 4151}

func (*engine) Diagnose(err error) base.Diagnosis {
	failure, ok := errors.AsType[*mysql.MySQLError](err)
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
	// The last, a deadlock, ends a script's transaction.
	return errors.Is(err, mysql.ErrInvalidConn) || isServerError(err, 1053, 1152, 1927, 2006, 2013, 4031, codeDeadlock)
}

func isServerError(err error, numbers ...uint16) bool {
	failure, ok := errors.AsType[*mysql.MySQLError](err)
	return ok && (len(numbers) == 0 || slices.Contains(numbers, failure.Number))
}
