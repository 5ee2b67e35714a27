package rules

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// bounds are an inclusive min and max: numbers, or dates and times. Either may be absent.
type bounds struct {
	Min schedule.Template `yaml:"min"`
	Max schedule.Template `yaml:"max"`
}

// bound is a min or a max, with the dates of one slot filled in.
type bound struct {
	text  string
	upper bool
}

func (b bound) number() (decimal.Decimal, bool) { return parseNumber(b.text) }

// excludes is the condition that an expression lies beyond the bound, which is given as a literal.
func (b bound) excludes(expression, literal string) string {
	if b.upper {
		return expression + " > " + literal
	}
	return expression + " < " + literal
}

func (b bounds) isZero() bool { return b.Min.IsZero() && b.Max.IsZero() }

func (b bounds) isOneValue() bool { return b.Min.String() == b.Max.String() }

func (b bounds) at(slot time.Time) []bound {
	var all []bound
	if !b.Min.IsZero() {
		all = append(all, bound{b.Min.Render(slot), false})
	}
	if !b.Max.IsZero() {
		all = append(all, bound{b.Max.Render(slot), true})
	}
	return all
}

func allNumbers(all []bound) bool {
	return !slices.ContainsFunc(all, func(b bound) bool {
		_, ok := b.number()
		return !ok
	})
}

// check reports bounds that are neither numbers nor times, or that are in the wrong order.
func (b bounds) check(p *parser) {
	all := b.at(sampleSlot)
	for _, each := range all {
		if _, isTime := textValue(each.text).Time(time.UTC); !isTime && !allNumbers(all) {
			p.node.Errorf("min and max must be numbers, or dates such as 2027-01-02 or 2027-01-02 15:04:05; %q is not", each.text)
			return
		}
	}
	// Bounds that depend on the slot's date may be in the right order on other days.
	if len(all) == 2 && all[0].text == b.Min.String() && all[1].text == b.Max.String() {
		if order, err := all[1].compare(measurement{value: textValue(all[0].text)}, time.UTC); err == nil && order > 0 {
			p.node.Key("min").Errorf("min %s is greater than max %s; swap them", all[0].text, all[1].text)
		}
	}
}

// requirement says what the bounds ask for, as part of a rule's default name.
func (b bounds) requirement() locale.Text {
	switch {
	case b.isZero():
		return locale.New("rulename:has_value")
	case b.isOneValue():
		return locale.New("rulename:equals", "value", b.Min.String())
	case b.Max.IsZero():
		return locale.New("rulename:at_least", "min", b.Min.String())
	case b.Min.IsZero():
		return locale.New("rulename:at_most", "max", b.Max.String())
	}
	return locale.New("rulename:between", "min", b.Min.String(), "max", b.Max.String())
}

// violation says what is wrong with a row whose subject is out of bounds.
func (b bounds) violation(subject locale.Text, slot time.Time) locale.Text {
	least, most := b.Min.Render(slot), b.Max.Render(slot)
	switch {
	case least == most:
		return locale.New("rules:not_equal", "subject", subject, "value", least)
	case most == "":
		return locale.New("rules:below", "subject", subject, "min", least)
	case least == "":
		return locale.New("rules:above", "subject", subject, "max", most)
	}
	return locale.New("rules:outside", "subject", subject, "min", least, "max", most)
}

var errNotNumber = errors.New("its value is not a number")

// notNumber returns errNotNumber. It also drops the value, which may be any text from a row.
func (f *Findings) notNumber() error {
	f.Value = warehouse.Value{}
	return errNotNumber
}

// compare returns the sign of the value minus the bound. A value that is within its margin of
// error from the bound counts as equal to it.
func (b bound) compare(m measurement, zone *time.Location) (int, error) {
	limit, numeric := b.number()
	if numeric && !m.value.Class.IsTime() {
		switch n, ok := numberOf(m.value); {
		case m.fromParts && m.number.Sub(limit).Abs().LessThanOrEqual(m.margin):
			return 0, nil
		case m.fromParts:
			return m.number.Cmp(limit), nil
		case ok:
			return n.Cmp(limit), nil
		case m.value.Raw() == "Infinity":
			return 1, nil
		case m.value.Raw() == "-Infinity":
			return -1, nil
		}
	}
	t, isTime := m.value.Time(zone)
	if moment, ok := textValue(b.text).Time(zone); ok && isTime {
		return t.Compare(moment), nil
	}
	if numeric {
		return 0, errNotNumber
	}
	return 0, fmt.Errorf("its value cannot be compared with %s", b.text)
}

// judge compares a measured value with the bounds.
func (b bounds) judge(t *table, f *Findings, m measurement) (Verdict, error) {
	subject := t.rule.subject()
	switch {
	case m.value.IsNull():
		return t.absent(f, subject)
	case m.value.Raw() == "NaN":
		return t.notFinite(m.value)
	}
	for _, each := range b.at(t.slot) {
		order, err := each.compare(m, t.zone)
		value, limit := t.Shown(m.value), each.text
		// A bound that is made of a date, such as 20270102, must not be written as 20,270,102.
		if n, ok := each.number(); ok && m.value.Class.IsNumber() && !b.Min.HasDates() && !b.Max.HasDates() {
			value, limit = t.rounded(m.exact(), n), locale.Exact(n)
		}
		switch {
		case errors.Is(err, errNotNumber):
			return Verdict{}, f.notNumber()
		case err != nil:
			return Verdict{}, err
		case order != 0 && b.isOneValue():
			return broken(locale.New("rules:should_be", "subject", subject, "value", value, "bound", limit))
		case order > 0 && each.upper:
			return broken(locale.New("rules:above_max", "subject", subject, "value", value, "bound", limit))
		case order < 0 && !each.upper:
			return broken(locale.New("rules:below_min", "subject", subject, "value", value, "bound", limit))
		}
	}
	return Verdict{}, nil
}
