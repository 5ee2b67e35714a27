package mysql

import (
	"context"
	"fmt"
	"strings"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// duplicates groups by sorting. A plain GROUP BY fills a temporary table, which is many
// times slower once it has moved to disk.
func (d dialect) duplicates(ctx context.Context, q warehouse.Querier, from string, keys []warehouse.Column) (warehouse.Duplicates, error) {
	const mostCandidates = 10_000
	// A sort looks at the start of a long value only, so text is sorted by its digest.
	var exact, sorted, short []string
	for _, c := range keys {
		key := d.Exact(c)
		exact = append(exact, key)
		short = append(short, "length("+key+") * 4 < @@max_sort_length")
		if !c.Class.IsNumber() && !c.Class.IsTime() {
			key = digest(key)
		}
		sorted = append(sorted, key)
	}
	number := "crc32(concat_ws(',', " + strings.Join(exact, ", ") + "))"
	if len(keys) == 1 && keys[0].Class == warehouse.Integer {
		number = exact[0]
	}
	groups := fmt.Sprintf("SELECT SQL_BIG_RESULT count(*) AS n, min(%s) AS low, max(%[1]s) AS high, min(%s) AS short %s GROUP BY %s HAVING count(*) > 1",
		number, strings.Join(short, " AND "), from, strings.Join(sorted, ", "))
	rows, err := warehouse.All(ctx, q, d.Limit(groups, mostCandidates+1))
	if err != nil {
		return warehouse.Duplicates{}, err
	}
	if len(rows) > mostCandidates {
		total, err := warehouse.One(ctx, q, "SELECT sum(n) FROM ("+groups+") sluice_groups")
		if err != nil {
			return warehouse.Duplicates{}, err
		}
		return warehouse.Duplicates{Counted: true, Rows: total[0].Int()}, nil
	}
	found := warehouse.Duplicates{Counted: true}
	listable := len(rows) > 0 && (d.product == mariaDB || !d.before(80000))
	numbers := make([]string, len(rows))
	for i, row := range rows {
		found.Rows += row[0].Int()
		numbers[i] = row[1].Raw()
		// The candidates are later compared by a window function, which also sorts, so they must be
		// short. Each group must have one number too, and equal keys such as 0 and -0 may not.
		listable = listable && row[1] == row[2] && row[3].Raw() == "1"
	}
	if listable {
		found.Candidates = number + " IN (" + strings.Join(numbers, ", ") + ")"
	}
	return found, nil
}
