package origin

import (
	"slices"
	"strings"

	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/warehouse/sqltext"
)

var (
	// counters return how many rows or values there are.
	counters = strings.Fields(`count count_big count_if countif countdistinct approx_distinct approx_count_distinct ndv
		uniq uniqif uniqexact uniqexactif uniqcombined exists`)
	// totals add up their argument, so a condition inside one picks rows, as a WHERE does.
	totals = strings.Fields("sum avg total")
	// joiners make one value of many, in an order that the call may give.
	joiners = strings.Fields("string_agg array_agg group_concat json_agg jsonb_agg json_arrayagg")
	// pickers cut a part out of a value, and a string among their arguments may name the key before that part.
	pickers = strings.Fields(`element_at arrayelement tupleelement joinget joingetornull xpath
		split_part substring substring_index regexp_substr regexp_match regexp_matches`)
	comparisons = strings.Fields("= == <> != < > <= >= ~ !~ like ilike rlike regexp in between")
	// keywords can stand in an expression, and are no column unless a table has one of that name.
	// Words such as "year" and "zone" are left out, since a table that is not described may well have one.
	keywords = strings.Fields(`case when then else end and or not is null true false in like ilike between distinct from as
		interval at by order asc desc where group having limit on using within current_date current_timestamp`)
)

// expression returns the origin of an expression's value.
func (s *scope) expression(nodes []node) Origin { return s.walk(nodes, false) }

// touch reads SQL that only filters or orders rows. Its columns are recorded as touched, but are
// not sources of the result.
func (s *scope) touch(nodes []node) { s.walk(nodes, false) }

// walk merges the origins of all that an expression names. Within a total, conditions are left out.
func (s *scope) walk(nodes []node, inTotal bool) Origin {
	switch {
	case !s.spend(len(nodes)):
		return s.unreadable().wholeRow()
	case isQuery(nodes) && len(nodes) > 1:
		return s.query(nodes).wholeRow()
	case inTotal && isCondition(nodes):
		s.touch(nodes)
		return Origin{Counted: true}
	}
	var parts []Origin
	for i := 0; i < len(nodes); {
		part, size := s.term(nodes, i, inTotal)
		parts = append(parts, part)
		i += size
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return computed(parts...)
}

// isCondition reports whether an expression is a comparison, and so only true or false.
func isCondition(nodes []node) bool {
	compares := slices.ContainsFunc(nodes, func(n node) bool { return n.Is(comparisons...) })
	return compares && !slices.ContainsFunc(nodes, func(n node) bool { return n.Is("case", ",", "?") })
}

// term returns the origin of what stands at a position, and how many nodes that is.
func (s *scope) term(nodes []node, i int, inTotal bool) (Origin, int) {
	n, before := nodes[i], at(nodes, i-1)
	switch {
	case n.Kind == sqltext.GroupNode:
		inside := s.walk(n.Items, inTotal)
		if n.Text == "[" {
			inside = Merge(inside, keysIn(n.Items))
		}
		return unlessNullTest(inside, nodes[i+1:]), 1
	case n.Kind == sqltext.StringNode || n.Kind == sqltext.NameNode && before.Is("->", "->>"):
		return stringOrigin(n, before), 1
	case n.Is(":="):
		return s.unreadable().wholeRow(), 1
	case isStar(nodes, i) && !before.Is("."):
		return s.record(computed(s.star().wholeRow())), 1
	case !n.IsName() || before.Is("as", "::") && at(nodes, i+1).Kind != sqltext.GroupNode:
		return Origin{}, 1
	case before.Is("."): // a field of a composite value
		return s.record(byName(n.Text)), 1
	case inTotal && n.Is("when"):
		condition := nodes[i+1:]
		condition = condition[:indexWhere(condition, func(nodes []node, i int) bool { return nodes[i].Is("then", "case") })]
		s.touch(condition)
		return Origin{Counted: true}, 1 + len(condition)
	}
	name, rest := path(nodes[i:])
	size := len(nodes) - i - len(rest)
	if arguments := at(rest, 0); arguments.Text == "(" && arguments.Kind == sqltext.GroupNode && !n.Is(keywords...) {
		return unlessNullTest(s.call(nodes[i+size-1], arguments.Items, inTotal), rest[1:]), size + 1
	}
	if at(rest, 0).Is(".") && at(rest, 1).Is("*") {
		table, _ := s.table(name[len(name)-1])
		return s.record(computed(table.wholeRow(), s.column(name, false))), size + 2
	}
	return unlessNullTest(s.record(s.column(name, n.Is(keywords...))), rest), size
}

// unlessNullTest drops the origin of a value that is only tested for NULL, because masking does not
// hide whether a value is NULL.
func unlessNullTest(o Origin, after []node) Origin {
	if at(after, 0).Is("is") && (at(after, 1).Is("null") || at(after, 1).Is("not") && at(after, 2).Is("null")) {
		return Origin{Counted: true}
	}
	return o
}

// call returns the origin of a function's result.
func (s *scope) call(function node, arguments []node, inTotal bool) Origin {
	name := strings.ToLower(function.Text)
	// An aggregate's own ORDER BY only sorts its values.
	if order := indexWhere(arguments, isOrderBy); order < len(arguments) && function.Is(joiners...) {
		s.touch(arguments[order:])
		arguments = arguments[:order]
	}
	switch {
	case function.Is("table_to_xml", "schema_to_xml", "database_to_xml"):
		return s.record(unknowable)
	case function.Is(counters...):
		if len(arguments) != 1 || !arguments[0].Is("*") {
			s.touch(arguments)
		}
		return Origin{Counted: true}
	case name == "over", name == "filter" && at(arguments, 0).Is("where"):
		s.touch(arguments)
		return Origin{}
	case name == "columns": // ClickHouse picks them by a regex
		return s.record(computed(s.star().wholeRow(), s.expression(arguments)))
	case inTotal && function.Is("if", "iif"):
		comma := indexWhere(arguments, isComma)
		s.touch(arguments[:comma])
		return computed(Origin{Counted: true}, s.walk(arguments[comma:], true))
	case strings.Contains(name, "json") && slices.ContainsFunc(arguments, isWildcardPath):
		return computed(s.walk(arguments, inTotal), s.record(Origin{Unknown: true}))
	case strings.Contains(name, "json") || strings.Contains(name, "extract") || strings.HasPrefix(name, "dictget") || function.Is(pickers...):
		return computed(s.walk(arguments, inTotal), s.record(keysIn(arguments)))
	}
	return computed(s.walk(arguments, inTotal || function.Is(totals...)))
}

func isOrderBy(nodes []node, i int) bool { return nodes[i].Is("order") && at(nodes, i+1).Is("by") }

// isWildcardPath reports a JSON path such as $.*, which gives values without the keys that would mask them.
func isWildcardPath(n node) bool {
	return n.Kind == sqltext.StringNode && (strings.HasSuffix(n.Text, ".*") || strings.HasSuffix(n.Text, ".**"))
}

// stringOrigin is constant, unless the string is a key into a JSON value or a query that a function runs.
func stringOrigin(literal, before node) Origin {
	if before.Is("->", "->>", "#>", "#>>") || strings.Contains(strings.ToLower(literal.Text), "select ") {
		return byName(wordsIn(literal.Text)...)
	}
	return Origin{}
}

// keysIn treats the strings among some arguments as keys, or as paths of keys such as $.user.phone.
func keysIn(arguments []node) Origin {
	var keys []Origin
	for i, n := range arguments {
		switch {
		case n.Kind == sqltext.StringNode || n.Kind == sqltext.NameNode:
			keys = append(keys, byName(wordsIn(n.Text)...))
		case at(arguments, i-1).Is("columns"): // the paths of JSON_TABLE
			keys = append(keys, keysIn(n.Items))
		}
	}
	return Merge(keys...)
}

func wordsIn(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune("$=:&?^.,{}[]()\"'*/ \t\n", r) })
}

