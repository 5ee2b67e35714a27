package rules

import (
	"slices"

	"github.com/shopspring/decimal"

	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/warehouse/sqltext"
)

// formula is arithmetic on aggregates. Sluice computes its value from parts that the engine returns
// without rounding them.
type formula struct {
	sqltext.Formula
	operands []formula

	// These describe an aggregate's argument.
	floatBits int
	computed  bool // it is more than a column
	isTime    bool
	widened   string // the argument in a type in which its sum cannot overflow
}

// formulaOf returns nil where the engine's own answer is exact, or cannot be worked out from parts.
func (v View) formulaOf(sql string) *formula {
	parsed, ok := v.Dialect.Syntax().Formula(sql)
	if !ok || parsed.Operation == sqltext.Extreme {
		return nil
	}
	f := v.typedFormula(parsed)
	mayBeRounded := f.isCoarse() || f.has(func(node formula) bool { return node.floatBits != 0 })
	// Without arithmetic there is nothing to round, as in coalesce(max(x), 0).
	calculates := f.has(func(node formula) bool {
		return !slices.Contains([]sqltext.Operation{sqltext.Constant, sqltext.Extreme, sqltext.Coalesce}, node.Operation)
	})
	if !mayBeRounded || !calculates || f.has(func(node formula) bool { return node.isTime }) {
		return nil
	}
	return &f
}

func (v View) typedFormula(parsed sqltext.Formula) formula {
	f := formula{Formula: parsed, operands: mapped(parsed.Operands, v.typedFormula)}
	if f.Argument == "" || f.Operation == sqltext.RowCount {
		return f
	}
	words := v.Dialect.Syntax().Operands(f.Argument)
	f.floatBits = v.floatBits(words)
	f.widened = v.Dialect.Widen(f.Argument)
	f.computed = len(words) > 1
	if len(words) == 1 {
		c, _ := v.Column(words[0])
		f.isTime = c.Class.IsTime()
	}
	return f
}

func (f formula) has(wanted func(formula) bool) bool {
	return wanted(f) || slices.ContainsFunc(f.operands, func(operand formula) bool { return operand.has(wanted) })
}

// isCoarse reports whether the engine's own answer can be far off. MySQL rounds a small average or
// quotient to 0, and PostgreSQL adds 32-bit floats in 32 bits, which loses whole rows of a large table.
func (f formula) isCoarse() bool {
	return f.has(func(node formula) bool {
		return node.Operation == sqltext.Average || node.Operation == sqltext.Divide || node.Operation == sqltext.Sum && node.floatBits == 32
	})
}

// parts lists the SQL whose values evaluate needs: the operands' parts, and then the node's own.
func (f formula) parts() []string {
	return slices.Concat(append(mapped(f.operands, formula.parts), f.ownParts())...)
}

// keepsRemainder is 0 on an engine that divides whole numbers without a remainder, and 1 on any
// other.
const keepsRemainder = "CASE WHEN 1 / 2 > 0 THEN 1 ELSE 0 END"

// ownParts returns the SQL that the node itself needs. An exact average needs its count and its
// sum. A sum or average of floats needs their count, the sum of their nearest whole numbers, the
// sum of what is left over, and the sum of their absolute values. Whole numbers add up exactly in
// any order, and what is left over is small. The factor 1e0 turns a 32-bit float into a 64-bit one.
func (f formula) ownParts() []string {
	sum := func(argument string) string { return "sum(" + argument + ")" + f.Filter }
	count := "count(" + f.Argument + ")" + f.Filter
	switch {
	case f.Operation == sqltext.Divide:
		return []string{keepsRemainder}
	case f.Argument == "":
		return nil
	case f.addsFloats():
		wide := "(" + f.Argument + ") * 1e0"
		whole := "floor(" + wide + " + 0.5)"
		return []string{count, sum(whole), sum(wide + " - " + whole), sum("abs(" + wide + ")")}
	case f.Operation == sqltext.Average:
		return []string{count, sum(f.widened)}
	}
	return []string{f.SQL}
}

func (f formula) addsFloats() bool {
	return f.floatBits != 0 && (f.Operation == sqltext.Sum || f.Operation == sqltext.Average)
}

// estimate is a number, and how far from it the true one may lie.
type estimate struct{ number, margin decimal.Decimal }

// nodeValue is the value of a node of a formula.
type nodeValue struct {
	estimate
	null    bool
	integer bool // the engine gives it a type of whole numbers
}

// evaluate computes the formula from the values of its parts, which were taken over this many rows.
// It reports false if a part is not a finite number, or if a divisor may be 0.
func (f formula) evaluate(rows int64, parts []warehouse.Value) (nodeValue, bool) {
	var operands []nodeValue
	for _, operand := range f.operands {
		size := len(operand.parts())
		value, ok := operand.evaluate(rows, parts[:size])
		if !ok {
			return nodeValue{}, false
		}
		operands = append(operands, value)
		parts = parts[size:]
	}
	switch {
	case f.Operation == sqltext.Constant:
		number, ok := parseNumber(f.SQL)
		return nodeValue{estimate: estimate{number: number}, integer: number.Exponent() == 0}, ok
	case len(operands) == 0:
		return f.evaluateAggregate(rows, parts)
	case f.Operation == sqltext.Absolute:
		operands[0].number = operands[0].number.Abs()
		return operands[0], true
	}
	return f.combine(operands[0], operands[1], parts)
}

