package clickhouse

import (
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// ClickHouse casts one side of a comparison to the type of the other. Releases differ in how they
// round or wrap a value that does not fit, so this file always gives both sides the same type.

// exactNumber is an integer, decimal or time column as a number with a fixed count of decimals.
type exactNumber struct {
	sql             string
	typeName        string // of sql
	scale           int32
	least, greatest decimal.Decimal
}

var (
	integerType    = regexp.MustCompile(`^(U?)Int(\d+)$`)
	decimalType    = regexp.MustCompile(`^Decimal\((\d+), ?(\d+)\)$`)
	dateTime64Type = regexp.MustCompile(`^DateTime64\((\d)`)
)

// exactNumberOf counts a date in days and an instant in seconds, both since 1970. It reports
// false for a column of any other type.
func exactNumberOf(c warehouse.Column) (exactNumber, bool) {
	switch fraction := dateTime64Type.FindStringSubmatch(c.Type); {
	case c.Type == "":
		return exactNumber{}, false
	case c.Class == warehouse.Date:
		c.SQL, c.Type = "toInt32("+c.SQL+")", "Int32"
	case fraction != nil:
		c.SQL, c.Type = "toDecimal128("+c.SQL+", "+fraction[1]+")", "Decimal(38, "+fraction[1]+")"
	case c.Class == warehouse.Instant:
		c.SQL, c.Type = "toUInt32("+c.SQL+")", "UInt32"
	}
	n := exactNumber{sql: c.SQL, typeName: c.Type}
	if size := integerType.FindStringSubmatch(c.Type); size != nil {
		bits, _ := strconv.Atoi(size[2])
		count := new(big.Int).Lsh(big.NewInt(1), uint(bits))
		if size[1] == "" { // a signed type has half of its values below zero
			n.least = decimal.NewFromBigInt(count.Rsh(count, 1), 0).Neg()
		}
		n.greatest = decimal.NewFromBigInt(count, 0).Sub(decimal.NewFromInt(1))
		return n, true
	}
	size := decimalType.FindStringSubmatch(c.Type)
	if size == nil {
		return exactNumber{}, false
	}
	precision, _ := strconv.Atoi(size[1])
	scale, _ := strconv.Atoi(size[2])
	// Arithmetic can put more digits into a column than it declares, up to what its storage holds.
	for _, stored := range []int{9, 18, 38, 76} {
		if precision <= stored {
			precision = stored
			break
		}
	}
	n.typeName = fmt.Sprintf("Decimal(%d, %d)", precision, scale)
	n.scale = int32(scale)
	n.greatest = decimal.RequireFromString(strings.Repeat("9", precision)).Shift(-n.scale)
	n.least = n.greatest.Neg()
	return n, true
}

// holds reports whether the column could have exactly this value.
func (n exactNumber) holds(value decimal.Decimal) bool {
	return value.Equal(value.Truncate(n.scale)) && n.least.LessThanOrEqual(value) && value.LessThanOrEqual(n.greatest)
}

// literal writes a value that the column holds. A bare 0.1, or a very long number, would be a Float64.
func (n exactNumber) literal(value decimal.Decimal) string {
	if integerType.MatchString(n.typeName) && value.BigInt().IsInt64() {
		return value.String()
	}
	return "CAST('" + value.String() + "' AS " + n.typeName + ")"
}

// numberFor converts a value of the config to the unit of exactNumberOf.
func (d dialect) numberFor(c warehouse.Column, v warehouse.Value) decimal.Decimal {
	if !c.Class.IsTime() {
		number, _ := v.Number()
		return number
	}
	t, _ := v.Time(d.zone)
	if c.Class != warehouse.Date {
		return decimal.NewFromInt(t.Unix()).Add(decimal.New(int64(t.Nanosecond()), -9))
	}
	const secondsADay = 24 * 60 * 60
	days := decimal.NewFromInt(time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC).Unix() / secondsADay)
	if v.Class != warehouse.Date { // it has a time of day, and so lies between two dates
		return days.Add(decimal.New(5, -1))
	}
	return days
}

// Beyond rounds the bound inwards, to the nearest value that the column can hold.
func (d dialect) Beyond(c warehouse.Column, bound warehouse.Value, upper bool) string {
	n, exact := exactNumberOf(c)
	if !exact && upper {
		return c.SQL + " > " + d.Literal(bound, c)
	}
	if !exact {
		return c.SQL + " < " + d.Literal(bound, c)
	}
	switch limit := d.numberFor(c, bound); {
	case upper && limit.LessThan(n.least), !upper && limit.GreaterThan(n.greatest):
		return n.sql + " IS NOT NULL"
	case upper:
		return n.sql + " > " + n.literal(decimal.Min(limit.RoundFloor(n.scale), n.greatest))
	default:
		return n.sql + " < " + n.literal(decimal.Max(limit.RoundCeil(n.scale), n.least))
	}
}

// In leaves out the values that the column cannot hold.
func (d dialect) In(c warehouse.Column, values []warehouse.Value) string {
	n, exact := exactNumberOf(c)
	if !exact {
		n.sql = d.Exact(c)
	}
	var literals []string
	for _, v := range values {
		if !exact {
			literals = append(literals, d.Literal(v, c))
		} else if number := d.numberFor(c, v); n.holds(number) {
			literals = append(literals, n.literal(number))
		}
	}
	if len(literals) == 0 {
		return "1 = 0"
	}
	return n.sql + " IN (" + strings.Join(literals, ", ") + ")"
}

// Align converts both keys to the cheapest type that holds every value of either.
func (d dialect) Align(a, b warehouse.Column) (left, right string, ok bool) {
	if a.Type == b.Type || a.Class == warehouse.Text {
		return d.Exact(a), d.Exact(b), true
	}
	first, firstExact := exactNumberOf(a)
	second, secondExact := exactNumberOf(b)
	if !firstExact || !secondExact {
		return "", "", false
	}
	scale := max(first.scale, second.scale)
	greatest := decimal.Max(first.greatest, second.greatest).Shift(scale)
	switch {
	case scale == 0 && greatest.BigInt().IsInt64():
		return "toInt64(" + first.sql + ")", "toInt64(" + second.sql + ")", true
	case a.Class == warehouse.Instant || greatest.LessThan(decimal.New(1, 38)):
		return fmt.Sprintf("toDecimal128(%s, %d)", first.sql, scale), fmt.Sprintf("toDecimal128(%s, %d)", second.sql, scale), true
	}
	return first.text(), second.text(), true
}

// text writes the number so that equal ones of any types have the same text.
func (n exactNumber) text() string {
	if n.scale == 0 {
		return "toString(" + n.sql + ")"
	}
	// Some releases print trailing zeros.
	return "replaceRegexpOne(toString(" + n.sql + `), '([.][0-9]*[1-9])0+$|[.]0+$', '\\1')`
}
