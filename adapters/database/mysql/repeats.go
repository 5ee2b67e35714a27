package mysql

import (
	"context"
	"fmt"
	"strings"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// Repeats groups by sorting. A plain GROUP BY fills a temporary table, which is many
// times slower once it has moved to disk.
func (d dialect) Repeats(ctx context.Context, q warehouse.Querier, from string, keys []warehouse.Column) (warehouse.Repeats, error) {
	const mostSuspects = 10_000
	if d.product.analytic() {
		return warehouse.Repeats{}, nil
	}
	// A sort looks at the start of a long value only, so text is sorted by its digest.
	var exact, sorted, short []string
	for _, c := range keys {
		key := d.Exact(c)
		exact, short = append(exact, key), append(short, "length("+key+") * 4 < @@max_sort_length")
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
	rows, err := warehouse.All(ctx, q, d.Limit(groups, mostSuspects+1))
	if err != nil {
		return warehouse.Repeats{}, err
	}
	if len(rows) > mostSuspects {
		total, err := warehouse.One(ctx, q, "SELECT sum(n) FROM ("+groups+") sluice_groups")
		if err != nil {
			return warehouse.Repeats{}, err
		}
		return warehouse.Repeats{Counted: true, Rows: total[0].Int()}, nil
	}
	found, listable := warehouse.Repeats{Counted: true}, len(rows) > 0 && (d.product == mariaDB || !d.before(80000))
	numbers := make([]string, len(rows))
	for i, row := range rows {
		// Suspects are told apart by a window, which sorts too. Equal keys may print unlike, as 0 and -0 do.
		found.Rows, numbers[i], listable = found.Rows+row[0].Int(), row[1].Raw(), listable && row[1] == row[2] && row[3].Raw() == "1"
	}
	if listable {
		found.Suspects = number + " IN (" + strings.Join(numbers, ", ") + ")"
	}
	return found, nil
}
