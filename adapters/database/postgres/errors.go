package postgres

import (
	"errors"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// causes maps the server's error codes to their causes.
var causes = map[string]locale.Code{
	"42P01": warehouse.NoTable,
	"42703": warehouse.NoColumn,
	"3D000": warehouse.NoDatabase,
	"3F000": warehouse.NoDatabase,
	"28P01": warehouse.BadLogin,
	"42501": warehouse.Denied,
	"28000": warehouse.Denied,
	"42601": warehouse.BadSQL,
	"57014": warehouse.TimedOut,
	"55P03": warehouse.Locked,
	"53300": warehouse.TooManyConnections,
}

// blockedAccount lists the codes for an account that is refused by LDAP, PAM or pg_hba.conf.
var blockedAccount = []string{"28000"}

func (*engine) Diagnose(err error) base.Diagnosis {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return base.Diagnosis{}
	}
	return base.Diagnosis{
		Code:           failure.Code,
		Cause:          causes[failure.Code],
		AccountBlocked: slices.Contains(blockedAccount, failure.Code),
	}
}

func (*engine) Dropped(err error) bool {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		// Class 40 is a deadlock, or a standby's conflict with recovery.
		return failure.SeverityUnlocalized == "FATAL" || strings.HasPrefix(failure.Code, "40")
	}
	return errors.Is(err, pgconn.ErrConnClosed)
}
