package rules

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// measureSQL is a user's aggregate, with what is known about how precise its value is.
//
// Engines round an average differently, and a sum of floats depends on the order of the rows.
// So where the SQL is plain arithmetic on the usual aggregates, the same scan also takes their parts,
// from which the value is worked out here. Any other aggregate has a margin for its rounding.
type measureSQL struct {
	sql       string
	zone      *time.Location
	floatBits int      // of the narrowest float that it is computed from; 0 if none is known
	adds      bool     // it adds up rows, so floats gather errors
	divides   bool     // it divides, and leaves the rounding to the engine
	uuids     bool     // it is the least or greatest of a column of UUIDs
	formula   *formula // nil where the engine's own answer is used
}

var (
	addingFunction   = regexp.MustCompile(`(?i)^(sum|avg|total|std|var|covar|corr|regr_)`)
	roundingFunction = regexp.MustCompile(`(?i)^(round|trunc|truncate|floor|ceil|ceiling|cast|convert|numeric|decimal)$`)
	floatTypeBits    = map[string]int{"real": 32, "float4": 32, "float8": 64, "float": 64, "double": 64}
)

// measure renders an aggregate of the user's. It refuses an expression that names a column and calls no function.
func (v View) measure(sql schedule.Template) (string, error) {
	aggregate, err := v.expression(sql)
	if err != nil || strings.Contains(strings.TrimLeft(aggregate, "( "), "(") || v.Mentions(aggregate, "select") {
		return aggregate, err
	}
	if columns := v.columnsIn(aggregate); len(columns) > 0 {
		return "", warehouse.NotAggregated(columns[0])
	}
	return aggregate, nil
}

// prepareMeasure is measure for an aggregate that is going to be judged.
func (v View) prepareMeasure(ctx context.Context, template schedule.Template) (measureSQL, error) {
	sql, err := v.measure(template)
	if err == nil {
		err = warehouse.CheckAggregate(ctx, v.Session, v.Dialect, v.Table, sql)
	}
	if err != nil {
		return measureSQL{}, err
	}
	syntax := v.Dialect.Syntax()
	words := syntax.Operands(sql)
	functions := slices.DeleteFunc(slices.Clone(words), v.isColumn)
	m := measureSQL{sql: sql, zone: v.zone, floatBits: v.floatBits(words), formula: v.formulaOf(sql)}
	m.adds = slices.ContainsFunc(functions, addingFunction.MatchString)
	m.divides = (syntax.Divides(sql) || v.Mentions(sql, "avg")) && !slices.ContainsFunc(functions, roundingFunction.MatchString)
	if len(words) == 2 {
		c, _ := v.Column(words[1])
		m.uuids = c.Class == warehouse.UUID
	}
	return m, nil
}

func (v View) isColumn(word string) bool {
	return slices.ContainsFunc(v.Columns, func(c warehouse.Column) bool { return strings.EqualFold(c.Name, word) })
}

// floatBits is the size of the narrowest float among these columns and names of types, or 0.
func (v View) floatBits(words []string) (narrowest int) {
	for _, word := range words {
		bits := floatTypeBits[strings.ToLower(word)]
		if v.isColumn(word) {
			c, _ := v.Column(word)
			bits = v.Dialect.FloatBits(c)
		}
		if bits != 0 && (narrowest == 0 || bits < narrowest) {
			narrowest = bits
		}
	}
	return narrowest
}

// parts lists the aggregates that are selected beside the user's.
func (m measureSQL) parts() []string {
	if m.formula == nil {
		return nil
	}
	return m.formula.parts()
}

// measurement is the value that an aggregate had.
type measurement struct {
	value     warehouse.Value
	operand   warehouse.Operand
	estimate       // its number is set only if fromParts
	fromParts bool // the value was worked out here
}

// read interprets the value that an aggregate had over this many rows. The parts may be nil.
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
	found.estimate, found.fromParts = m.fromParts(value, rows, parts)
	switch {
	case !found.fromParts:
		found.margin = m.margin(value.Class, number, rows)
	case found.operand.FloatBits == 32 && number.Sub(found.number).Abs().GreaterThan(found.margin):
		found.value = warehouse.FloatValue(found.number.InexactFloat64(), 32)
	}
	return found
}

func (m measureSQL) fromParts(value warehouse.Value, rows int64, parts []warehouse.Value) (estimate, bool) {
	isFloat := func(v warehouse.Value) bool { return v.Class == warehouse.Float }
	if len(parts) == 0 || !isFloat(value) && slices.ContainsFunc(parts, isFloat) { // the engine's value is more exact than its parts
		return estimate{}, false
	}
	found, ok := m.formula.evaluate(rows, parts)
	return found.estimate, ok && !found.null
}

// margin is how far the engine's own arithmetic may have moved a value.
func (m measureSQL) margin(class warehouse.Class, number decimal.Decimal, rows int64) decimal.Decimal {
	// MySQL rounds a quotient to four places. A quotient with fewer places is probably exact.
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

// readScan reads the aggregate from the findings of a plan that has its parts among Extra.
func (m measureSQL) readScan(f *Findings) measurement {
	var parts []warehouse.Value
	for _, sql := range m.parts() {
		part, ok := f.Extra[sql]
		if !ok {
			parts = nil
			break
		}
		parts = append(parts, part)
	}
	found := m.read(f.Value, f.Checked, parts)
	f.Value = found.value
	return found
}

// exact returns the most precise form of the value.
func (m measurement) exact() warehouse.Value {
	if m.fromParts {
		return decimalValue(m.number)
	}
	return m.value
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
	return agreement{tolerance.covers(excess, b), decimalValue(shown)}, nil
}
