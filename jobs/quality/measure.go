package quality

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/sluicebot/sluice/jobs/schedule"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// measureSQL is a user's aggregate, with what is known about how precise its value is.
//
// Engines round an average differently, and a sum of floats depends on the order of the rows.
// So where the aggregate only adds sums and averages, the same scan also takes their parts,
// from which the value is worked out here. Any other aggregate has a margin for its rounding.
type measureSQL struct {
	sql       string
	zone      *time.Location
	floatBits int  // of the narrowest float that it is computed from; 0 if none is known
	adds      bool // it adds up rows, so floats gather errors
	divides   bool // it divides, and leaves the rounding to the engine
	uuids     bool // it is the least or greatest of a column of UUIDs
	sums      []sumTerm
}

// sumTerm is one of the sums or averages that an aggregate is made of.
type sumTerm struct {
	warehouse.Sum
	floatBits int
	computed  bool // its argument is more than a column
}

var (
	addingFunction   = regexp.MustCompile(`(?i)^(sum|avg|total|std|var|covar|corr|regr_)`)
	roundingFunction = regexp.MustCompile(`(?i)^(round|trunc|truncate|floor|ceil|ceiling|cast|convert|numeric|decimal)$`)
	floatTypeBits    = map[string]int{"real": 32, "float4": 32, "float8": 64, "float": 64, "double": 64}
)

// measure renders an aggregate of the user's. It refuses only the plainest of expressions that are none.
func (v view) measure(sql schedule.Template) (string, error) {
	aggregate, err := v.expression(sql)
	if err != nil || strings.Contains(strings.TrimLeft(aggregate, "( "), "(") || v.mentions(aggregate, "select") {
		return aggregate, err
	}
	for _, word := range v.dialect.Syntax().Words(aggregate) {
		if c, err := v.Column(word); err == nil {
			return "", warehouse.NotAggregated(c)
		}
	}
	return aggregate, nil
}

// prepareMeasure is measure for an aggregate that is going to be judged. The session is nil for a plan.
func (v view) prepareMeasure(ctx context.Context, s warehouse.Session, template schedule.Template) (measureSQL, error) {
	sql, err := v.measure(template)
	if err == nil {
		err = warehouse.CheckAggregate(ctx, s, v.dialect, v.Table, sql)
	}
	if err != nil {
		return measureSQL{}, err
	}
	syntax := v.dialect.Syntax()
	words := syntax.Operands(sql)
	functions := slices.DeleteFunc(slices.Clone(words), v.isColumn)
	m := measureSQL{sql: sql, zone: v.zone, floatBits: v.floatBits(words), sums: v.sumTerms(sql)}
	m.adds = slices.ContainsFunc(functions, addingFunction.MatchString)
	m.divides = (syntax.Divides(sql) || v.mentions(sql, "avg")) && !slices.ContainsFunc(functions, roundingFunction.MatchString)
	if len(words) == 2 {
		c, _ := v.Column(words[1])
		m.uuids = c.Class == warehouse.UUID
	}
	return m, nil
}

func (v view) isColumn(word string) bool {
	return slices.ContainsFunc(v.Columns, func(c warehouse.Column) bool { return strings.EqualFold(c.Name, word) })
}

// floatBits is the size of the narrowest float among these columns and names of types, or 0.
func (v view) floatBits(words []string) (narrowest int) {
	for _, word := range words {
		bits := floatTypeBits[strings.ToLower(word)]
		if v.isColumn(word) {
			c, _ := v.Column(word)
			bits = v.dialect.FloatBits(c)
		}
		if bits != 0 && (narrowest == 0 || bits < narrowest) {
			narrowest = bits
		}
	}
	return narrowest
}

// sumTerms returns none where the engine's own answer is exact, or cannot be worked out from parts.
func (v view) sumTerms(sql string) []sumTerm {
	var terms []sumTerm
	for _, sum := range v.dialect.Syntax().Sums(sql) {
		words := v.dialect.Syntax().Operands(sum.Argument)
		if len(words) == 1 {
			if c, _ := v.Column(words[0]); c.Class.IsTime() {
				return nil
			}
		}
		terms = append(terms, sumTerm{Sum: sum, floatBits: v.floatBits(words), computed: len(words) > 1})
	}
	if !slices.ContainsFunc(terms, func(t sumTerm) bool { return t.Average || t.floatBits != 0 }) {
		return nil
	}
	return terms
}

