package postgres

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

var classes = map[string]warehouse.Class{
	"text": warehouse.Text, "character varying": warehouse.Text, "character": warehouse.Text, "bpchar": warehouse.Text,
	"name": warehouse.Text, "citext": warehouse.Text, `"char"`: warehouse.Text, "bit varying": warehouse.Text, "uuid": warehouse.UUID,
	"smallint": warehouse.Integer, "integer": warehouse.Integer, "bigint": warehouse.Integer, "oid": warehouse.Integer, "bit": warehouse.Integer,
	"numeric": warehouse.Decimal, "money": warehouse.Decimal, "real": warehouse.Float, "double precision": warehouse.Float,
	"boolean": warehouse.Bool, "bytea": warehouse.Binary, "date": warehouse.Date,
	"timestamp without time zone": warehouse.Timestamp, "timestamp with time zone": warehouse.Instant,
}

// typesComparedAsText are the types that have no =, or one that compares only areas or numbers of points.
var typesComparedAsText = []string{"json", "jsonpath", "xml", "point", "line", "lseg", "box", "path", "polygon", "circle"}

// maxNumberBits is the size of the longest bit(n) that a bigint holds as a positive number.
const maxNumberBits = 63

func (dialect) Class(typeName string) warehouse.Class {
	if class, ok := classes[typeName]; ok {
		return class
	}
	if size, ok := strings.CutPrefix(typeName, "bit("); ok && strings.HasSuffix(size, ")") {
		if bits, _ := strconv.Atoi(strings.TrimSuffix(size, ")")); bits > maxNumberBits {
			return warehouse.Other
		}
	}
	if class, ok := classes[warehouse.BaseType(typeName)]; ok {
		return class
	}
	return warehouse.Other
}

func (d dialect) FloatBits(c warehouse.Column) int {
	c.Type = c.BuiltInType()
	return d.Standard.FloatBits(c)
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

// resolveOwnType classifies a column of an enum, a domain or an extension's type.
func (d dialect) resolveOwnType(ctx context.Context, q warehouse.Querier, c *warehouse.Column, oid string) error {
	row, err := warehouse.One(ctx, q, "SELECT typcategory, typbasetype, format_type(typbasetype, typtypmod) FROM pg_catalog.pg_type WHERE oid = "+oid)
	switch {
	case row == nil:
		c.Class = warehouse.Other
	case row[0].Raw() == "E" || row[0].Raw() == "S":
		c.Class = warehouse.Text
	case row[1].Int() >= 10000:
		return d.resolveOwnType(ctx, q, c, row[1].Raw())
	case row[1].Int() != 0:
		c.Underlying = row[2].Raw()
		c.Class = d.Class(c.Underlying)
	default:
		c.Class = warehouse.Other
	}
	return err
}

// bitsValue reads a bit(n) as a number, unless it is too long for one.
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
	isDigit := func(r rune) bool { return '0' <= r && r <= '9' }
	isNoDigit := func(r rune) bool { return !isDigit(r) }
	amount := strings.TrimFunc(text, isNoDigit)
	runs := strings.FieldsFunc(amount, isNoDigit)
	number := strings.Join(runs, "")
	switch last := len(runs) - 1; {
	case last < 1:
	case len(runs[last]) != groupSize:
		number = strings.Join(runs[:last], "") + "." + runs[last]
	case strings.HasSuffix(amount, "."+runs[last]):
		// Dinars have three decimals, and some currencies with none group digits by points.
		return warehouse.NewValue(warehouse.Other, text)
	}
	if strings.ContainsAny(text, "-(−") {
		number = "-" + number
	}
	return warehouse.NewValue(warehouse.Decimal, number)
}
