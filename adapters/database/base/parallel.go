package base

import (
	"context"
	"strings"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// A parallel scan has enough parts to keep every session busy to the end, each large enough to
// be worth a statement and small enough that the addresses of all its rows fit in memory.
const (
	MinParallelRows = 4000
	PartsPerTable   = 16
	MinPartRows     = 5000
	MaxPartRows     = 100_000
)

// CountPart runs a part's query. For each Count, the query gives a number or, if Locate is set, the
// addresses of its rows with spaces between them.
func CountPart(ctx context.Context, q warehouse.Querier, query string, counts []warehouse.Count) ([]warehouse.Found, error) {
	row, err := warehouse.One(ctx, q, query)
	if err != nil {
		return nil, err
	}
	found := make([]warehouse.Found, len(counts))
	for i, c := range counts {
		if c.Locate {
			found[i].Addresses = strings.Fields(row[i].Raw())
			found[i].Rows = int64(len(found[i].Addresses))
		} else {
			found[i].Rows = row[i].Int()
		}
	}
	return found, nil
}

// Filter returns an aggregate's FILTER clause for a condition, which may be empty.
func Filter(condition string) string {
	if condition == "" {
		return ""
	}
	return " FILTER (WHERE " + condition + ")"
}
