package clickhouse

import (
	"errors"

	"github.com/sluicebot/sluice/jobs/warehouse/sqltext"
)

// Where an outer join has no match, ClickHouse fills in 0 and '' unless join_use_nulls is set.
// A query that looks for NULL there finds nothing without the setting, and one that looks for 0
// finds nothing with it. Either would pass, so each query gets the setting that it is written for.

var errAmbiguousJoin = errors.New("the query tests the columns of an outer join both for NULL and for 0 or '', and ClickHouse " +
	"gives only one of these for a row without a match; end the query with SETTINGS join_use_nulls = 1 for NULL, or = 0")

// expectsNullsFromJoins reports whether a query tests the missing side of an outer join for NULL.
func expectsNullsFromJoins(o sqltext.Outline) (bool, error) {
	joins := findOuterJoins(o)
	// A column that is qualified with the joined table is stronger evidence than one that could
	// belong to any table.
	var certain, possible joinTests
	for i := joins.first; i <= joins.last; i++ {
		if o.Is(i, "join_use_nulls") {
			return false, nil
		}
		if o.Name(i) == "" || o.Is(i-1, ".") || o.Place(i).Clause == "on" {
			continue
		}
		switch column, last := o.DottedName(i); {
		case len(column) > 1 && joins.padded[column[len(column)-2]]:
			certain.note(o, i, last)
		case len(column) == 1 || !joins.kept[column[len(column)-2]]:
			possible.note(o, i, last)
		}
	}
	tests := certain
	if tests == (joinTests{}) {
		tests = possible
	}
	if tests.forNull && tests.forZero && !tests.nullSuffices {
		return false, errAmbiguousJoin
	}
	return tests.forNull, nil
}

// joinTests records how a query tests some columns.
type joinTests struct {
	forNull, forZero bool
	nullSuffices     bool // as in "b.id IS NULL OR …", which finds the row whatever the rest asks
}

func (t *joinTests) note(o sqltext.Outline, first, last int) {
	passedTo := func(functions ...string) bool {
		return o.Is(first-1, "(") && o.Is(first-2, functions...) || o.Is(first-1, "distinct") && o.Is(first-3, functions...)
	}
	if o.Is(last+1, "is") || passedTo("isNull", "isNotNull", "coalesce", "ifNull", "count") {
		t.forNull = true
	}
	if o.Is(last+1, "is") && o.Is(last+2, "null") && (o.Is(first-1, "or") || o.Is(last+3, "or")) {
		t.nullSuffices = true
	}
	if o.Is(last+1, "=") && o.Is(last+2, "0", "''") && !o.Is(last+3, ".") || passedTo("empty") {
		t.forZero = true
	}
}

// outerJoins describes the outer joins of a query.
type outerJoins struct {
	first, last  int             // the tokens that can see their rows; none if there is no such join
	padded, kept map[string]bool // the names and aliases of the tables whose side may be missing, and of those whose side never is
}

func findOuterJoins(o sqltext.Outline) outerJoins {
	joins := outerJoins{first: o.Len(), last: -1, padded: map[string]bool{}, kept: map[string]bool{}}
	for i := range o.Len() {
		side := outerSide(o, i)
		if side == "" {
			continue
		}
		first, last := reachOf(o, i)
		joins.first, joins.last = min(joins.first, first), max(joins.last, last)
		place := o.Place(i)
		_, table := o.DottedName(i + 1)
		if o.Is(i+1, "(") {
			table = o.Place(i + 1).Closer
		}
		joins.padded[o.Name(aliasEnd(o, table))] = true
		for j := max(place.Select, 0); j < i; j++ {
			if before := o.Place(j); before.Select == place.Select && before.Clause == "from" {
				joins.kept[o.Name(j)] = side == "left"
			}
		}
	}
	return joins
}

// outerSide returns "left", "right" or "full" for the word JOIN of such a join, and otherwise "".
func outerSide(o sqltext.Outline, i int) string {
	if !o.Is(i, "join") {
		return ""
	}
	before := i - 1
	for o.Is(before, "outer", "any", "all", "asof") {
		before--
	}
	for _, side := range []string{"left", "right", "full"} {
		if o.Is(before, side) && !o.Is(before-1, "anti", "semi") {
			return side
		}
	}
	return ""
}

// reachOf returns the tokens that can see a join's columns. A subquery in FROM or WITH passes
// them on, and one in a condition does not.
func reachOf(o sqltext.Outline, join int) (first, last int) {
	for opener := o.Place(join).Opener; opener >= 0; opener = o.Place(opener).Opener {
		if clause := o.Place(opener).Clause; clause != "from" && clause != "join" && clause != "with" && clause != "" {
			return opener, o.Place(opener).Closer
		}
	}
	return 0, o.Len() - 1
}
