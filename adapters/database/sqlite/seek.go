package sqlite

import (
	"context"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

func (dialect) Seeks(ctx context.Context, q warehouse.Querier, query string, keys []warehouse.Column) (bool, error) {
	steps, err := warehouse.All(ctx, q, "EXPLAIN QUERY PLAN "+query)
	if len(steps) != 3 { // the outer table, the subquery and its table
		return false, err
	}
	last := steps[2][len(steps[2])-1].Raw()
	_, terms, _ := strings.Cut(last, " (") // SEARCH p USING INDEX i (a=? AND b=?)
	used := strings.Split(strings.TrimSuffix(terms, ")"), " AND ")
	unused := slices.ContainsFunc(keys, func(c warehouse.Column) bool { return !slices.Contains(used, c.Name+"=?") })
	return !strings.Contains(last, "AUTOMATIC") && (!unused || used[0] == "rowid=?"), err
}