// isCoarse reports whether the engine's own answer can be far off. MySQL rounds a small average
// to 0, and PostgreSQL adds 32-bit floats in 32 bits, which loses whole rows of a large table.
func (m measureSQL) isCoarse() bool {
	return slices.ContainsFunc(m.sums, func(t sumTerm) bool { return t.Average || t.floatBits == 32 })
}

// parts lists the aggregates that are selected beside the user's.
func (m measureSQL) parts() []string { return slices.Concat(mapped(m.sums, sumTerm.parts)...) }

// parts of an exact term are its count and sum. Those of floats are their count, the sum of
// their nearest whole numbers, the sum of what is left, and the sum of their sizes. Whole
// numbers add up exactly in any order, and the rest is small. The factors widen narrow types.
func (t sumTerm) parts() []string {
	sum := func(argument string) string { return "sum(" + argument + ")" + t.Filter }
	count := "count(" + t.Argument + ")" + t.Filter
	if t.floatBits == 0 {
		return []string{count, sum("(" + t.Argument + ") * 1.0")}
	}
	wide := "(" + t.Argument + ") * 1e0"
	whole := "floor(" + wide + " + 0.5)"
	return []string{count, sum(whole), sum(wide + " - " + whole), sum("abs(" + wide + ")")}
}

// estimate is a number, and how far from it the true one may lie.
type estimate struct{ number, margin decimal.Decimal }

// roundoff is the greatest relative error of rounding once to a float of this size.
func roundoff(bits int) float64 {
	if bits == 32 {
		return 0x1p-24
	}
	return 0x1p-53
}

// fewRoundings allows for the arithmetic within a row, or on the aggregates' results.
const fewRoundings = 4

// estimate works a term out from the values of its parts. It reports false if one is not finite.
func (t sumTerm) estimate(parts []warehouse.Value) (estimate, bool) {
	if parts[0].Int() == 0 {
		return estimate{}, true
	}
	numbers := make([]decimal.Decimal, len(parts))
	for i, part := range parts {
		var ok bool
		if numbers[i], ok = part.Number(); !ok {
			return estimate{}, false
		}
	}
	rows, e := numbers[0].InexactFloat64(), estimate{number: numbers[1]}
	switch {
	case t.floatBits != 0:
		e.number = e.number.Add(numbers[2])
		e.margin = t.floatMargin(rows, numbers[3])
	case parts[1].Class == warehouse.Float:
		e.margin = e.number.Abs().Mul(decimal.NewFromFloat((rows + fewRoundings) * roundoff(64)))
	}
	if t.Average {
		const extraPlaces = 30
		places := extraPlaces - min(e.number.Exponent(), 0)
		e.number = e.number.DivRound(numbers[0], places)
		e.margin = e.margin.DivRound(numbers[0], places).Add(decimal.New(1, -places))
	}
	if t.Negated {
		e.number = e.number.Neg()
	}
	return e, true
}

// floatMargin bounds the error of storing each value as a float, and that of adding them up.
func (t sumTerm) floatMargin(rows float64, size decimal.Decimal) decimal.Decimal {
	stored := roundoff(t.floatBits)
	if t.computed {
		stored *= fewRoundings
	}
	inexact := size
	if size.InexactFloat64()+rows < 0x1p53 { // up to here a float holds every whole number
		inexact = decimal.Min(size, decimal.NewFromFloat(rows/2))
	}
	return size.Mul(decimal.NewFromFloat(stored)).Add(inexact.Mul(decimal.NewFromFloat((rows + 1) * roundoff(64))))
}

// measurement is the value that an aggregate had.
type measurement struct {
	value     warehouse.Value
	operand   warehouse.Operand
	estimate       // its number is set only if fromParts
	fromParts bool // the value was worked out here
}

