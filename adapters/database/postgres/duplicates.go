package postgres

import (
	"context"
	"fmt"
	"strings"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

const (
	// maxCandidates is how many repeated numbers are worth sending back to the server.
	maxCandidates = 20_000
	// A key counts as serial if its first probedRows rows have at least minRunFill values in each
	// run of 64 numbers, on average.
	probedRows, minRunFill = 2048, 8
)

// duplicates sorts one 64-bit number for each row, which is far cheaper than grouping the keys.
// The number is the key itself if that is one integer, and otherwise its hash.
func (d dialect) duplicates(ctx context.Context, q warehouse.Querier, from string, keys []warehouse.Column) (warehouse.Duplicates, error) {
	number, exact := d.keyNumber(keys)
	if number == "" {
		return warehouse.Duplicates{}, nil
	}
	if exact {
		if found, err := serialDuplicates(ctx, q, from, number); err != nil || found != (warehouse.Duplicates{}) {
			return found, err
		}
	}
	found, err := candidates(ctx, q, number, maxCandidates,
		"SELECT k, count(*) AS n FROM (SELECT "+number+" AS k "+from+" ORDER BY 1) sorted GROUP BY k HAVING count(*) > 1")
	found.Counted = found.Counted || exact && err == nil
	return found, err
}

// serialDuplicates is for a key whose values lie close together. For each run of 64 numbers it sets
// one bit for each value. A run that has more rows than bits set contains a duplicate.
func serialDuplicates(ctx context.Context, q warehouse.Querier, from, key string) (warehouse.Duplicates, error) {
	run := "(" + key + " >> 6)"
	first, err := warehouse.One(ctx, q, fmt.Sprintf("SELECT count(*), count(DISTINCT k), count(DISTINCT k >> 6) FROM (SELECT %s AS k %s LIMIT %d) probed", key, from, probedRows))
	if err != nil {
		return warehouse.Duplicates{}, err
	}
	rows := first[0].Int()
	values, runs := first[1].Int(), first[2].Int()
	if rows < probedRows || runs*minRunFill > values || values < rows/2 {
		return warehouse.Duplicates{Counted: rows < probedRows && values == rows}, nil
	}
	return candidates(ctx, q, run, maxCandidates/4, fmt.Sprintf(
		"SELECT %s AS k, 0 AS n %s GROUP BY 1 HAVING count(*) > bit_count(bit_or(1::bigint << (%s & 63)::int)::bit(64))", run, from, key))
}

// candidates runs a query that gives each repeated value k of an expression, and its number of rows n.
func candidates(ctx context.Context, q warehouse.Querier, expression string, most int64, query string) (warehouse.Duplicates, error) {
	// A LIMIT would lead to a worse plan, so the rows beyond the limit are counted but not listed.
	row, err := warehouse.One(ctx, q, fmt.Sprintf(`SELECT sum(n), count(*), string_agg(k::text, ',') FILTER (WHERE i <= %d)
		FROM (SELECT k, n, row_number() OVER () AS i FROM (%s) repeated) numbered`, most, query))
	if err != nil {
		return warehouse.Duplicates{}, err
	}
	found := warehouse.Duplicates{Rows: row[0].Int(), Counted: row[1].Int() == 0}
	if row[1].Int() <= most {
		found.Candidates = expression + " = ANY ('{" + row[2].Raw() + "}'::bigint[])"
	}
	return found, nil
}

// keyNumber returns an expression that is equal for equal keys, or "" if a type has none.
func (d dialect) keyNumber(keys []warehouse.Column) (number string, exact bool) {
	if len(keys) == 1 && keys[0].Class == warehouse.Integer {
		return keys[0].SQL + "::bigint", true
	}
	number = "0"
	for _, key := range keys {
		var hash string
		switch {
		case key.Class == warehouse.UUID:
			hash = "uuid_hash_extended(" + key.SQL
		case key.Class == warehouse.Text:
			hash = "hashtextextended(" + d.Exact(key)
		case key.Class == warehouse.Integer:
			hash = "hashint8extended(" + key.SQL
		case key.Class == warehouse.Decimal:
			hash = "hash_numeric_extended(" + key.SQL
		case key.Class == warehouse.Date || strings.HasPrefix(key.Type, "timestamp"):
			hash = "hash_array_extended(ARRAY[" + key.SQL + "]"
		default:
			return "", false
		}
		number = hash + ", " + number + ")"
	}
	return number, false
}
