package clickhouse

import (
	"context"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// Stats uses block numbers, which only writes increase. A merge changes a part's time and row count
// without any new data. Only table engines that store rows are listed, because reading a queue such
// as Kafka would consume its messages.
func (d dialect) Stats(ctx context.Context, q warehouse.Querier, schema warehouse.Name) (warehouse.Name, []warehouse.TableStats, error) {
	database := base.SchemaLiteral(d, schema)
	written := map[string]string{}
	err := warehouse.Each(ctx, q, `SELECT table, sum(block), sum(version), count() FROM (
		SELECT table, max(max_block_number) AS block, max(if(data_version > max_block_number, data_version, 0)) AS version
		FROM system.parts WHERE active AND database = `+database+` GROUP BY table, partition) GROUP BY table`, func(row []warehouse.Value) error {
		written[row[0].Raw()] = base.Fingerprint(row[1:]...)
		return nil
	})
	// Recent servers require a grant on system.parts. Without it, a watch counts the table at each
	// poll.
	if err != nil && jobs.CauseOf(err).Code() != warehouse.Denied {
		return nil, nil, err
	}
	return base.ListStats(ctx, q, schema, `SELECT database, name FROM system.tables WHERE database = `+database+` AND name NOT LIKE '.inner%'
		AND (engine LIKE '%MergeTree' OR engine IN ('Distributed', 'Log', 'TinyLog', 'StripeLog', 'Memory'))`,
		func(s *warehouse.TableStats, _ []warehouse.Value) { s.Written = written[s.Table] })
}

func (dialect) ViewDependenciesQuery(warehouse.Name) (string, bool) {
	return `SELECT database, name, create_table_query FROM system.tables
		WHERE engine IN ('View', 'MaterializedView') AND lower(database) NOT IN ('system', 'information_schema') ORDER BY database, name`, true
}

func (d dialect) Views(schema warehouse.Name) (name, definition, from string) {
	from = "FROM system.tables WHERE engine IN ('View', 'MaterializedView') AND database = " + base.SchemaOr(d, schema, "currentDatabase()")
	return "name", "create_table_query", from
}

// PrefersAliases implements warehouse.AliasPreferrer.
func (dialect) PrefersAliases() {}
