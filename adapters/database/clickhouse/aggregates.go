package clickhouse

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/sluicebot/sluice/jobs/warehouse/sqltext"
)

// zeroOnEmpty matches the functions that give 0, 1970, an empty text or NaN over no rows,
// where standard SQL gives NULL. Counts are not among them, nor those that give an array.
var zeroOnEmpty = regexp.MustCompile(`^(sum|sumkahan|sumwithoverflow|avg|avgweighted|min|max|argmin|argmax|` +
	`any|anylast|anyheavy|any_value|first_value|last_value|groupbit(and|or|xor)|bit_(and|or|xor)|corr|` +
	`(stddev|var|covar)_?(pop|samp)(stable)?|(median|quantile)(exact|tdigest|timing|deterministic|bfloat16)?(low|high|weighted|inclusive|exclusive)?)` +
	`(distinct|array|merge)?(if)?$`)

var (
	sumFunctions     = regexp.MustCompile(`^sum(distinct)?(if)?$`)
	averageFunctions = regexp.MustCompile(`^avg(distinct)?(if)?$`)
	hashCall         = regexp.MustCompile(`(?i)^\w*(hash|md5|fingerprint)\w*\s*\(`)
)

// Measure makes an aggregate NULL over no rows, and keeps sums and averages from wrapping around.
// The setting aggregate_functions_null_for_empty would do the first, but old servers and read-only
// accounts lack it, and it also changes what views and conditions mean.
func (d dialect) Measure(sql string) string {
	o := d.Syntax().Outline(sql)
	counts := countsRows(o)
	var edits []sqltext.Edit
	for _, call := range o.AggregateCalls(zeroOnEmpty) {
		call.Text = d.withoutOverflow(call)
		// A group always has rows. In a count, NULL would hide the rows that it is looking for.
		if !call.Grouped && (!counts || !call.Nested) {
			call.Text = fmt.Sprintf("if(%s = 0, NULL, %s)", rowsSeenBy(call), call.Text)
		}
		edits = append(edits, call.Edit)
	}
	return o.Apply(edits)
}

// Widen leaves the number as it is. A factor of 1.0 would make it a float here, and Measure widens a sum anyway.
func (dialect) Widen(number string) string { return "(" + number + ")" }

// countsRows reports whether the SQL is a query whose result starts with a count.
func countsRows(o sqltext.Outline) bool {
	for i := range o.Len() {
		if o.Is(i, "select") && o.Place(i).Opener < 0 {
			return o.Is(i+1, "count", "countIf")
		}
	}
	return false
}

// rowsSeenBy counts the rows that an aggregate reads. For sumIf that is all rows: if none meets its
// condition, 0 is the right answer, as it is for sum(CASE … ELSE 0 END).
func rowsSeenBy(call sqltext.AggregateCall) string {
	if strings.HasSuffix(call.Name, "if") && !strings.HasPrefix(call.Name, "sum") {
		return "countIf(" + call.Arguments[len(call.Arguments)-1] + ")" + call.Filter
	}
	if call.Filter != "" {
		return "count(1)" + call.Filter
	}
	return "count()"
}

// withoutOverflow adds up in a wider type where it can, and otherwise turns an overflow into an
// error. ClickHouse adds integers in 64 bits and decimals in 128, and silently wraps around.
func (d dialect) withoutOverflow(call sqltext.AggregateCall) string {
	argument := call.Arguments[0]
	isSum, isAverage := sumFunctions.MatchString(call.Name), averageFunctions.MatchString(call.Name)
	value, estimate := call.On(argument), call.On("toFloat64("+argument+")")
	switch {
	case !isSum && !isAverage:
		return value
	case isSum && hashCall.MatchString(argument): // a checksum is meant to wrap around
		return value
	case d.old && isAverage:
		return estimate
	case !d.old && (isAverage || call.Whole): // a wide integer cannot be multiplied by 0.5, say
		value = call.On(widened(argument))
	}
	// The same sum in floats cannot wrap around, so the two are far apart only if the exact one did.
	overflows := fmt.Sprintf("ifNull(abs(toFloat64(%s) - %s) > 1e18 + abs(toFloat64(%[1]s)) / 2, 0)", value, estimate)
	if !d.old {
		overflows += ", 'the sum overflows its type; cast its argument to a wider one, such as Int256 or Float64'"
	}
	return "(" + value + " + throwIf(" + overflows + "))"
}

// widened adds a zero of the next wider type to a large number. The server chooses that type before
// it reads a row, so the type of the user's expression need not be known here. Without materialize,
// the server would move the addition out of the sum.
func widened(number string) string {
	const widerType = `multiIf(%[1]s LIKE '%%Int64%%', 'Int128', %[1]s LIKE '%%Int128%%', 'Int256', match(%[1]s, 'Decimal.(19|[23][0-9])'), 'Decimal256(0)', 'UInt8')`
	return "(" + number + ") + materialize(CAST(0, " + fmt.Sprintf(widerType, "toTypeName("+number+")") + "))"
}
