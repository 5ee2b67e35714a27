package postgres

import (
	"context"
	"fmt"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

const (
	// Reading the parent once more pays only for a large child of a much smaller parent.
	minChildRows, minRowsPerParent = 50_000, 5
	maxGaps                        = 20_000
)

// orphans needs no join if the parent's key is a serial integer. A value is then among the keys if
// it lies between the least and the greatest, and in no gap. That costs a quarter of a hash join.
func orphans(ctx context.Context, q warehouse.Querier, r warehouse.Reference) (found warehouse.Orphans, err error) {
	key, parentKey := r.Key[0], r.ParentKey[0]
	if len(r.Key) > 1 || key.Class != warehouse.Integer || parentKey.Class != warehouse.Integer {
		return found, nil
	}
	child, _, err := onlyScan(ctx, q, "SELECT "+r.From, "")
	if err != nil || child.Rows < minChildRows {
		return found, err
	}
	parent, _, err := onlyScan(ctx, q, "SELECT "+r.ParentFrom, "")
	if err != nil || parent.Rows*minRowsPerParent > child.Rows {
		return found, err
	}
	span, err := warehouse.One(ctx, q, fmt.Sprintf(
		"SELECT min(%[1]s), max(%[1]s), least(max(%[1]s)::numeric - min(%[1]s) + 1 - count(DISTINCT %[1]s), %[3]d)::int %[2]s", parentKey.SQL, r.ParentFrom, maxGaps+1))
	// With no parent rows, least ignores the NULL and gives its limit.
	if err != nil || span[2].Int() > maxGaps {
		return found, err
	}
	low, high := "'"+span[0].Raw()+"'::bigint", "'"+span[1].Raw()+"'::bigint"
	outside := fmt.Sprintf("%s NOT BETWEEN %s AND %s", key.SQL, low, high)
	if span[2].Int() == 0 {
		return warehouse.Orphans{Condition: outside}, nil
	}
	gaps, err := warehouse.One(ctx, q, fmt.Sprintf(
		"SELECT string_agg(n::text, ',') FROM (SELECT generate_series(%s, %s) AS n EXCEPT SELECT %s %s) gaps", low, high, parentKey.SQL, r.ParentFrom))
	if err != nil {
		return found, err
	}
	found.Condition = fmt.Sprintf("(%s OR %s::bigint = ANY ('{%s}'::bigint[]))", outside, key.SQL, gaps[0].Raw())
	return found, nil
}
