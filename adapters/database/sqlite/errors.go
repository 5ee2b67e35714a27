package sqlite

import (
	"errors"
	"strconv"
	"strings"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// diagnose has to read the message, because every mistake in SQL has the same error code.
// SQLite never translates its messages.
func diagnose(err error) (d base.Diagnosis) {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		d.Code = strconv.Itoa(failure.Code())
	}
	switch message := err.Error(); {
	case isBusy(err):
		d.Cause = warehouse.Locked
	case strings.Contains(message, "no such table"):
		d.Cause = warehouse.NoTable
	case strings.Contains(message, "no such column"):
		d.Cause = warehouse.NoColumn
	case strings.Contains(message, "syntax error"):
		d.Cause = warehouse.BadSQL
	}
	return d
}

// isBusy reports whether a statement failed because another connection has locked the file.
func isBusy(err error) bool {
	failure, ok := errors.AsType[*sqlite.Error](err)
	return ok && failure.Code()&0xff == sqlite3.SQLITE_BUSY
}
