package check

import (
	"errors"
	"fmt"
	"strings"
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

// bound is one of them, for one slot.
type bound struct {
	text  string
	upper bool
}

// parseNumber reads a number of the config, where YAML lets 1_000 stand for 1000.
func parseNumber(text string) (decimal.Decimal, bool) {
	return warehouse.NewValue(warehouse.Text, strings.ReplaceAll(text, "_", "")).Number()
}

func (b bound) number() (decimal.Decimal, bool) { return parseNumber(b.text) }

func (b bound) time(zone *time.Location) (time.Time, bool) {
	return warehouse.NewValue(warehouse.Text, b.text).Time(zone)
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
	for _, b := range all {
		if _, ok := b.number(); !ok {
			return false
		}
	}
	return true
}

// check reports bounds that nothing could be compared with, or lie between.
func (b bounds) check(p *parser) {
	all := b.at(sampleSlot)
	numbers := allNumbers(all)
	for _, each := range all {
		if numbers {
			break
		}
		if _, ok := each.time(time.UTC); !ok {
			p.node.Errorf("min and max must be numbers, or dates such as 2027-01-02 or 2027-01-02 15:04:05; %q is not", each.text)
			return
		}
	}
	// Bounds made of the slot's dates may be in order on other days.
	if len(all) == 2 && all[0].text == b.Min.String() && all[1].text == b.Max.String() {
		if order, err := all[1].compare(warehouse.NewValue(warehouse.Text, all[0].text), time.UTC); err == nil && order > 0 {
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

// compare returns the sign of the value less the bound.
func (b bound) compare(v warehouse.Value, zone *time.Location) (int, error) {
	limit, numeric := b.number()
	if numeric && !v.Class.IsTime() {
		switch n, ok := numberOf(v); {
		case ok:
			return n.Cmp(limit), nil
		case v.Raw() == "Infinity":
			return 1, nil
		case v.Raw() == "-Infinity":
			return -1, nil
		}
	}
	t, isTime := v.Time(zone)
	if moment, ok := b.time(zone); ok && isTime {
		return t.Compare(moment), nil
	}
	if numeric {
		return 0, errNotNumber
	}
	return 0, fmt.Errorf("its value cannot be compared with %s", b.text)
}

// compareMeasurement takes a value that is within its margin of the bound to be on it.
func (b bound) compareMeasurement(m measurement, zone *time.Location) (int, error) {
	limit, numeric := b.number()
	if !numeric || !m.fromParts {
		return b.compare(m.value, zone)
	}
	if m.number.Sub(limit).Abs().LessThanOrEqual(m.margin) {
		return 0, nil
	}
	return m.number.Cmp(limit), nil
}

// numberOf reads a measured value, in which true is 1.
func numberOf(v warehouse.Value) (decimal.Decimal, bool) {
	if v.Class == warehouse.Bool {
		v = warehouse.NewValue(v.Class, plainBool(v))
	}
	return v.Number()
}

func plainBool(v warehouse.Value) string {
	if v.Raw() == "true" {
		return "1"
	}
	return "0"
}

// judge holds the evaluation's value against the bounds.
func (b bounds) judge(e *evaluation) (verdict, error) {
	return b.judgeMeasurement(e, measurement{value: e.value})
}

// judgeMeasurement is judge for a value that may have been worked out more precisely.
func (b bounds) judgeMeasurement(e *evaluation, m measurement) (verdict, error) {
	switch {
	case e.value.IsNull():
		return e.absent(e.subject()), nil
	case e.value.Raw() == "NaN":
		return broken("rules:not_finite", "subject", e.subject(), "value", e.shown(e.value)), nil
	}
	for _, each := range b.at(e.slot) {
		order, err := each.compareMeasurement(m, e.zone)
		if err != nil {
			return verdict{}, err
		}
		value, limit := e.shown(e.value), each.text
		if n, ok := each.number(); ok && e.value.Class.IsNumber() && !b.Min.HasDates() && !b.Max.HasDates() {
			exact := e.value
			if m.fromParts {
				exact = warehouse.NewValue(warehouse.Decimal, m.number.String())
			}
			value, limit = e.rounded(exact, n), locale.Exact(n)
		}
		switch {
		case order != 0 && b.isOneValue():
			return broken("rules:should_be", "subject", e.subject(), "value", value, "bound", limit), nil
		case order > 0 && each.upper:
			return broken("rules:above_max", "subject", e.subject(), "value", value, "bound", limit), nil
		case order < 0 && !each.upper:
			return broken("rules:below_min", "subject", e.subject(), "value", value, "bound", limit), nil
		}
	}
	return verdict{}, nil
}
