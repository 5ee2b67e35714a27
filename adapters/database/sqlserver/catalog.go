package sqlserver

import (
	"context"
	"errors"
	"fmt"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// Stats returns the row counts of the partitions as estimates, because they include uncommitted
// rows. The time of the last write needs VIEW SERVER STATE, and a restart clears it.
func (d dialect) Stats(ctx context.Context, q warehouse.Querier, schema warehouse.Name) (warehouse.Name, []warehouse.TableStats, error) {
	list := func(written string) (warehouse.Name, []warehouse.TableStats, error) {
		return base.ListStats(ctx, q, schema, `SELECT s.name, t.name, t.object_id, `+written+`,
			(SELECT sum(p.rows) FROM sys.partitions p WHERE p.object_id = t.object_id AND p.index_id IN (0, 1))
			FROM sys.tables t JOIN sys.schemas s ON s.schema_id = t.schema_id WHERE t.is_ms_shipped = 0 AND s.name = `+base.SchemaLiteral(d, schema),
			func(s *warehouse.TableStats, row []warehouse.Value) {
				s.Identity = row[0].Raw()
				s.Written = row[1].Raw()
				s.Rows = row[2].Int()
			})
	}
	name, tables, err := list("(SELECT max(u.last_user_update) FROM sys.dm_db_index_usage_stats u WHERE u.database_id = db_id() AND u.object_id = t.object_id)")
	if err != nil && !errors.Is(err, warehouse.ErrDropped) {
		return list("NULL")
	}
	return name, tables, err
}

func (dialect) ViewDependenciesQuery(warehouse.Name) (string, bool) {
	return `SELECT schema_name(v.schema_id), v.name, m.definition
		FROM sys.views v JOIN sys.sql_modules m ON m.object_id = v.object_id WHERE v.is_ms_shipped = 0 ORDER BY 1, 2`, true
}

func (d dialect) Views(schema warehouse.Name) (name, definition, from string) {
	from = fmt.Sprintf(`FROM %[1]s.views v JOIN %[1]s.schemas s ON s.schema_id = v.schema_id
		JOIN %[1]s.sql_modules m ON m.object_id = v.object_id WHERE s.name = %s`,
		base.InCatalog(d, schema, "sys"), base.SchemaOr(d, schema, "schema_name()"))
	return "v.name", "m.definition", from
}
