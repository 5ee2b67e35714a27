package check

import (
	"context"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

type columns struct {
	wanted []warehouse.Column // a Type may be empty, for any
	Exact  bool               `yaml:"exact"`
}

func parseColumns(p *parser) test {
	r := &columns{}
	for _, pair := range p.subject.Pairs() {
		r.wanted = append(r.wanted, warehouse.Column{Name: pair.Name, Type: strings.TrimSpace(pair.Value.Text())})
		// Between braces YAML ends a value at a comma, even one in numeric(12,2).
		if strings.Count(pair.Value.Text(), "(") != strings.Count(pair.Value.Text(), ")") {
			pair.Value.Errorf("the type of %s is cut off at its comma; put quotes around it", pair.Name)
		}
	}
	if p.subject.IsMap() && len(r.wanted) == 0 {
		p.subject.Errorf("columns needs names and types, as in {id: bigint}")
	}
	p.decode(r)
	p.target = abridged(list(mapped(r.wanted, nameOf)))
	p.title(locale.New("rulename:columns"))
	return r
}

// mismatch is a column that is not as listed. A side that lacks it is NULL.
type mismatch struct {
	name          string
	wanted, found warehouse.Value
}

func (r *columns) bind(_ context.Context, e *evaluation) (probe, error) {
	mismatches, checked := r.compare(e.Table)
	judge := func() (verdict, error) {
		const mostNamed = 5
		e.result.Checked, e.result.Bad = int64(checked), int64(len(mismatches))
		var note locale.Text
		for _, m := range mismatches[:min(len(mismatches), mostNamed)] {
			note = joined(note, m.words())
		}
		if len(mismatches) > mostNamed {
			note = joined(note, locale.New("rules:columns_more", "count", len(mismatches)-mostNamed))
		}
		return verdict{broken: len(mismatches) > 0, problem: note}, nil
	}
	rows := func(_ context.Context, _ warehouse.Session, out *sink) error {
		l := e.run.language
		header := []warehouse.Column{{Name: l.Say("rules:header_column")}, {Name: l.Say("rules:header_expected")}, {Name: l.Say("rules:header_found")}}
		for _, m := range mismatches {
			out.add(header, []warehouse.Value{warehouse.NewValue(warehouse.Text, m.name), m.wanted, m.found})
		}
		return nil
	}
	return probe{judge: judge, rows: rows, unscanned: true, made: true}, nil
}

func (r *columns) compare(t warehouse.Table) (mismatches []mismatch, checked int) {
	text := func(s string) warehouse.Value { return warehouse.NewValue(warehouse.Text, s) }
	var listed []string
	for _, want := range r.wanted {
		c, err := t.Column(want.Name)
		switch listed = append(listed, c.Name); {
		case err != nil:
			mismatches = append(mismatches, mismatch{name: want.Name, wanted: text(want.Type)})
		case want.Type != "" && !sameType(want.Type, c.Type):
			mismatches = append(mismatches, mismatch{c.Name, text(want.Type), text(c.Type)})
		}
	}
	checked = len(r.wanted)
	for _, c := range t.Columns {
		if r.Exact && !slices.Contains(listed, c.Name) {
			mismatches, checked = append(mismatches, mismatch{name: c.Name, found: text(c.Type)}), checked+1
		}
	}
	return mismatches, checked
}

func (m mismatch) words() locale.Text {
	switch {
	case m.found.IsNull():
		return locale.New("rules:column_missing", "column", m.name)
	case m.wanted.IsNull():
		return locale.New("rules:column_extra", "column", m.name)
	}
	return locale.New("rules:column_type", "column", m.name, "found", m.found.Raw(), "expected", m.wanted.Raw())
}

// synonyms maps the names of one type to one of them.
var synonyms = map[string]string{
	"int": "integer", "int4": "integer", "int2": "smallint", "int8": "bigint", "bool": "boolean",
	"decimal": "numeric", "dec": "numeric", "float4": "real", "float8": "double", "double precision": "double",
	"character varying": "varchar", "varchar2": "varchar", "character": "char", "bpchar": "char",
	"timestamp without time zone": "timestamp", "timestamp with time zone": "timestamptz",
	"time without time zone": "time", "time with time zone": "timetz",
}

var wholeTypes = []string{"tinyint", "smallint", "mediumint", "int", "integer", "bigint"}

// sameType compares sizes only if one is wanted, so that varchar stands for any varchar.
func sameType(wanted, found string) bool {
	wantedBase, wantedSize := typeParts(wanted)
	foundBase, foundSize := typeParts(found)
	if wantedBase == "boolean" && foundBase == "tinyint" { // which is what MySQL makes of it
		return foundSize == "1"
	}
	// The 11 of int(11) is a width to print, which MySQL no longer keeps.
	sizeless := wantedSize == "" || foundSize == "" && slices.Contains(wholeTypes, strings.TrimSuffix(foundBase, " unsigned"))
	return wantedBase == foundBase && (sizeless || wantedSize == foundSize)
}

func typeParts(typeName string) (base, size string) {
	base = warehouse.BaseType(typeName)
	if usual, ok := synonyms[base]; ok {
		base = usual
	}
	if open, end := strings.IndexByte(typeName, '('), strings.LastIndexByte(typeName, ')'); 0 <= open && open < end {
		size = strings.TrimSuffix(strings.ToLower(strings.ReplaceAll(typeName[open+1:end], " ", "")), ",0")
	}
	return base, size
}
