package lineage

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// Name is a table's name. The parts that are not known are empty.
type Name struct{ Source, Catalog, Schema, Table string }

// In returns the name of a table of a source, from its [[catalog,] schema,] table.
func In(source string, parts warehouse.Name) Name {
	padded := append(make([]string, 3), parts...)[len(parts):]
	return Name{source, padded[0], padded[1], padded[2]}
}

// String returns the name as people type it. A part is quoted only if it must be.
func (n Name) String() string {
	parts := slices.DeleteFunc([]string{n.Source, n.Catalog, n.Schema, n.Table}, func(part string) bool { return part == "" })
	for i, part := range parts {
		if strings.Contains(part, ".") || strings.ContainsAny(part[:1], "\"`[") {
			parts[i] = warehouse.Enclose(`"`, part, `"`)
		}
	}
	return strings.Join(parts, ".")
}

func (n Name) folded() Name {
	return Name{n.Source, strings.ToLower(n.Catalog), strings.ToLower(n.Schema), strings.ToLower(n.Table)}
}

// fits reports whether two names could mean one table.
func (n Name) fits(other Name) bool {
	agree := func(a, b string) bool { return a == "" || b == "" || strings.EqualFold(a, b) }
	return agree(n.Source, other.Source) && agree(n.Catalog, other.Catalog) && agree(n.Schema, other.Schema)
}

// detail ranks names by how many of their parts are known.
func (n Name) detail() (rank int) {
	for i, part := range []string{n.Catalog, n.Source, n.Schema} {
		if part != "" {
			rank += 1 << i
		}
	}
	return rank
}

// readings returns what a dotted name may mean, the likeliest first. Its first part may be a
// source or a schema, and a schema often has the same name as its source.
func readings(text string, sources []string) []Name {
	parts, err := warehouse.ParseName(text)
	if err != nil {
		return []Name{{Table: text}}
	}
	if len(parts) == 1 || !slices.Contains(sources, parts[0]) {
		return []Name{In("", parts)}
	}
	if len(parts) == 2 {
		return []Name{In("", parts), In(parts[0], parts[1:])}
	}
	return []Name{In(parts[0], parts[1:])}
}

// tables finds the tables that a name may mean.
type tables struct {
	exact map[Name]*Node
	alike map[Name][]*Node // by table name, and by schema and table name, in lower case
}

func (t tables) add(node *Node) {
	name := node.Table.folded()
	t.exact[node.Table] = node
	t.alike[Name{Table: name.Table}] = append(t.alike[Name{Table: name.Table}], node)
	if name.Schema != "" {
		key := Name{Schema: name.Schema, Table: name.Table}
		t.alike[key] = append(t.alike[key], node)
	}
}

func (t tables) matching(name Name) []*Node {
	if node := t.exact[name]; node != nil {
		return []*Node{node}
	}
	var loosely, exactly []*Node
	folded := name.folded()
	for _, node := range t.alike[Name{Schema: folded.Schema, Table: folded.Table}] {
		if !name.fits(node.Table) {
			continue
		}
		loosely = append(loosely, node)
		if node.Table.Table == name.Table {
			exactly = append(exactly, node)
		}
	}
	if len(exactly) > 0 {
		return exactly
	}
	return loosely
}

// datedTables finds the tables that a name with date parameters, such as ev_${yyyymmdd}, stands for.
type datedTables map[string][]*Node // by shape

// shapeOf is equal for names that differ only in their digits.
func shapeOf(table string) string {
	return strings.Map(func(r rune) rune {
		if '0' <= r && r <= '9' {
			return '0'
		}
		return r
	}, strings.ToLower(table))
}

func (d datedTables) add(node *Node) {
	if strings.ContainsAny(node.Table.Table, "0123456789") {
		shape := shapeOf(node.Table.Table)
		d[shape] = append(d[shape], node)
	}
}

// matching returns the tables of every date. It returns none if the name has no parameter,
// or if it fits tables in several schemas.
func (d datedTables) matching(name Name) []*Node {
	if !strings.Contains(name.Table, "$") {
		return nil
	}
	template, err := schedule.ParseTemplate(name.Table)
	if err != nil {
		return nil
	}
	const date = "\x00"
	quoted := regexp.QuoteMeta(template.ReplaceParameters(func(string) string { return date }))
	pattern, err := regexp.Compile(`(?i)^` + strings.ReplaceAll(quoted, date, ".+") + `$`)
	if err != nil {
		return nil
	}
	anySlot := time.Date(2020, time.June, 15, 12, 0, 0, 0, time.UTC)
	var found []*Node
	for _, node := range d[shapeOf(template.Render(anySlot))] {
		if !name.fits(node.Table) || !pattern.MatchString(node.Table.Table) {
			continue
		}
		if len(found) > 0 && !found[0].Table.fits(node.Table) {
			return nil
		}
		found = append(found, node)
	}
	return found
}