// read interprets an aggregate's value over so many rows. The parts may be nil.
func (m measureSQL) read(value warehouse.Value, rows int64, parts []warehouse.Value) measurement {
	found := measurement{value: value, operand: warehouse.Operand{Class: value.Class, Zone: m.zone}}
	switch {
	case value.Class == warehouse.Float:
		found.operand.FloatBits = m.floatBits
	case value.Class == warehouse.Text && m.uuids:
		found.operand.Class = warehouse.UUID
	}
	mayBeRounded := len(parts) > 0 || m.divides || value.Class == warehouse.Float
	if !value.Class.IsNumber() || !mayBeRounded {
		return found
	}
	number, finite := value.Number()
	if !finite {
		return found
	}
	found.estimate, found.fromParts = m.fromParts(value, parts)
	switch {
	case !found.fromParts:
		found.margin = m.margin(value.Class, number, rows)
	case found.operand.FloatBits == 32 && number.Sub(found.number).Abs().GreaterThan(found.margin):
		found.value = warehouse.FloatValue(found.number.InexactFloat64(), 32)
	}
	return found
}

func (m measureSQL) fromParts(value warehouse.Value, parts []warehouse.Value) (total estimate, ok bool) {
	isFloat := func(v warehouse.Value) bool { return v.Class == warehouse.Float }
	if len(parts) == 0 || !isFloat(value) && slices.ContainsFunc(parts, isFloat) { // the value is the more exact
		return estimate{}, false
	}
	for _, term := range m.sums {
		count := len(term.parts())
		e, ok := term.estimate(parts[:count])
		if !ok {
			return estimate{}, false
		}
		total = estimate{total.number.Add(e.number), total.margin.Add(e.margin)}
		parts = parts[count:]
	}
	return total, true
}

// margin is how far the engine's own arithmetic may have moved a value.
func (m measureSQL) margin(class warehouse.Class, number decimal.Decimal, rows int64) decimal.Decimal {
	// MySQL rounds a quotient to four places. One with fewer may just have come out even.
	const fewestPlaces = 4
	switch {
	case class == warehouse.Float && m.adds:
		relative := fewRoundings*roundoff(m.floatBits) + float64(rows)*roundoff(64)
		return number.Abs().Mul(decimal.NewFromFloat(relative))
	case class == warehouse.Decimal && m.divides && number.Exponent() <= -fewestPlaces:
		return decimal.New(5, number.Exponent()-1)
	}
	return decimal.Zero
}

// measureInScan adds an aggregate's parts to the table's scan, and returns the means to read
// the measurement once the rule is judged. The rule's probe must ask for the aggregate itself.
func (e *evaluation) measureInScan(m measureSQL) func() measurement {
	tallies := mapped(m.parts(), func(part string) *tally { return e.tally(tallyKey{aggregate: part, over: e.where}) })
	return func() measurement {
		var parts []warehouse.Value
		if !slices.ContainsFunc(tallies, func(t *tally) bool { return !t.done }) {
			parts = mapped(tallies, func(t *tally) warehouse.Value { return t.value })
		}
		found := m.read(e.value, e.result.Checked, parts)
		if found.value != e.value {
			e.value = found.value
			e.result.Value = e.shown(e.value)
		}
		return found
	}
}

// agreement is how two measurements compare.
type agreement struct {
	agree      bool
	difference warehouse.Value // NULL unless both are numbers, and differ by more than rounding
}

// compareMeasurements reports whether they are the same, at the precision that both have, or within a tolerance.
func compareMeasurements(own, other measurement, tolerance margin) (agreement, error) {
	comparison, err := warehouse.NewComparison(own.operand, other.operand)
	if err != nil {
		return agreement{}, fmt.Errorf("the two sides give different types: %w; cast one of them", err)
	}
	isNaN := own.value.Class.IsNumber() && own.value.Raw() == "NaN"
	if (!own.fromParts || !other.fromParts) && comparison.Equal(own.value, other.value) {
		return agreement{agree: !isNaN}, nil
	}
	a, b, numbers := comparison.Numbers(own.value, other.value)
	if !numbers {
		return agreement{}, nil
	}
	shown := a.Sub(b)
	if own.fromParts {
		a = own.number
	}
	if other.fromParts {
		b = other.number
	}
	excess := a.Sub(b).Abs().Sub(own.margin).Sub(other.margin)
	if !excess.IsPositive() {
		return agreement{agree: true}, nil
	}
	if shown.IsZero() { // the engines' rounding hides it
		const places = 12
		shown = a.Sub(b).Round(places)
	}
	return agreement{tolerance.covers(excess, b), warehouse.NewValue(warehouse.Decimal, shown.String())}, nil
}
