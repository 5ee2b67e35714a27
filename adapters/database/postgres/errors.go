package postgres

import (
	"errors"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

var errorCodes = base.ErrorCodes[string]{
	Causes: base.Causes[string]{
		warehouse.NoTable:            {"42P01"},
		warehouse.NoColumn:           {"42703"},
		warehouse.NoDatabase:         {"3D000", "3F000"},
		warehouse.BadLogin:           {"28P01"},
		warehouse.Denied:             {"42501", "28000"},
		warehouse.BadSQL:             {"42601"},
		warehouse.TimedOut:           {"57014"},
		warehouse.Locked:             {"55P03"},
		warehouse.TooManyConnections: {"53300"},
	},
	// LDAP, PAM or pg_hba.conf refused the account.
	AccountBlocked: []string{"28000"},
}

func diagnose(err error) base.Diagnosis {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return base.Diagnosis{Dropped: errors.Is(err, pgconn.ErrConnClosed)}
	}
	d := errorCodes.Diagnose(failure.Code)
	// Class 40 is a deadlock, or a standby's conflict with recovery.
	d.Dropped = failure.SeverityUnlocalized == "FATAL" || strings.HasPrefix(failure.Code, "40")
	return d
}

func lockRefused(err error) bool { return diagnose(err).Cause == warehouse.Locked }

// errorClass returns the first two characters of the code of a server's error. It returns ""
// if the error has ended the connection or the transaction.
func errorClass(err error) string {
	d := diagnose(err)
	if d.Dropped || len(d.Code) < 2 {
		return ""
	}
	return d.Code[:2]
}

// cannotBeLocked reports whether LOCK failed because of what the name refers to: a materialized
// view, a foreign table, or a mistake that the query will report. It is false if the server
// merely could not grant the lock.
func cannotBeLocked(err error) bool {
	return !slices.Contains([]string{"", "53", "55", "57"}, errorClass(err))
}

// lacksFeature reports whether the server only uses PostgreSQL's protocol, or hides its catalog.
func lacksFeature(err error) bool { return errorClass(err) == "42" || errorClass(err) == "0A" }
