package trino

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// The connectors whose tables have metadata about their loads.
const (
	iceberg = "iceberg"
	delta   = "delta_lake"
	hive    = "hive"
)

// Stats returns only names and table formats, because Trino's catalog has nothing about writes.
func (d dialect) Stats(ctx context.Context, q warehouse.Querier, schema warehouse.Name) (warehouse.Name, []warehouse.TableStats, error) {
	schema = schema.Map(strings.ToLower)
	connector, err := warehouse.One(ctx, q, "SELECT connector_name FROM system.metadata.catalogs WHERE catalog_name = "+warehouse.TextLiteral(d, schema[0]))
	if err != nil {
		return nil, nil, err
	}
	return base.ListStats(ctx, q, schema, "SELECT table_schema, table_name FROM "+d.Quote(schema[0])+
		".information_schema.tables WHERE table_type = 'BASE TABLE' AND table_schema = "+base.SchemaLiteral(d, schema),
		func(s *warehouse.TableStats, _ []warehouse.Value) {
			if connector != nil && slices.Contains([]string{iceberg, delta, hive}, connector[0].Raw()) {
				s.Journal = connector[0].Raw()
			}
		})
}

func (d dialect) ViewDependenciesQuery(schema warehouse.Name) (string, bool) {
	return "SELECT table_catalog, table_schema, table_name, view_definition FROM " + d.Quote(schema[0]) +
		".information_schema.views WHERE table_schema = " + base.SchemaLiteral(d, schema) + " ORDER BY table_name", true
}

// metadataTable names one of a table's metadata tables, such as "t$history".
func (d dialect) metadataTable(table warehouse.Name, suffix string) string {
	table = slices.Clone(table)
	table[len(table)-1] += "$" + suffix
	return table.SQL(d)
}

// LatestStats returns the stats unchanged if the table has no such metadata, and a watch then
// counts the table. That happens for a Hive table without partitions, and for one that is
// redirected to another format.
func (d dialect) LatestStats(ctx context.Context, q warehouse.Querier, table warehouse.Name, s warehouse.TableStats) (warehouse.TableStats, error) {
	query := "SELECT count(*), NULL, NULL FROM " + d.metadataTable(table, "partitions")
	if s.Journal != hive {
		query = d.commitsQuery(table, s.Journal) + " LIMIT 1"
	}
	row, err := warehouse.One(ctx, q, query)
	if errors.Is(err, warehouse.ErrDropped) || ctx.Err() != nil {
		return s, err
	}
	if err == nil && row != nil {
		// The time is included because a Delta table that is created again reuses its version
		// numbers.
		s.Written = base.Fingerprint(row[0], row[2])
		s.Exact = !row[1].IsNull()
		if s.Exact {
			s.Rows = row[1].Int()
		}
	}
	return s, nil
}

// commitsQuery selects a table's loads, newest first. The columns are the load's id, the table's
// rows after it, its time, and the rows that it added and deleted. Compactions and loads that were
// rolled back are left out. Iceberg's total ignores delete files, so it is used only if there are
// none.
func (d dialect) commitsQuery(table warehouse.Name, format string) string {
	if format == delta {
		return `SELECT version, NULL, to_unixtime("timestamp"), NULL, NULL FROM ` + d.metadataTable(table, "history") + `
			WHERE operation IN ('WRITE', 'MERGE', 'UPDATE', 'DELETE', 'TRUNCATE', 'STREAMING UPDATE', 'COPY INTO') OR operation LIKE '%AS SELECT'
			ORDER BY version DESC`
	}
	return `SELECT snapshot_id,
			CASE WHEN coalesce(element_at(summary, 'total-delete-files'), '0') = '0' THEN element_at(summary, 'total-records') END,
			to_unixtime(committed_at), element_at(summary, 'added-records'), element_at(summary, 'deleted-records')
		FROM ` + d.metadataTable(table, "snapshots") + ` WHERE operation <> 'replace'
			AND snapshot_id IN (SELECT snapshot_id FROM ` + d.metadataTable(table, "history") + ` WHERE is_current_ancestor)
		ORDER BY committed_at DESC`
}

func (d dialect) Commits(ctx context.Context, q warehouse.Querier, table warehouse.Name, s warehouse.TableStats) (commits []warehouse.Commit, err error) {
	if s.Journal == hive || s.Written == "" {
		return nil, nil
	}
	err = warehouse.Each(ctx, q, d.commitsQuery(table, s.Journal)+" LIMIT 5000", func(row []warehouse.Value) error {
		total, added := row[1], row[3].Int()
		c := warehouse.Commit{Time: time.Unix(row[2].Int(), 0), Rows: added - row[4].Int()}
		switch {
		case total.IsNull():
			c.Rows = warehouse.UnknownRows
		case total.Int() == 0: // the table was created, or emptied for the next load
			return nil
		case total.Int() == added:
			c.Rows, c.Rewritten = added, true
		}
		commits = append(commits, c)
		return nil
	})
	slices.Reverse(commits)
	return commits, err
}

func (d dialect) Views(schema warehouse.Name) (name, definition, from string) {
	from = "FROM " + base.InCatalog(d, schema, "information_schema.views") + " WHERE table_schema = " + base.SchemaOr(d, schema, "current_schema")
	return "table_name", "view_definition", from
}

// HasCatalogs implements warehouse.StatsReader.
func (dialect) HasCatalogs() bool { return true }
