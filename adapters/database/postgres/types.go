package postgres

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// typesComparedAsText are the types that have no =, or one that compares only areas or numbers of points.
var typesComparedAsText = strings.Fields("json jsonpath xml point line lseg box path polygon circle")

// maxNumberBits is the size of the longest bit(n) that a bigint holds as a positive number.
const maxNumberBits = 63

func (d dialect) Class(typeName string) warehouse.Class {
	if class, ok := d.Types[typeName]; ok {
		return class
	}
	if size, ok := strings.CutPrefix(typeName, "bit("); ok {
		if bits, _ := strconv.Atoi(strings.TrimSuffix(size, ")")); bits > maxNumberBits {
			return warehouse.Other
		}
	}
	return cmp.Or(d.Types[warehouse.BaseType(typeName)], warehouse.Other)
}

func comparedAsText(c warehouse.Column) bool {
	return slices.Contains(typesComparedAsText, strings.TrimSuffix(c.BuiltInType(), "[]"))
}

// asPlainNumber casts the numbers that lack the usual operators. A cast column keeps its name in a result.
func asPlainNumber(c warehouse.Column) warehouse.Column {
	switch base := warehouse.BaseType(c.BuiltInType()); {
	case base == "money":
		c.SQL += "::numeric"
	case base == "oid" || base == "bit" && c.Class == warehouse.Integer:
		c.SQL += "::bigint"
	}
	return c
}

// resolveCustomType classifies a column of an enum, a domain or an extension's type.
func (d dialect) resolveCustomType(ctx context.Context, q warehouse.Querier, c *warehouse.Column, oid string) error {
	row, err := warehouse.One(ctx, q, "SELECT typcategory, typbasetype, format_type(typbasetype, typtypmod) FROM pg_catalog.pg_type WHERE oid = "+oid)
	c.Class = warehouse.Other
	switch {
	case row == nil:
	case row[0].Raw() == "E" || row[0].Raw() == "S":
		c.Class = warehouse.Text
	case row[1].Int() >= 10000:
		return d.resolveCustomType(ctx, q, c, row[1].Raw())
	case row[1].Int() != 0:
		c.Underlying = row[2].Raw()
		c.Class = d.Class(c.Underlying)
	}
	return err
}

// bitsValue reads a bit(n) as a number, unless it is too long for a bigint.
func bitsValue(bits string) warehouse.Value {
	n, err := strconv.ParseInt(bits, 2, 64)
	if err != nil || len(bits) > maxNumberBits {
		return warehouse.NewValue(warehouse.Other, bits)
	}
	return warehouse.NewValue(warehouse.Integer, strconv.FormatInt(n, 10))
}

// moneyValue reads an amount as the server's lc_monetary prints it, such as -$1,234.50 or 1.234,50 €.
func moneyValue(text string) warehouse.Value {
	const groupSize = 3
	isNoDigit := func(r rune) bool { return r < '0' || r > '9' }
	amount := strings.TrimFunc(text, isNoDigit)
	runs := strings.FieldsFunc(amount, isNoDigit)
	number := strings.Join(runs, "")
	switch last := len(runs) - 1; {
	case last < 1:
	case len(runs[last]) != groupSize:
		number = strings.Join(runs[:last], "") + "." + runs[last]
	case strings.HasSuffix(amount, "."+runs[last]):
		// This is ambiguous: dinars have three decimals, and some currencies without decimals put
		// points between thousands.
		return warehouse.NewValue(warehouse.Other, text)
	}
	if strings.ContainsAny(text, "-(−") {
		number = "-" + number
	}
	return warehouse.NewValue(warehouse.Decimal, number)
}
