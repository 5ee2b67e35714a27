package oracle

import (
	"context"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

func (dialect) EpochQuery() string {
	return "SELECT round((CAST(SYS_EXTRACT_UTC(SYSTIMESTAMP) AS DATE) - DATE '1970-01-01') * 86400) FROM dual"
}

func (dialect) MayWrite(ctx context.Context, q warehouse.Querier) (bool, error) {
	return base.IsPositive(ctx, q, `SELECT (SELECT count(*) FROM user_tables)
		+ (SELECT count(*) FROM user_tab_privs_recd WHERE privilege IN ('INSERT', 'UPDATE', 'DELETE'))
		+ (SELECT count(*) FROM session_privs WHERE privilege IN ('INSERT ANY TABLE', 'UPDATE ANY TABLE', 'DELETE ANY TABLE')) FROM dual`)
}
