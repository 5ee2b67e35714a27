package origin

import (
	"slices"
	"strings"

	"github.com/sluicebot/sluice/jobs/warehouse/sqltext"
)

type node = sqltext.Node

// at returns a node, or the zero one outside the list.
func at(nodes []node, i int) node {
	if i < 0 || i >= len(nodes) {
		return node{}
	}
	return nodes[i]
}

// isKeyword reports whether a node is one of these words, and not a column of that name after a dot.
func isKeyword(nodes []node, i int, words ...string) bool {
	return at(nodes, i).Is(words...) && !at(nodes, i-1).Is(".", "as")
}

// indexWhere returns the first position that matches, or else the length.
func indexWhere(nodes []node, matches func(nodes []node, i int) bool) int {
	for i := range nodes {
		if matches(nodes, i) {
			return i
		}
	}
	return len(nodes)
}

// split cuts a list at the nodes that match, and leaves those out.
func split(nodes []node, matches func(nodes []node, i int) bool) [][]node {
	var parts [][]node
	start := 0
	for i := range nodes {
		if matches(nodes, i) {
			parts = append(parts, nodes[start:i])
			start = i + 1
		}
	}
	return append(parts, nodes[start:])
}

func isComma(nodes []node, i int) bool { return nodes[i].Is(",") }

func isSetOperator(nodes []node, i int) bool {
	// After a star, EXCEPT lists the columns to leave out.
	return isKeyword(nodes, i, "union", "intersect", "except", "minus") && !at(nodes, i-1).Is("*") &&
		(at(nodes, i+1).Is("all", "distinct", "corresponding") || isQuery(nodes[i+1:min(i+2, len(nodes))]))
}

func isFrom(nodes []node, i int) bool {
	return isKeyword(nodes, i, "from") && !at(nodes, i-1).Is("distinct")
}

// endsFrom matches only words that cannot be column names, because ending the clause too early
// would lose a table.
func endsFrom(nodes []node, i int) bool {
	return isKeyword(nodes, i, "where", "prewhere", "having", "limit", "qualify") ||
		isKeyword(nodes, i, "group", "order", "connect") && at(nodes, i+1).Is("by") ||
		isKeyword(nodes, i, "window") && at(nodes, i+2).Is("as")
}

// isQuery reports whether the contents of parentheses are a query.
func isQuery(nodes []node) bool {
	first := at(nodes, 0)
	if first.Kind == sqltext.GroupNode {
		return isQuery(first.Items) && (len(nodes) == 1 || isSetOperator(nodes, 1) || endsFrom(nodes, 1))
	}
	return first.Is("select", "with", "values", "table")
}

// scope is what the names within one SELECT can refer to.
type scope struct {
	*reading
	outer   *scope
	common  map[string]relation // from WITH, by name in lower case
	later   []node              // the part of a WITH clause that has not been read yet
	aliases map[string][]node   // expressions that were given a name, by that name in lower case
	tables  []joined
	merged  bool // USING or NATURAL makes one column of two
}

func (s *scope) inner() *scope {
	return &scope{reading: s.reading, outer: s, common: map[string]relation{}, aliases: map[string][]node{}}
}

// query returns the columns of a query.
func (s *scope) query(nodes []node) relation {
	if !s.spend(len(nodes)) {
		return s.unreadable()
	}
	if at(nodes, 0).Is("with") {
		s = s.inner()
		nodes = s.with(nodes[1:])
	}
	branches := split(nodes, isSetOperator)
	columns := s.branch(branches[0])
	for _, branch := range branches[1:] {
		if at(branch, 0).Is("all", "distinct") {
			branch = branch[1:]
		}
		columns = columns.union(s.branch(branch))
	}
	return columns
}

