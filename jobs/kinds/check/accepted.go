package check

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// maxListed is the longest list that Oracle takes after IN.
const maxListed = 1000

type accepted struct {
	column string
	Values []schedule.Template `yaml:"values,required"`
}

func parseAccepted(p *parser) test {
	r := &accepted{column: p.column()}
	if p.decodeRows(r) && len(r.Values) == 0 {
		p.node.Key("values").Errorf("values is empty; list what the column may hold")
	}
	p.title(locale.New("rulename:accepted", "target", p.short()))
	return r
}

func (r *accepted) bind(_ context.Context, e *evaluation) (probe, error) {
	p, err := r.condition(e)
	p.problem, p.values, p.codes = locale.New("rules:not_listed", "target", r.column), true, true
	return p, err
}

func (r *accepted) condition(e *evaluation) (probe, error) {
	plain, err := e.column(r.column, warehouse.Text)
	if err != nil {
		return probe{}, err
	}
	if writer, ok := e.dialect.(warehouse.BytesWriter); ok && plain.Class == warehouse.Binary {
		return r.bindUUIDs(e, plain, writer)
	}
	c := plain
	if c.Class.IsTime() {
		if c, err = e.as(c, warehouse.Timestamp); err != nil {
			return probe{}, err
		}
	}
	var values []warehouse.Value
	for _, value := range r.Values {
		text := value.Render(e.slot)
		listed, ok := e.valueFor(bitsAsNumber(text, plain), c)
		if !ok {
			return probe{}, cannotBeListed(c, text)
		}
		values = append(values, listed)
		if n, ok := parseNumber(text); ok && c.Class == warehouse.Null { // a column of no type holds either
			values = append(values, warehouse.NewValue(warehouse.Decimal, n.String()))
		}
	}
	bad := e.in(c, values)
	if c.Class.IsTime() {
		return e.onColumn(plain, or(not(bad), e.dialect.NaN(c))), nil
	}
	return e.onColumn(plain, not(bad)), nil
}

// bindUUIDs is for a column of bytes, which holds a UUID as its 16 bytes or as its text.
func (r *accepted) bindUUIDs(e *evaluation, c warehouse.Column, writer warehouse.BytesWriter) (probe, error) {
	var literals []string
	for _, value := range r.Values {
		text := value.Render(e.slot)
		id, err := uuid.Parse(text)
		if err != nil {
			return probe{}, cannotBeListed(c, text)
		}
		literals = append(literals, writer.BytesLiteral(id[:]), writer.BytesLiteral([]byte(text)))
	}
	return e.onColumn(c, not(c.SQL+" IN ("+list(literals)+")")), nil
}

func cannotBeListed(c warehouse.Column, text string) error {
	return fmt.Errorf("the column %s is %s, which cannot be compared with the listed value %q", c.Name, c.Type, text)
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
func (v view) in(c warehouse.Column, values []warehouse.Value) string {
	if comparer, ok := v.dialect.(warehouse.Comparer); ok {
		return comparer.In(c, values)
	}
	literals := mapped(values, func(value warehouse.Value) string { return v.dialect.Literal(value, c) })
	var lists []string
	for some := range slices.Chunk(literals, maxListed) {
		lists = append(lists, v.dialect.Exact(c)+" IN ("+list(some)+")")
	}
	return or(lists...)
}

// valueFor reads a text of the config as a value of a column's type.
func (v view) valueFor(text string, c warehouse.Column) (warehouse.Value, bool) {
	value, ok := warehouse.NewValue(warehouse.Text, text), true
	switch truth, notBool := strconv.ParseBool(strings.TrimSpace(text)); {
	case c.Class.IsNumber():
		n, isNumber := parseNumber(text)
		// MySQL's BOOLEAN is a number.
		if !isNumber && notBool == nil && len(text) > 1 {
			n, isNumber = parseNumber(plainBool(warehouse.NewValue(warehouse.Text, strconv.FormatBool(truth))))
		}
		value, ok = warehouse.NewValue(warehouse.Decimal, n.String()), isNumber
	case c.Class.IsTime():
		t, isTime := value.Time(v.zone)
		class := c.Class
		if hour, minute, second := t.Clock(); class == warehouse.Date && hour+minute+second+t.Nanosecond() > 0 {
			class = warehouse.Timestamp
		}
		value, ok = warehouse.TimeValue(t, class), isTime
	case c.Class == warehouse.Bool:
		value, ok = warehouse.NewValue(warehouse.Bool, strconv.FormatBool(truth)), notBool == nil
	case c.Class == warehouse.UUID:
		value = warehouse.NewValue(warehouse.Text, warehouse.CanonicalUUID(text))
	case c.Class != warehouse.Text && c.Class != warehouse.Null:
		ok = false
	}
	return value, ok
}