// column returns the origin of a dotted name: a column, a whole row, or a field of a column.
func (s *scope) column(name warehouse.Name, isKeyword bool) Origin {
	for i, part := range name[:len(name)-1] {
		table, ok := s.table(part)
		if !ok {
			continue
		}
		found, ok := table.find(name[i+1])
		if !ok {
			found = Merge(table.guess(name[i+1]), s.madeColumns(name[i+1]))
		}
		return withFields(found, name[i+2:])
	}
	found, ok := s.known(name[0])
	switch table, isTable := s.table(name[0]); {
	case ok:
	case isTable:
		found = computed(table.wholeRow())
	case isKeyword:
		return Origin{}
	default:
		for outer := s; outer != nil; outer = outer.outer {
			found = Merge(found, columnsOf(outer.tables).guess(name[0]))
		}
		if len(name) > 1 { // ClickHouse's nested columns have dots in their names
			nested, _ := s.known(name.String())
			qualified, _ := s.known(name[len(name)-1])
			found = Merge(found, nested, qualified)
		}
	}
	return withFields(Merge(found, s.aliased(name[0])), name[1:])
}

// madeColumns returns what a name could stand for among the columns that a PIVOT or the like has made.
func (s *scope) madeColumns(name string) Origin {
	made, _ := s.table("")
	return made.guess(name)
}

func withFields(o Origin, fields []string) Origin {
	if len(fields) == 0 {
		return o
	}
	return computed(o, byName(fields...))
}

// known finds a column of the tables in scope. A nearer table whose columns are not all known may have it too.
func (s *scope) known(name string) (Origin, bool) {
	var nearer Origin
	for ; s != nil; s = s.outer {
		columns := columnsOf(s.tables)
		if found, ok := columns.find(name); ok {
			return Merge(nearer, found), true
		}
		nearer = Merge(nearer, columns.guess(name))
	}
	return Origin{}, false
}

// aliased returns the origin of the expressions that were given a name.
func (s *scope) aliased(name string) Origin {
	key := strings.ToLower(name)
	_, isColumn := s.known(name)
	if isColumn && !s.aliasesWin {
		return Origin{}
	}
	for owner := s; owner != nil; owner = owner.outer {
		if expressions, ok := owner.aliases[key]; ok {
			// Within its own expression the name is a column's.
			delete(owner.aliases, key)
			found := s.expression(expressions)
			owner.aliases[key] = expressions
			return found
		}
	}
	return Origin{}
}