func (f formula) combine(a, b nodeValue, parts []warehouse.Value) (nodeValue, bool) {
	result := nodeValue{integer: a.integer && b.integer}
	switch {
	case f.Operation == sqltext.Coalesce && a.null:
		result.estimate, result.null = b.estimate, b.null
	case f.Operation == sqltext.Coalesce:
		result.estimate = a.estimate
	case f.Operation == sqltext.NullIf:
		result.estimate = a.estimate
		result.null = a.null || !b.null && a.number.Equal(b.number)
	case a.null || b.null:
		result.null = true
	case f.Operation == sqltext.Add:
		result.estimate = estimate{a.number.Add(b.number), a.margin.Add(b.margin)}
	case f.Operation == sqltext.Subtract:
		result.estimate = estimate{a.number.Sub(b.number), a.margin.Add(b.margin)}
	case f.Operation == sqltext.Multiply:
		result.estimate = a.times(b.estimate)
	case b.number.Abs().LessThanOrEqual(b.margin):
		return nodeValue{}, false
	case result.integer && parts[0].Raw() == "0":
		result.number, _ = a.number.QuoRem(b.number, 0)
	default:
		result = nodeValue{estimate: a.over(b.estimate)}
	}
	return result, true
}

func (e estimate) times(factor estimate) estimate {
	margin := e.margin.Mul(factor.number.Abs().Add(factor.margin)).Add(factor.margin.Mul(e.number.Abs()))
	return estimate{e.number.Mul(factor.number), margin}
}

// over divides by an estimate whose margin does not reach 0.
func (e estimate) over(divisor estimate) estimate {
	const extraPlaces = 30
	wholeDigits := max(int32(divisor.number.NumDigits())+divisor.number.Exponent(), 0) //nolint:gosec // a count of digits
	places := extraPlaces - min(e.number.Exponent(), 0) + wholeDigits
	quotient := e.number.DivRound(divisor.number, places)
	margin := e.margin.Add(quotient.Abs().Mul(divisor.margin)).DivRound(divisor.number.Abs().Sub(divisor.margin), places)
	return estimate{quotient, margin.Add(decimal.New(1, -places))}
}

func (f formula) evaluateAggregate(rows int64, parts []warehouse.Value) (nodeValue, bool) {
	last := parts[len(parts)-1]
	if last.IsNull() || len(parts) > 1 && parts[0].Int() == 0 {
		return nodeValue{null: true}, true
	}
	numbers := make([]decimal.Decimal, len(parts))
	for i, part := range parts {
		number, finite := part.Number()
		if !finite || !part.Class.IsNumber() {
			return nodeValue{}, false
		}
		numbers[i] = number
	}
	e := estimate{number: numbers[len(numbers)-1]}
	switch {
	case f.addsFloats():
		e = estimate{numbers[1].Add(numbers[2]), f.floatMargin(numbers[0].InexactFloat64(), numbers[3])}
	case last.Class == warehouse.Float && f.Operation == sqltext.Extreme:
		e.margin = e.number.Abs().Mul(decimal.NewFromFloat(f.storingError()))
	case last.Class == warehouse.Float:
		e.margin = e.number.Abs().Mul(decimal.NewFromFloat(float64(rows+fewRoundings) * roundoff(64)))
	}
	if f.Operation == sqltext.Average {
		return nodeValue{estimate: e.over(estimate{number: numbers[0]})}, true
	}
	return nodeValue{estimate: e, integer: last.Class == warehouse.Integer}, true
}

// roundoff is the greatest relative error of rounding once to a float of this size.
func roundoff(bits int) float64 {
	if bits == 32 {
		return 0x1p-24
	}
	return 0x1p-53
}

// fewRoundings allows for the arithmetic within a row, or on the aggregates' results.
const fewRoundings = 4

// storingError is the greatest relative error of one row's value of an aggregate's argument.
func (f formula) storingError() float64 {
	if f.computed {
		return fewRoundings * roundoff(f.floatBits)
	}
	return roundoff(f.floatBits)
}

// floatMargin bounds the error of storing each value as a float, and that of adding them up.
func (f formula) floatMargin(rows float64, size decimal.Decimal) decimal.Decimal {
	inexact := size
	if size.InexactFloat64()+rows < 0x1p53 { // up to here a float holds every whole number
		inexact = decimal.Min(size, decimal.NewFromFloat(rows/2))
	}
	return size.Mul(decimal.NewFromFloat(f.storingError())).Add(inexact.Mul(decimal.NewFromFloat((rows + 1) * roundoff(64))))
}
