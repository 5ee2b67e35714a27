package rules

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

func parseColumns(p *parser) (binder, locale.Text) {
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
	p.Target = Abridged(list(mapped(r.wanted, nameOf)))
	return r.bind, locale.New("rulename:columns")
}

// mismatch is a column that is not as listed. A side that lacks the column is NULL.
type mismatch struct {
	name          string
	wanted, found warehouse.Value
}

func (r *columns) bind(_ context.Context, t *table) (Plan, error) {
	mismatches, checked := r.compare(t.Table)
	judge := func(f *Findings) (Verdict, error) {
		const mostNamed = 5
		f.Checked, f.Bad = int64(checked), int64(len(mismatches))
		problems := mapped(mismatches, mismatch.describe)
		if len(problems) > mostNamed {
			problems = append(problems[:mostNamed], locale.New("rules:columns_more", "count", len(problems)-mostNamed))
		}
		return judged(f.Bad == 0, locale.Join(locale.Semicolon, problems...))
	}
	rows := func(_ context.Context, _ warehouse.Session, _ string, add Sink) error {
		l := t.Env.Language
		header := reportHeader(warehouse.Null, l.Say("rules:header_column"), l.Say("rules:header_expected"), l.Say("rules:header_found"))
		for _, m := range mismatches {
			add(header, []warehouse.Value{textValue(m.name), m.wanted, m.found})
		}
		return nil
	}
	return Plan{Judge: judge, Rows: rows, Unscanned: true, Report: true}, nil
}

func (r *columns) compare(t warehouse.Table) (mismatches []mismatch, checked int) {
	var listed []string
	for _, want := range r.wanted {
		c, err := t.Column(want.Name)
		listed = append(listed, c.Name)
		switch {
		case err != nil:
			mismatches = append(mismatches, mismatch{name: want.Name, wanted: textValue(want.Type)})
		case want.Type != "" && !sameType(want.Type, c.Type):
			mismatches = append(mismatches, mismatch{c.Name, textValue(want.Type), textValue(c.Type)})
		}
	}
	checked = len(r.wanted)
	for _, c := range t.Columns {
		if r.Exact && !slices.Contains(listed, c.Name) {
			mismatches = append(mismatches, mismatch{name: c.Name, found: textValue(c.Type)})
			checked++
		}
	}
	return mismatches, checked
}

func (m mismatch) describe() locale.Text {
	switch {
	case m.found.IsNull():
		return locale.New("rules:column_missing", "column", m.name)
	case m.wanted.IsNull():
		return locale.New("rules:column_extra", "column", m.name)
	}
	return locale.New("rules:column_type", "column", m.name, "found", m.found.Raw(), "expected", m.wanted.Raw())
}

// synonyms maps each other name of a type to its usual name.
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
	if wantedBase == "boolean" && foundBase == "tinyint" { // MySQL stores a boolean as tinyint(1)
		return foundSize == "1"
	}
	// The 11 of int(11) is a display width, which MySQL no longer keeps.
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