// with defines what a WITH clause names, and returns the query after it.
func (s *scope) with(nodes []node) []node {
	recursive := at(nodes, 0).Is("recursive")
	if recursive {
		nodes = nodes[1:]
	}
	for {
		as := 1
		if at(nodes, as).Kind == sqltext.GroupNode {
			as++
		}
		body := as + 1
		for at(nodes, body).Is("not", "materialized") {
			body++
		}
		end := body + 1
		if at(nodes, as).Is("as") && isQuery(at(nodes, body).Items) {
			s.later = nodes[end:]
			s.defineCommon(nodes[0].Text, listedNames(nodes[1]), nodes[body].Items, recursive)
		} else {
			// ClickHouse names expressions here too.
			end = indexWhere(nodes, func(nodes []node, i int) bool { return nodes[i].Is(",", "select") })
			s.noteAliases(nodes[:end])
		}
		if !at(nodes, end).Is(",") {
			s.later = nil
			return nodes[end:]
		}
		nodes = nodes[end+1:]
	}
}

// definesLater reports whether a WITH clause goes on to define a name. SQLite, and PostgreSQL
// with RECURSIVE, let a common table read one that follows it.
func (s *scope) definesLater(name string) bool {
	for i, n := range s.later {
		if n.Is("select") {
			break
		}
		if at(s.later, i-1).Is(",") && strings.EqualFold(n.Text, name) {
			return true
		}
	}
	return false
}

// defineCommon defines a common table. A recursive one can pass a value to another
// column in each round, so it is read again until no column gains a source.
func (s *scope) defineCommon(name string, listed []string, body []node, recursive bool) {
	key := strings.ToLower(name)
	anchorEnd := indexWhere(body, isSetOperator)
	if !mentions(body[anchorEnd:], name) {
		s.common[key] = s.query(body).renamed(listed)
		return
	}
	start := body[:anchorEnd]
	if !recursive {
		// Some engines need no RECURSIVE, and on the others the name is still a stored table's.
		start = body
	}
	s.common[key] = s.query(start).renamed(listed)
	for size := -1; size != s.common[key].size(); {
		size = s.common[key].size()
		s.common[key] = s.common[key].union(s.query(body))
	}
}

func mentions(nodes []node, name string) bool {
	return slices.ContainsFunc(nodes, func(n node) bool {
		return n.IsName() && strings.EqualFold(n.Text, name) || mentions(n.Items, name)
	})
}

// listedNames returns the names in (a, b) or (a int, b text).
func listedNames(group node) []string {
	if len(group.Items) == 0 {
		return nil
	}
	var names []string
	for _, entry := range split(group.Items, isComma) {
		names = append(names, at(entry, 0).Text)
	}
	return names
}

// branch returns the columns of one side of a set operation.
func (s *scope) branch(nodes []node) relation {
	switch first := at(nodes, 0); {
	case first.Kind == sqltext.GroupNode:
		return s.query(first.Items)
	case first.Is("select"):
		return s.inner().selection(nodes[1:])
	case first.Is("table"):
		inner := s.inner()
		inner.from(nodes[1:indexWhere(nodes, endsFrom)])
		return inner.star()
	case first.Is("values"):
		return s.values(nodes[1:])
	}
	return s.unreadable()
}

func (s *scope) values(nodes []node) relation {
	var columns relation
	for i, row := range split(nodes, isComma) {
		if at(row, 0).Is("row") {
			row = row[1:]
		}
		if len(row) == 1 && row[0].Kind == sqltext.GroupNode {
			row = row[0].Items
		}
		if i == 0 {
			columns = s.selectList(row)
		} else {
			columns = columns.union(s.selectList(row))
		}
	}
	for i := range columns {
		columns[i].unnamed = true // the server numbers them
	}
	return columns
}

// selection returns the columns of what follows SELECT.
func (s *scope) selection(nodes []node) relation {
	listEnd := indexWhere(nodes, isFrom)
	if listEnd == len(nodes) {
		listEnd = indexWhere(nodes, endsFrom)
	}
	rest := nodes[listEnd:]
	s.noteAliases(nodes[:listEnd])
	if at(rest, 0).Is("from") {
		fromEnd := indexWhere(rest, endsFrom)
		s.from(rest[1:fromEnd])
		rest = rest[fromEnd:]
	}
	s.noteAliases(rest)
	s.touch(rest)
	return s.selectList(withoutModifiers(nodes[:listEnd]))
}

