package postgres

import (
	"context"
	"fmt"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

const (
	// Reading the parent once more pays only for a large child of a much smaller parent.
	minSpannedRows, minRowsPerParent = 50_000, 5
	maxGaps                          = 20_000
)

// Outside implements warehouse.Spanner. A comparison a row is a quarter of a hash join's cost.
func (d dialect) Outside(ctx context.Context, q warehouse.Querier, key warehouse.Column, from string, parentKey warehouse.Column, parentFrom string) (string, error) {
	if d.version < 14 { // before 14, = ANY is a linear search
		return "", nil
	}
	child, _, err := onlyScan(ctx, q, "SELECT "+from, "")
	if err != nil || child.Rows < minSpannedRows {
		return "", err
	}
	parent, _, err := onlyScan(ctx, q, "SELECT "+parentFrom, "")
	if err != nil || parent.Rows*minRowsPerParent > child.Rows {
		return "", err
	}
	span, err := warehouse.One(ctx, q, fmt.Sprintf(
		"SELECT min(%[1]s), max(%[1]s), least(max(%[1]s)::numeric - min(%[1]s) + 1 - count(DISTINCT %[1]s), %[3]d)::int %[2]s", parentKey.SQL, parentFrom, maxGaps+1))
	// With no parent rows, least ignores the NULL and gives its limit.
	if err != nil || span[2].Int() > maxGaps {
		return "", err
	}
	low, high := "'"+span[0].Raw()+"'::bigint", "'"+span[1].Raw()+"'::bigint"
	outside := fmt.Sprintf("%s NOT BETWEEN %s AND %s", key.SQL, low, high)
	if span[2].Int() == 0 {
		return outside, nil
	}
	gaps, err := warehouse.One(ctx, q, fmt.Sprintf(
		"SELECT string_agg(n::text, ',') FROM (SELECT generate_series(%s, %s) AS n EXCEPT SELECT %s %s) gaps", low, high, parentKey.SQL, parentFrom))
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("(%s OR %s::bigint = ANY ('{%s}'::bigint[]))", outside, key.SQL, gaps[0].Raw()), nil
}
