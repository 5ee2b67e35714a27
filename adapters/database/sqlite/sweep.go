package sqlite

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// maxRowidParts rules out a table whose rowids lie far apart, where most parts would be empty.
const maxRowidParts = 2000

// Sweep cuts a table by rowid, since one SQLite statement uses one core. The filter
// must need the whole table and no other, and _rowid_ must be the real one.
func (d dialect) Sweep(ctx context.Context, q warehouse.Querier, table warehouse.Table, where string) ([]warehouse.Part, error) {
	if slices.ContainsFunc(table.Columns, func(c warehouse.Column) bool { return strings.EqualFold(c.Name, "_rowid_") }) {
		return nil, nil
	}
	// A view and a WITHOUT ROWID table fail here.
	ends, err := warehouse.One(ctx, q, "SELECT (SELECT min(_rowid_) FROM "+table.SQL+"), (SELECT max(_rowid_) FROM "+table.SQL+")")
	if err != nil {
		return nil, err
	}
	first, last := ends[0].Int(), ends[1].Int()
	if span := float64(last) - float64(first); span < base.MinSweptRows || span > maxRowidParts*base.MaxPartRows || last > math.MaxInt64-base.MaxPartRows {
		return nil, nil
	}
	from := "FROM " + table.SQL + " WHERE " + cmp.Or(where, "1")
	steps, err := warehouse.All(ctx, q, "EXPLAIN QUERY PLAN SELECT * "+from)
	if len(steps) != 1 {
		return nil, err
	}
	if step := steps[0][len(steps[0])-1].Raw(); !strings.HasPrefix(step, "SCAN ") || strings.Contains(step, " INDEX ") {
		return nil, nil
	}
	var parts []warehouse.Part
	for length := min(max((last-first)/base.PartsPerTable, base.MinPartRows), base.MaxPartRows); first <= last; first += length {
		part := from + " AND _rowid_ BETWEEN " + strconv.FormatInt(first, 10) + " AND " + strconv.FormatInt(first+length-1, 10)
		parts = append(parts, func(ctx context.Context, q warehouse.Querier, counts []warehouse.Count) ([]warehouse.Found, error) {
			terms := make([]string, len(counts))
			for i, c := range counts {
				if terms[i] = "count(*)" + base.Filter(c.Condition); c.Locate {
					terms[i] = "group_concat(_rowid_, ' ')" + base.Filter(c.Condition)
				}
			}
			return base.CountPart(ctx, q, "SELECT "+strings.Join(terms, ", ")+" "+part, counts)
		})
	}
	return parts, nil
}

func (dialect) Locate(ctx context.Context, q warehouse.Querier, query func(string) string, most int64) (found warehouse.Found, err error) {
	err = warehouse.Each(ctx, q, query("_rowid_"), func(row []warehouse.Value) error {
		if found.Rows++; found.Rows <= most {
			found.Places = append(found.Places, row[0].Raw())
		}
		return nil
	})
	return found, err
}

func (dialect) At(places []string) string {
	return "_rowid_ IN (" + strings.Join(places, ",") + ")"
}
