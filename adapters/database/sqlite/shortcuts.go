package sqlite

import (
	"context"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

func (d dialect) Shortcuts() warehouse.Shortcuts {
	return warehouse.Shortcuts{ParallelScan: d.parallelScan, Orphans: orphans}
}

// orphans asks the planner whether the lookup would use an index. NotAmong would read the whole parent.
func orphans(ctx context.Context, q warehouse.Querier, r warehouse.Reference) (warehouse.Orphans, error) {
	steps, err := warehouse.All(ctx, q, "EXPLAIN QUERY PLAN "+r.Lookup)
	if len(steps) != 3 { // the outer table, the subquery and its table
		return warehouse.Orphans{}, err
	}
	last := steps[2][len(steps[2])-1].Raw()
	_, terms, _ := strings.Cut(last, " (") // SEARCH p USING INDEX i (a=? AND b=?)
	used := strings.Split(strings.TrimSuffix(terms, ")"), " AND ")
	unused := slices.ContainsFunc(r.ParentKey, func(c warehouse.Column) bool { return !slices.Contains(used, c.Name+"=?") })
	return warehouse.Orphans{UseLookup: !strings.Contains(last, "AUTOMATIC") && (!unused || used[0] == "rowid=?")}, err
}
