package postgres

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"strings"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// Most of a regex's cost in PostgreSQL is per call, so a parallel scan joins the values of a
// batch of pages and matches them at once. Only a batch that fails is matched by row.
const (
	minParallelCost = 60 // in the planner's units, for about base.MinParallelRows narrow rows
	sampledPages    = 48
	minRowsPerPage  = 4 // with fewer, reading costs more than matching
	batchRows       = 48
	maxPartPages    = 4096
	maxJoinedBytes  = 1024 // a longer value is matched by row, so that a batch stays small
)

// planNode is a node of EXPLAIN's output.
type planNode struct {
	Node     string  `json:"Node Type"`
	Schema   string  `json:"Schema"`
	Relation string  `json:"Relation Name"`
	Rows     float64 `json:"Plan Rows"`
	Cost     float64 `json:"Total Cost"`
	Plans    []planNode
}

// onlyScan returns a query's plan if it is one scan of this kind and nothing else.
func onlyScan(ctx context.Context, q warehouse.Querier, query, kind string) (scan planNode, ok bool, err error) {
	row, err := warehouse.One(ctx, q, "EXPLAIN (VERBOSE, FORMAT JSON) "+query)
	if err != nil {
		return scan, false, err
	}
	var plans []struct{ Plan planNode }
	if err := json.Unmarshal([]byte(row[0].Raw()), &plans); err != nil || len(plans) != 1 {
		return scan, false, err
	}
	scan = plans[0].Plan
	rows := scan.Rows
	for (scan.Node == "Gather" || scan.Node == "Append") && len(scan.Plans) == 1 {
		scan = scan.Plans[0]
	}
	scan.Rows = rows
	return scan, scan.Node == kind && len(scan.Plans) == 0, nil
}

// parallelScan splits a table into ranges of pages, if the planner shows that this is exact and
// worth it. The rows must come from one pass over one relation, which rules out joins, indexes,
// subqueries and several partitions. A scan of that relation must be able to start at a page,
// which rules out views and other kinds of storage.
func (d dialect) parallelScan(ctx context.Context, q warehouse.Querier, table warehouse.Table, where string) (scan warehouse.ParallelScan, err error) {
	if d.encoding != "" {
		return scan, nil
	}
	from := "FROM " + table.SQL + " WHERE " + cmp.Or(where, "true")
	node, ok, err := onlyScan(ctx, q, "SELECT "+from, "Seq Scan")
	if !ok || node.Cost < minParallelCost {
		return scan, err
	}
	if _, ok, err := onlyScan(ctx, q, "SELECT "+from+" AND ctid >= '(0,0)' AND ctid < '(1,0)'", "Tid Range Scan"); !ok {
		return scan, err
	}
	relation := warehouse.TextLiteral(d, warehouse.Name{node.Schema, node.Relation}.SQL(d))
	size, err := warehouse.One(ctx, q, "SELECT pg_relation_size("+relation+") / current_setting('block_size')::int")
	if err != nil {
		return scan, err
	}
	pages := max(size[0].Int(), 1)
	if where != "" {
		// The statistics know nothing yet of the day that was just loaded.
		share := min(sampledPages/float64(pages), 1)
		sample, err := warehouse.One(ctx, q, fmt.Sprintf("SELECT count(*) FROM %s TABLESAMPLE SYSTEM (%.9f) REPEATABLE (0) WHERE %s", table.SQL, 100*share, where))
		if err != nil {
			return scan, err
		}
		node.Rows = float64(sample[0].Int()) / share
	}
	perPage := node.Rows / float64(pages)
	if node.Rows < base.MinParallelRows || perPage < minRowsPerPage {
		return scan, nil
	}
	step := int64(math.Ceil(batchRows / perPage))
	partRows := min(max(node.Rows/base.PartsPerTable, base.MinPartRows), base.MaxPartRows)
	length := max(min(int64(partRows/perPage), maxPartPages)/step, 1) * step
	var parts []warehouse.Part
	for first := int64(0); first < pages; first += length {
		parts = append(parts, pageRange{d, from, first, min(first+length, pages), step, pages}.count)
	}
	return warehouse.ParallelScan{Parts: parts, Locate: locate, At: rowsAt}, nil
}

