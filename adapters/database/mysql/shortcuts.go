package mysql

import (
	"context"
	"slices"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// Shortcuts has none for the analytic engines that speak MySQL's protocol.
func (d dialect) Shortcuts() warehouse.Shortcuts {
	if d.product.analytic() {
		return warehouse.Shortcuts{}
	}
	return warehouse.Shortcuts{Duplicates: d.duplicates, Orphans: d.orphans}
}

// orphans asks the planner whether the lookup would use a unique index. NotAmong would read the whole parent.
func (d dialect) orphans(ctx context.Context, q warehouse.Querier, r warehouse.Reference) (warehouse.Orphans, error) {
	explain := "EXPLAIN "
	if d.product == mySQL && !d.before(80000) {
		explain += "FORMAT=TRADITIONAL " // a recent MySQL prints a tree by default
	}
	indexed := false
	err := q.Query(ctx, explain+r.Lookup, func(rows warehouse.Rows) error {
		access := slices.IndexFunc(rows.Columns(), func(c warehouse.Column) bool { return c.Name == "type" })
		for step := 0; access >= 0 && rows.Next(); step++ {
			// The outer table comes first, and the subquery's must be the only other.
			indexed = step == 1 && slices.Contains([]string{"eq_ref", "unique_subquery"}, rows.Values()[access].Raw())
		}
		return nil
	})
	return warehouse.Orphans{UseLookup: indexed && err == nil}, err
}
