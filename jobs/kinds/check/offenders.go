package check

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluicebot/sluice/jobs/export"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/rules"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

const (
	maxNamedValues   = 3
	maxCountedValues = 1000
	maxCountedBytes  = 1000 // a longer value is of no use in a message
	maxNamedLength   = 40   // characters
)

// offenders counts the values that break a rule, while its bad rows are read.
type offenders struct {
	columns []int // where the rule's columns are in a row
	maskers []export.Masker
	byValue map[string]*offender
	seen    []*offender // in the order of their first rows
	rows    int64       // all that were added, including those whose value is not counted
}

// offender is a value or a key, as a message shows it, and the number of bad rows that have it.
type offender struct {
	shown string
	rows  int64
}

// newOffenders returns nil if the values of any of the named columns must not be shown.
func newOffenders(out *output, names []string, columns []export.Column) *offenders {
	o := &offenders{byValue: map[string]*offender{}}
	for _, name := range names {
		i := slices.IndexFunc(columns, func(c export.Column) bool { return c.Name == name })
		if i < 0 {
			return nil
		}
		masker, ok := out.valueMasker(columns[i])
		if !ok {
			return nil
		}
		o.columns = append(o.columns, i)
		o.maskers = append(o.maskers, masker)
	}
	return o
}

func (o *offenders) add(row []warehouse.Value) {
	o.rows++
	var key []byte
	for _, i := range o.columns {
		key = append(append(key, byte(row[i].Class)), row[i].Raw()...)
	}
	if known := o.byValue[string(key)]; known != nil {
		known.rows++
	} else if len(o.seen) < maxCountedValues && len(key) <= maxCountedBytes {
		first := &offender{o.show(row), 1}
		o.byValue[string(key)] = first
		o.seen = append(o.seen, first)
	}
}

// show masks a row's value for a message. Text is in quotes, so that spaces and empty text can be seen.
func (o *offenders) show(row []warehouse.Value) string {
	parts := make([]string, len(o.columns))
	for i, column := range o.columns {
		text, _ := o.maskers[i].Text(row[column].Native())
		parts[i] = strings.Clone(rules.Clip(text, maxNamedLength)) // a value can share its memory with the whole row
		if row[column].IsNull() {
			parts[i] = "NULL"
		} else if row[column].Class.IsText() {
			parts[i] = strconv.Quote(parts[i])
		}
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return "(" + list(parts) + ")"
}

// describe says what is wrong in how many rows, and names the most common values. The receiver is
// nil if no value may be named.
func (o *offenders) describe(p rules.Plan, bad, checked int64) locale.Text {
	problem := locale.New("rules:in_rows", "problem", p.Problem, "bad", bad, "count", checked)
	if o == nil || len(o.seen) == 0 {
		return problem
	}
	slices.SortStableFunc(o.seen, func(a, b *offender) int { return cmp.Compare(b.rows, a.rows) })
	var values []locale.Text
	var namedRows int64
	for _, each := range o.seen[:min(len(o.seen), maxNamedValues)] {
		value := locale.Verbatim(each.shown)
		if o.rows >= bad { // otherwise only some of the rows were read, and the counts are too low
			value = locale.New("rules:value_count", "value", value, "count", each.rows)
		}
		values = append(values, value)
		namedRows += each.rows
	}
	if namedRows < bad {
		return locale.New("rules:with_examples", "problem", problem, "values", locale.Join(locale.Comma, values...))
	}
	if p.HoldsCodes && len(values) == 1 {
		problem = p.Problem // the value's own count says it all
	}
	return locale.New("rules:with_values", "problem", problem, "values", locale.Join(locale.Comma, values...))
}