func locate(ctx context.Context, q warehouse.Querier, query func(string) string, most int64) (warehouse.Found, error) {
	row, err := warehouse.One(ctx, q, fmt.Sprintf(`SELECT count(*), string_agg(ctid::text, ' ') FILTER (WHERE i <= %d)
		FROM (SELECT ctid, row_number() OVER () AS i FROM (%s) sluice_found) sluice_numbered`, most, query("ctid")))
	if err != nil {
		return warehouse.Found{}, err
	}
	return warehouse.Found{Rows: row[0].Int(), Addresses: strings.Fields(row[1].Raw())}, nil
}

func rowsAt(addresses []string) string {
	return `ctid = ANY ('{"` + strings.Join(addresses, `","`) + `"}'::tid[])`
}

// pageRange is the pages from first up to end, in batches of step.
type pageRange struct {
	dialect                 dialect
	from                    string
	first, end, step, pages int64
}

func (p pageRange) count(ctx context.Context, q warehouse.Querier, counts []warehouse.Count) ([]warehouse.Found, error) {
	batch := p.from + " AND ctid >= sluice_first AND ctid < sluice_end"
	var inner, outer []string
	for i, c := range counts {
		each, total := "count(*)", "sum(%s)"
		if c.Locate {
			each, total = "array_agg(ctid)", "string_agg(array_to_string(%s, ' '), ' ')"
		}
		each += base.Filter(c.Condition)
		name := fmt.Sprintf("sluice_%d", i)
		if c.Lines == nil {
			inner, outer = append(inner, each+" AS "+name), append(outer, fmt.Sprintf(total, name))
			continue
		}
		joined, clean, err := p.lines(*c.Lines, name)
		if err != nil {
			return nil, err
		}
		inner = append(inner, joined)
		outer = append(outer, fmt.Sprintf(total, "CASE WHEN NOT ("+clean+") THEN (SELECT "+each+" "+batch+") END"))
	}
	// The last batch has no end, so that no row is missed even if the table is larger than it was
	// said to be.
	query := fmt.Sprintf(`SELECT %s FROM (
		SELECT ('(' || n || ',0)')::tid AS sluice_first, ('(' || CASE WHEN n + %d < %d THEN n + %[2]d ELSE %[4]d END || ',0)')::tid AS sluice_end
		FROM generate_series(%d::bigint, %d, %[2]d) n OFFSET 0) sluice_pages, LATERAL (SELECT %[7]s %s) sluice_batch`,
		strings.Join(outer, ", "), p.step, p.pages, uint32(math.MaxUint32), p.first, p.end-1, strings.Join(inner, ", "), batch)
	return base.CountPart(ctx, q, query, counts)
}

// lines writes the aggregates that join a batch's values, and the condition that all
// of them match. A value that holds a newline adds a line, so its batch is matched row by row.
// A long value is replaced by a newline, to the same effect.
func (p pageRange) lines(l warehouse.Lines, name string) (aggregates, clean string, err error) {
	value := fmt.Sprintf(`CASE WHEN octet_length(%s) > %d THEN E'\n' ELSE %[1]s END`, l.Column.SQL, maxJoinedBytes)
	counted := l.Column.SQL
	if l.NullsBad {
		value, counted = `coalesce(`+value+`, E'\n')`, "*"
	}
	aggregates = fmt.Sprintf(`string_agg(%s, E'\n')%s || E'\n' AS %s, count(%s)%[2]s AS %[3]s_n`, value, base.Filter(l.Where), name, counted)
	match, err := p.dialect.Match(warehouse.Column{SQL: name}, l.Regex)
	return aggregates, fmt.Sprintf(`%s AND octet_length(%s) - octet_length(replace(%[2]s, E'\n', '')) = %[2]s_n`, match, name), err
}
