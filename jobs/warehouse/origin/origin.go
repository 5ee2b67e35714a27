// Package origin works out which stored columns each column of a query's result is made
// from, so that masking can follow a value through aliases, expressions, subqueries and views.
//
// It reads the SQL of every engine with one grammar, and so understands only the common
// part. Where it is in doubt it names too many sources, never too few.
package origin

import (
	"slices"
	"strings"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// Origin says what a value is made from. The zero value is that of a constant.
type Origin struct {
	// Sources are columns of tables and views. A column that the catalog did not describe, or a key
	// inside a JSON value, has only its name.
	Sources []warehouse.Column
	// Computed means that the value is not simply a copy of one of its sources.
	Computed bool
	// Counted means that the value counts rows, and so says nothing of what they hold.
	Counted bool
	// Unknown means that it may also be made from columns whose names are not known.
	Unknown bool
}

// isConstant reports whether no column's values go into the value.
func (o Origin) isConstant() bool { return len(o.Sources) == 0 && !o.Unknown }

// Names lists the names of the sources, in lower case.
func (o Origin) Names() []string {
	names := make([]string, len(o.Sources))
	for i, c := range o.Sources {
		names[i] = strings.ToLower(c.Name)
	}
	return names
}

// Merge returns the origin of a value that may come from any of these.
func Merge(origins ...Origin) Origin {
	type identity struct{ table, name, comment string }
	var merged Origin
	seen := map[identity]bool{}
	for _, o := range origins {
		for _, c := range o.Sources {
			id := identity{name: c.Name, comment: c.Comment}
			if c.Table != nil {
				id.table = c.Table.SQL
			}
			if !seen[id] {
				seen[id] = true
				merged.Sources = append(merged.Sources, c)
			}
		}
		merged.Computed = merged.Computed || o.Computed
		merged.Counted = merged.Counted || o.Counted
		merged.Unknown = merged.Unknown || o.Unknown
	}
	merged.Counted = merged.Counted && merged.isConstant()
	return merged
}

// computed returns the origin of a value that is worked out from all of these.
func computed(origins ...Origin) Origin {
	merged := Merge(origins...)
	merged.Computed = true
	return merged
}

// byName returns the origin of a column of which only the name is known.
func byName(names ...string) Origin {
	var o Origin
	for _, name := range names {
		o.Sources = append(o.Sources, warehouse.Column{Name: name})
	}
	return o
}

// Trace is what was found out about one query.
type Trace struct {
	outputs relation
	// Touched has every column that the query reads, in its conditions too. An error may
	// quote a value of any of them.
	Touched Origin
}

// Any returns the origin of the result as a whole, which suits a query of one value.
func (t Trace) Any() Origin { return t.outputs.wholeRow() }

// Named returns the origin of the result's column that has this name.
func (t Trace) Named(name string) Origin { return t.outputs.resultColumn(name) }

// First returns the origins of the result's first columns.
func (t Trace) First(n int) []Origin {
	if t.outputs.isOrdered() && len(t.outputs) >= n {
		return t.outputs[:n].origins()
	}
	return slices.Repeat([]Origin{computed(t.Any())}, n)
}

// Of returns the origin of each column of the result, given as the driver describes them.
func (t Trace) Of(columns []warehouse.Column) []Origin {
	if t.outputs.isOrdered() && len(t.outputs) == len(columns) {
		return t.outputs.origins()
	}
	// The outputs before the first * and after the last one are matched by position. Those between
	// them are matched by name.
	first := slices.IndexFunc(t.outputs, func(o output) bool { return o.starred })
	last := len(t.outputs) - 1
	for last >= 0 && !t.outputs[last].starred {
		last--
	}
	tail := len(t.outputs) - 1 - last
	origins := make([]Origin, len(columns))
	for i, c := range columns {
		switch fromEnd := len(columns) - i; {
		case first < 0:
			origins[i] = computed(t.Any())
		case i < first:
			origins[i] = t.outputs[i].Origin
		case fromEnd <= tail:
			origins[i] = t.outputs[len(t.outputs)-fromEnd].Origin
		default:
			origins[i] = t.outputs[first : last+1].resultColumn(c.Name)
		}
	}
	return origins
}
