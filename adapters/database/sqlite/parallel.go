package sqlite

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// maxRowidParts rules out a table whose rowids lie far apart, where most parts would be empty.
const maxRowidParts = 2000

// parallelScan splits a table by rowid, since one SQLite statement uses only one core. The filter
// must scan the whole table and no other, and no column may hide the real _rowid_.
func (d dialect) parallelScan(ctx context.Context, q warehouse.Querier, table warehouse.Table, where string) (scan warehouse.ParallelScan, err error) {
	if slices.ContainsFunc(table.Columns, func(c warehouse.Column) bool { return strings.EqualFold(c.Name, "_rowid_") }) {
		return scan, nil
	}
	// A view and a WITHOUT ROWID table fail here.
	ends, err := warehouse.One(ctx, q, "SELECT (SELECT min(_rowid_) FROM "+table.SQL+"), (SELECT max(_rowid_) FROM "+table.SQL+")")
	if err != nil {
		return scan, err
	}
	first, last := ends[0].Int(), ends[1].Int()
	if span := float64(last) - float64(first); span < base.MinParallelRows || span > maxRowidParts*base.MaxPartRows || last > math.MaxInt64-base.MaxPartRows {
		return scan, nil
	}
	from := "FROM " + table.SQL + " WHERE " + cmp.Or(where, "1")
	steps, err := warehouse.All(ctx, q, "EXPLAIN QUERY PLAN SELECT * "+from)
	if len(steps) != 1 {
		return scan, err
	}
	if step := steps[0][len(steps[0])-1].Raw(); !strings.HasPrefix(step, "SCAN ") || strings.Contains(step, " INDEX ") {
		return scan, nil
	}
	var parts []warehouse.Part
	for length := min(max((last-first)/base.PartsPerTable, base.MinPartRows), base.MaxPartRows); first <= last; first += length {
		part := fmt.Sprintf("%s AND _rowid_ BETWEEN %d AND %d", from, first, first+length-1)
		parts = append(parts, func(ctx context.Context, q warehouse.Querier, counts []warehouse.Count) ([]warehouse.Found, error) {
			terms := make([]string, len(counts))
			for i, c := range counts {
				terms[i] = "count(*)" + base.Filter(c.Condition)
				if c.Locate {
					terms[i] = "group_concat(_rowid_, ' ')" + base.Filter(c.Condition)
				}
			}
			return base.CountPart(ctx, q, "SELECT "+strings.Join(terms, ", ")+" "+part, counts)
		})
	}
	return warehouse.ParallelScan{Parts: parts, Locate: locate, At: rowsAt}, nil
}

func locate(ctx context.Context, q warehouse.Querier, query func(string) string, most int64) (found warehouse.Found, err error) {
	err = warehouse.Each(ctx, q, query("_rowid_"), func(row []warehouse.Value) error {
		found.Rows++
		if found.Rows <= most {
			found.Addresses = append(found.Addresses, row[0].Raw())
		}
		return nil
	})
	return found, err
}

func rowsAt(addresses []string) string {
	return "_rowid_ IN (" + strings.Join(addresses, ",") + ")"
}
