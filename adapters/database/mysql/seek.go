package mysql

import (
	"context"
	"slices"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

func (d dialect) Seeks(ctx context.Context, q warehouse.Querier, query string, _ []warehouse.Column) (seeks bool, err error) {
	if d.product.analytic() {
		return false, nil
	}
	err = q.Query(ctx, d.explainAsTable()+query, func(rows warehouse.Rows) error {
		access := slices.IndexFunc(rows.Columns(), func(c warehouse.Column) bool { return c.Name == "type" })
		for step := 0; access >= 0 && rows.Next(); step++ {
			// The outer table comes first, and the subquery's must be the only other.
			seeks = step == 1 && slices.Contains([]string{"eq_ref", "unique_subquery"}, rows.Values()[access].Raw())
		}
		return nil
	})
	return seeks && err == nil, err
}

// explainAsTable names the format, since a recent MySQL prints a tree by default.
func (d dialect) explainAsTable() string {
	if d.product == mySQL && !d.before(80000) {
		return "EXPLAIN FORMAT=TRADITIONAL "
	}
	return "EXPLAIN "
}
