package sqlite

import (
	"errors"
	"strconv"
	"strings"

	"modernc.org/sqlite"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

func (*engine) Dropped(error) bool { return false }

// causes maps parts of SQLite's messages to their causes. Its error codes are of no use for
// this, because every mistake in SQL has the same one.
var causes = map[string]locale.Code{
	"no such table":      warehouse.NoTable,
	"no such column":     warehouse.NoColumn,
	"syntax error":       warehouse.BadSQL,
	"database is locked": warehouse.Locked,
}

func (*engine) Diagnose(err error) base.Diagnosis {
	var diagnosis base.Diagnosis
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		diagnosis.Code = strconv.Itoa(failure.Code())
	}
	for message, cause := range causes {
		if strings.Contains(err.Error(), message) {
			diagnosis.Cause = cause
		}
	}
	return diagnosis
}
