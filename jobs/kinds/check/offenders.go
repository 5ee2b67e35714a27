package check

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/sluicebot/sluice/jobs/export"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

const (
	maxNamedValues   = 3
	maxCountedValues = 1000
	maxCountedBytes  = 1000 // a longer value is no use in a message
	maxNamedLength   = 40   // characters
)

// offenders counts the values that break a rule, while its bad rows are read.
type offenders struct {
	columns []int // where the rule's columns are in a row
	maskers []export.Masker
	counted map[string]*offender
	rows    int64 // all that were added, including those whose value is not counted
}

// offender is a value, or the values of a key, and the number of bad rows that have it.
type offender struct {
	values []warehouse.Value
	rows   int64
	order  int // of its first row, which decides between equal counts
}

func (o *offenders) add(row []warehouse.Value) {
	o.rows++
	var key strings.Builder
	for _, i := range o.columns {
		key.WriteByte(byte(row[i].Class))
		key.WriteString(row[i].Raw())
	}
	if known := o.counted[key.String()]; known != nil {
		known.rows++
		return
	}
	if len(o.counted) == maxCountedValues || key.Len() > maxCountedBytes {
		return
	}
	first := &offender{rows: 1, order: len(o.counted)}
	for _, i := range o.columns {
		// A copy, because a value can share its memory with the whole row.
		first.values = append(first.values, warehouse.NewValue(row[i].Class, strings.Clone(row[i].Raw())))
	}
	o.counted[key.String()] = first
}

// commonest returns a few of the values, masked, with the most common one first.
func (o *offenders) commonest() []*offender {
	sorted := slices.SortedFunc(maps.Values(o.counted), func(a, b *offender) int {
		return cmp.Or(cmp.Compare(b.rows, a.rows), cmp.Compare(a.order, b.order))
	})
	return sorted[:min(len(sorted), maxNamedValues)]
}

// show writes a value for a message. Text is in quotes, so that spaces and empty text can be seen.
func (o *offenders) show(each *offender) string {
	parts := make([]string, len(each.values))
	for i, value := range each.values {
		text, _ := o.maskers[i].Text(value.Native())
		switch {
		case value.IsNull():
			parts[i] = "NULL"
		case value.Class.IsText():
			parts[i] = strconv.Quote(clip(text, maxNamedLength))
		default:
			parts[i] = clip(text, maxNamedLength)
		}
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return "(" + strings.Join(parts, ", ") + ")"
}

// describe says what is wrong with so many bad rows. The receiver is nil if no value may be named.
func (o *offenders) describe(problem locale.Text, bad, checked int64, codes bool) locale.Text {
	inRows := locale.New("rules:in_rows", "problem", problem, "bad", bad, "count", checked)
	if o == nil || len(o.counted) == 0 {
		return inRows
	}
	var examples []string
	var counts []locale.Text
	var namedRows int64
	for _, each := range o.commonest() {
		examples = append(examples, o.show(each))
		counts = append(counts, locale.New("rules:value_count", "value", o.show(each), "count", each.rows))
		namedRows += each.rows
	}
	switch {
	case o.rows < bad: // only some of the rows were read, so the counts would be too low
		return locale.New("rules:with_examples", "problem", inRows, "values", locale.Names(examples...))
	case namedRows < bad:
		return locale.New("rules:with_examples", "problem", inRows, "values", locale.Join(locale.Comma, counts...))
	case codes && len(counts) == 1:
		return locale.New("rules:with_values", "problem", problem, "values", counts[0])
	}
	return locale.New("rules:with_values", "problem", inRows, "values", locale.Join(locale.Comma, counts...))
}

func clip(text string, most int) string {
	runes := []rune(text)
	if len(runes) <= most {
		return text
	}
	return string(runes[:most-1]) + "…"
}