// withoutModifiers drops the DISTINCT or TOP before a select list.
func withoutModifiers(list []node) []node {
	for {
		switch first, second := at(list, 0), at(list, 1); {
		case first.Is("distinct") && second.Is("on") && len(list) > 2:
			list = list[3:]
		case first.Is("top") && (second.Kind == sqltext.NumberNode || second.Kind == sqltext.GroupNode):
			list = list[2:]
		case first.Is("distinct", "all"):
			list = list[1:]
		default:
			return list
		}
	}
}

// noteAliases notes each "expression AS name". Several engines let the same SELECT use that
// name, and ClickHouse lets it be given anywhere.
func (s *scope) noteAliases(nodes []node) {
	start := 0
	for i, n := range nodes {
		switch {
		case n.Is(","):
			start = i + 1
		case n.Is("as") && at(nodes, i+1).IsName():
			key := strings.ToLower(nodes[i+1].Text)
			s.aliases[key] = slices.Concat(s.aliases[key], []node{{Kind: sqltext.GroupNode, Items: nodes[start:i]}})
		case n.Kind == sqltext.GroupNode && !isQuery(n.Items) && !at(nodes, i-1).Is("cast", "try_cast"):
			s.noteAliases(n.Items)
		}
	}
}

func (s *scope) selectList(list []node) relation {
	var columns relation
	for _, item := range split(list, isComma) {
		if expanded, ok := s.starItem(item); ok {
			s.record(expanded.wholeRow())
			columns = append(columns, expanded...)
		} else {
			columns = append(columns, s.item(item))
		}
	}
	return columns
}

// starItem expands * or t.*, and reports whether the item is one of these.
func (s *scope) starItem(item []node) (relation, bool) {
	star := indexWhere(item, isStar)
	if star == len(item) {
		return nil, false
	}
	columns := s.star()
	if star > 0 {
		table, found := s.table(at(item, star-2).Text)
		if !found || !at(item, star-2).IsName() { // the fields of a composite value
			return anyColumns(computed(s.expression(item[:star-1]))), true
		}
		columns = table.expanded(false)
	}
	switch modifiers := item[star+1:]; {
	case len(modifiers) == 0:
		return columns, true
	case len(modifiers) == 2 && modifiers[0].Is("except", "exclude"):
		return columns.expanded(true), true
	default:
		return anyColumns(computed(columns.wholeRow(), s.expression(modifiers))), true
	}
}

// isStar distinguishes the * that stands for all columns from multiplication.
func isStar(nodes []node, i int) bool {
	if !nodes[i].Is("*") {
		return false
	}
	return i == 0 || nodes[i-1].Is(",", "distinct") || nodes[i-1].Is(".") && at(nodes, i-2).Kind != sqltext.NumberNode ||
		i == len(nodes)-1
}

// item returns one column of a select list.
func (s *scope) item(item []node) output {
	last := len(item) - 1
	name, before := at(item, last), at(item, last-1)
	switch {
	case before.Is("as"):
		return output{Origin: s.expression(item[:last-1]), name: name.Text}
	case isPath(item):
		return output{Origin: s.expression(item), name: name.Text}
	case !name.IsName() || before.Kind == sqltext.MarkNode || name.Is("null", "end"):
		return output{Origin: s.expression(item), unnamed: true}
	}
	// The last word is an alias without AS, unless the word before it is an operator such as NOT.
	if _, isColumn := s.known(before.Text); before.Kind != sqltext.WordNode || before.Is("end") || isColumn {
		item = item[:last]
	}
	return output{Origin: s.expression(item), name: name.Text, unnamed: !isPath(item)}
}
