package rules

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// maxListed is the longest list that Oracle takes after IN.
const maxListed = 1000

func textValue(text string) warehouse.Value { return warehouse.NewValue(warehouse.Text, text) }

func decimalValue(n decimal.Decimal) warehouse.Value {
	return warehouse.NewValue(warehouse.Decimal, n.String())
}

// parseNumber reads a number of the config, where YAML lets 1_000 stand for 1000.
func parseNumber(text string) (decimal.Decimal, bool) {
	return textValue(strings.ReplaceAll(text, "_", "")).Number()
}

// numberOf reads a measured value, in which true is 1.
func numberOf(v warehouse.Value) (decimal.Decimal, bool) {
	if v.Class == warehouse.Bool {
		return boolAsNumber(v.Raw() == "true"), true
	}
	return v.Number()
}

func boolAsNumber(truth bool) decimal.Decimal {
	if truth {
		return decimal.NewFromInt(1)
	}
	return decimal.Zero
}

// bitsAsNumber turns all the bits of a bit(n), such as 0101, into their number. No number
// that fits in n bits is written with n digits, so the two forms cannot be confused.
func bitsAsNumber(text string, c warehouse.Column) string {
	number, err := strconv.ParseUint(text, 2, 64)
	if err != nil || c.BuiltInType() != fmt.Sprintf("bit(%d)", len(text)) {
		return text
	}
	return strconv.FormatUint(number, 10)
}

// in is the condition that a column's value is exactly one of these.
func (v View) in(c warehouse.Column, values []warehouse.Value) string {
	if comparer, ok := v.Dialect.(warehouse.Comparer); ok {
		return comparer.In(c, values)
	}
	literals := mapped(values, func(value warehouse.Value) string { return v.Dialect.Literal(value, c) })
	var lists []string
	for some := range slices.Chunk(literals, maxListed) {
		lists = append(lists, v.Dialect.Exact(c)+" IN ("+list(some)+")")
	}
	return Or(lists...)
}

// valueFor reads a text of the config as a value of a column's type.
func (v View) valueFor(text string, c warehouse.Column) (warehouse.Value, bool) {
	switch truth, notBool := strconv.ParseBool(strings.TrimSpace(text)); {
	case c.Class.IsNumber():
		n, ok := parseNumber(text)
		if !ok && notBool == nil && len(text) > 1 { // MySQL's BOOLEAN is a number
			n, ok = boolAsNumber(truth), true
		}
		return decimalValue(n), ok
	case c.Class.IsTime():
		t, ok := textValue(text).Time(v.zone)
		if hour, minute, second := t.Clock(); c.Class == warehouse.Date && hour+minute+second+t.Nanosecond() > 0 {
			c.Class = warehouse.Timestamp
		}
		return warehouse.TimeValue(t, c.Class), ok
	case c.Class == warehouse.Bool:
		return warehouse.NewValue(warehouse.Bool, strconv.FormatBool(truth)), notBool == nil
	case c.Class == warehouse.UUID:
		return textValue(warehouse.CanonicalUUID(text)), true
	}
	return textValue(text), c.Class == warehouse.Text || c.Class == warehouse.Null
}
