package origin

import (
	"slices"
	"strings"

	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/warehouse/sqltext"
)

// joined is one entry of a FROM clause.
type joined struct {
	alias   string
	columns relation
}

var joinWords = strings.Fields("inner left right full outer cross natural any all semi anti asof global array paste")

func isJoin(nodes []node, i int) bool {
	return isComma(nodes, i) || isKeyword(nodes, i, "join", "straight_join") ||
		nodes[i].Is("apply") && at(nodes, i-1).Is("cross", "outer")
}

func isJoinCondition(nodes []node, i int) bool { return isKeyword(nodes, i, "on", "using") }

// from brings the tables of a FROM clause into scope.
func (s *scope) from(nodes []node) {
	arrayJoin := false
	for len(nodes) > 0 {
		end := indexWhere(nodes, isJoin)
		entry, next := nodes[:end], at(nodes, end)
		nodes = nodes[min(end+1, len(nodes)):]
		nextIsArrayJoin := arrayJoin && next.Is(",") || next.Is("join") && at(entry, end-1).Is("array")
		for len(entry) > 1 && next.Kind == sqltext.WordNode && isKeyword(entry, len(entry)-1, joinWords...) {
			s.merged = s.merged || entry[len(entry)-1].Is("natural")
			entry = entry[:len(entry)-1]
		}
		condition := indexWhere(entry, isJoinCondition)
		s.merged = s.merged || at(entry, condition).Is("using")
		if arrayJoin { // ClickHouse's, which lists expressions
			s.tables = append(s.tables, joined{columns: s.selectList(entry).expanded(true)})
		} else {
			s.join(entry[:condition])
		}
		s.noteAliases(entry[condition:])
		s.touch(entry[condition:])
		arrayJoin = nextIsArrayJoin
	}
}

// join brings one table, subquery or function into scope, under its alias.
func (s *scope) join(entry []node) {
	for len(entry) > 1 && entry[0].Is("lateral", "only") {
		entry = entry[1:]
	}
	table, rest := s.source(entry)
	if at(rest, 0).Is("with") && at(rest, 1).Is("ordinality") {
		rest = rest[2:]
	}
	explicit := at(rest, 0).Is("as")
	if explicit {
		rest = rest[1:]
	}
	if alias := at(rest, 0); alias.IsName() && (explicit || !alias.Is(tableSuffixes...)) {
		table.alias = alias.Text
		rest = rest[1:]
	}
	if at(rest, 0).Kind == sqltext.GroupNode {
		table.columns = table.columns.renamed(listedNames(rest[0]))
		rest = rest[1:]
	}
	table.columns = withOwnNames(table.columns)
	s.tables = append(s.tables, table)
	// What is left may be a hint, or a PIVOT or LATERAL VIEW that makes new columns of those it names.
	if made := s.expression(rest); len(rest) > 0 && !made.isConstant() {
		s.tables = append(s.tables, joined{columns: anyColumns(computed(made))})
	}
}

// withOwnNames adds each column's own name to its sources, as a stored column has. A subquery's
// column can be masked by its name, and then the values that the outer query computes from it must
// be masked too.
func withOwnNames(columns relation) relation {
	columns = slices.Clone(columns)
	for i, c := range columns {
		hasName := func(source warehouse.Column) bool { return strings.EqualFold(source.Name, c.name) }
		if c.name == "" || c.Counted || slices.ContainsFunc(c.Sources, hasName) {
			continue
		}
		own := warehouse.Column{Name: c.name}
		if len(c.Sources) > 0 && !slices.ContainsFunc(c.Sources, isNotNumber) {
			own.Class = warehouse.Decimal // a total that is called `pass` is no password
		}
		columns[i].Origin = Merge(c.Origin, Origin{Sources: []warehouse.Column{own}})
	}
	return columns
}

func isNotNumber(c warehouse.Column) bool { return !c.Class.IsNumber() }

// tableSuffixes may follow a table, and are not its alias.
var tableSuffixes = strings.Fields(`pivot unpivot match_recognize lateral tablesample sample final partition with use force ignore
	indexed for offset fetch settings format option`)

// source returns what an entry of a FROM clause starts with, and the rest of it.
func (s *scope) source(entry []node) (joined, []node) {
	first := at(entry, 0)
	switch {
	case isQuery(first.Items):
		return joined{columns: s.query(first.Items)}, entry[1:]
	case first.Kind == sqltext.GroupNode: // joins in parentheses
		before := len(s.tables)
		s.from(first.Items)
		if len(entry) == 1 {
			return joined{}, nil
		}
		columns := columnsOf(s.tables[before:]).expanded(s.merged)
		s.tables = s.tables[:before]
		return joined{columns: columns}, entry[1:]
	case !first.IsName():
		return joined{columns: s.unreadable()}, nil
	}
	name, rest := path(entry)
	alias := name[len(name)-1]
	if arguments := at(rest, 0); arguments.Kind == sqltext.GroupNode {
		return joined{alias, anyColumns(computed(s.expression(entry[:len(entry)-len(rest)+1])))}, rest[1:]
	}
	for outer := s; outer != nil && len(name) == 1; outer = outer.outer {
		if columns, ok := outer.common[strings.ToLower(alias)]; ok {
			return joined{alias, columns}, rest
		}
		if outer.definesLater(alias) {
			return joined{alias, s.unreadable()}, rest
		}
	}
	return joined{alias, s.stored(name)}, rest
}

func columnsOf(tables []joined) relation {
	var columns relation
	for _, table := range tables {
		columns = append(columns, table.columns...)
	}
	return columns
}

// star returns the columns that a bare * stands for.
func (s *scope) star() relation { return columnsOf(s.tables).expanded(s.merged) }

// table finds the tables that have an alias, in this SELECT or one around it.
func (s *scope) table(alias string) (relation, bool) {
	for ; s != nil; s = s.outer {
		others := func(table joined) bool { return !strings.EqualFold(table.alias, alias) }
		if found := slices.DeleteFunc(slices.Clone(s.tables), others); len(found) > 0 {
			return columnsOf(found).expanded(len(found) > 1), true
		}
	}
	return nil, false
}

// path returns the dotted name that a list starts with, and the rest of it.
func path(nodes []node) (warehouse.Name, []node) {
	name := warehouse.Name{nodes[0].Text}
	for nodes = nodes[1:]; at(nodes, 0).Is(".") && at(nodes, 1).IsName(); nodes = nodes[2:] {
		name = append(name, nodes[1].Text)
	}
	return name, nodes
}

// isPath reports whether a list is one dotted name.
func isPath(nodes []node) bool {
	if !at(nodes, 0).IsName() {
		return false
	}
	_, rest := path(nodes)
	return len(rest) == 0
}
