package base

import (
	"context"
	"regexp"
	"slices"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// IsPositive runs a query of one number, and reports whether it is above zero.
func IsPositive(ctx context.Context, q warehouse.Querier, query string) (bool, error) {
	row, err := warehouse.One(ctx, q, query)
	return len(row) > 0 && row[0].Int() > 0, err
}

// writingGrant matches a privilege to write, either before the ON of a grant or in Doris's columns.
var writingGrant = regexp.MustCompile("^GRANT [^`]*\\b(ALL|INSERT|UPDATE|DELETE|DROP|ALTER|CREATE|TRUNCATE)( PRIVILEGES| TABLE)?(,| ON| \\()|(?i:\\b(admin|load|drop)_priv\\b)")

// HasWriteGrant reports whether SHOW GRANTS lists a privilege to write.
func HasWriteGrant(ctx context.Context, q warehouse.Querier) (bool, error) {
	rows, err := warehouse.All(ctx, q, "SHOW GRANTS")
	return slices.ContainsFunc(warehouse.RawTexts(slices.Concat(rows...)), writingGrant.MatchString), err
}
