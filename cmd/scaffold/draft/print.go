package draft

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"
)

// Text returns the file.
func (f *File) Text() (string, error) {
	var p printer
	if f.Comment != "" {
		p.line(0, comment(f.Comment))
	}
	if len(f.Vars) > 0 {
		vars := block()
		for _, name := range slices.Sorted(maps.Keys(f.Vars)) {
			vars.set(name, scalar(f.Vars[name]))
		}
		p.dump(0, "", block().set("vars", vars.Node).Node)
	}
	p.line(0, "jobs:")
	for i, job := range f.Jobs {
		if i > 0 {
			p.line(0, "")
		}
		p.dump(1, "", block().set(job.Name, f.job(job)).Node)
		if len(job.Tables) > 0 {
			p.line(3, "tables:")
		}
		for _, table := range job.Tables {
			p.dump(4, "", item(f.table(table)))
			f.rules(&p, 5, table.Rules)
		}
		f.rules(&p, 3, job.Rules)
	}
	return p.out.String(), p.err
}

// printer has the library encode one piece at a time, since it can neither put an empty
// line between two jobs nor turn a rule into a comment.
type printer struct {
	out strings.Builder
	err error
}

func (p *printer) line(depth int, text string) {
	if text != "" {
		p.out.WriteString(strings.Repeat("  ", depth))
	}
	p.out.WriteString(text + "\n")
}

func (p *printer) dump(depth int, prefix string, n *yaml.Node) {
	data, err := yaml.Dump(n, yaml.WithIndent(2), yaml.WithCompactSeqIndent(false), yaml.WithLineWidth(-1), yaml.WithUnicode(true))
	for line := range strings.Lines(string(data)) {
		p.line(depth, prefix+strings.TrimSuffix(line, "\n"))
	}
	p.err = cmp.Or(p.err, err)
}

func item(n *yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{n}}
}

// job leaves a check's tables and rules to follow.
func (f *File) job(j *Job) *yaml.Node {
	m := block().text("project", j.Project).text("description", j.Description).text("schedule", j.Schedule)
	m.set("after", listOf(j.After, func(a After) *yaml.Node {
		if a.Offset == "" {
			return text(a.Job)
		}
		return flow().text("job", a.Job).text("offset", a.Offset).Node
	}))
	if j.Follow != nil {
		return m.set("trigger", flow().text("source", j.Source).text("project", j.Follow.Project).text("workflow", j.Follow.Name).flag("follow", true).Node).Node
	}
	return m.set("check", block().text("source", j.Source).Node).Node
}

func (f *File) table(t *Table) *yaml.Node {
	where := f.sql(t.Where)
	if t.Dated {
		// A block needs no quotes, whichever the SQL has.
		where = &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.FoldedStyle, Value: t.Where, LineComment: comment("the business date, which is the day before")}
	}
	return block().set("table", f.sql(t.Name)).set("where", where).flag("allow_empty", t.AllowEmpty).Node
}

func (f *File) rules(p *printer, depth int, rules []Rule) {
	if len(rules) > 0 {
		p.line(depth, "rules:")
	}
	for _, r := range rules {
		prefix := ""
		if r.Off {
			prefix = "# "
		}
		p.dump(depth+1, prefix, item(f.rule(r)))
	}
}

func (f *File) rule(r Rule) *yaml.Node {
	m := block()
	if r.Evidence != "" {
		m = flow()
	}
	m.set(r.Kind, f.target(r)).set("values", listOf(r.Values, f.template)).set("min", f.sql(r.Min)).set("max", f.sql(r.Max))
	m.text("regex", r.Regex).text("is", r.Is).text("max_age", r.MaxAge).set("to", f.other(r.To)).set("with", f.other(r.With))
	if m.flag("exact", r.Exact); r.NullsBad {
		m.text("nulls", "bad")
	}
	m.text("allow", r.Allow).set("where", f.sql(r.Where)).flag("weak", r.Weak).text("name", r.Name)
	m.HeadComment, m.LineComment = comment(r.Comment), comment(r.Evidence)
	return m.Node
}

func (f *File) target(r Rule) *yaml.Node {
	switch {
	case r.SQL != "":
		return f.sql(r.SQL)
	case len(r.Types) > 0:
		m := flow()
		for _, c := range r.Types {
			m.set(c.Name, text(c.Type))
		}
		return m.Node
	}
	return columns(r.Columns)
}

func (f *File) other(o *Other) *yaml.Node {
	if o == nil {
		return nil
	}
	return flow().text("source", o.Source).set("table", f.sql(o.Table)).set("columns", columns(o.Columns)).set("where", f.sql(o.Where)).Node
}

func columns(names []string) *yaml.Node {
	if len(names) == 1 {
		return text(names[0])
	}
	return listOf(names, text)
}

// mapping is a YAML mapping that leaves out what is empty.
type mapping struct{ *yaml.Node }

func block() mapping { return mapping{&yaml.Node{Kind: yaml.MappingNode}} }
func flow() mapping  { return mapping{&yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle}} }

func (m mapping) set(key string, value *yaml.Node) mapping {
	if value != nil {
		m.Content = append(m.Content, scalar(key), value)
	}
	return m
}

func (m mapping) text(key, value string) mapping {
	if value == "" {
		return m
	}
	return m.set(key, text(value))
}

func (m mapping) flag(key string, on bool) mapping {
	if !on {
		return m
	}
	return m.set(key, &yaml.Node{Kind: yaml.ScalarNode, Value: "true"})
}

func listOf[T any](items []T, node func(T) *yaml.Node) *yaml.Node {
	if len(items) == 0 {
		return nil
	}
	list := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
	for _, item := range items {
		list.Content = append(list.Content, node(item))
	}
	return list
}

var (
	number    = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?$`)
	reference = regexp.MustCompile(`\$[{\[]`)
	parameter = regexp.MustCompile(`\$\{\w+\}|\$[{\[]|\$(?:bizdate|cyctime)\b`)
)

func scalar(value string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: strings.ToValidUTF8(value, "\ufffd")}
	switch {
	case number.MatchString(value):
		n.Tag = "" // the loader keeps a number as it is written
	case value == "<<" || strings.ContainsFunc(value, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }),
		strings.Contains(value, "\n") && value != strings.TrimSpace(value):
		n.Style = yaml.DoubleQuotedStyle
	case strings.Contains(value, "\n"):
		n.Style = yaml.LiteralStyle
	}
	return n
}

// text is for a key that takes no dates.
func text(value string) *yaml.Node { return scalar(reference.ReplaceAllString(value, "$$$0")) }

// template is for a key that does. It keeps the file's own variables.
func (f *File) template(value string) *yaml.Node {
	return scalar(parameter.ReplaceAllStringFunc(value, func(found string) string {
		if _, ours := f.Vars[strings.Trim(found, "${}")]; ours && strings.HasSuffix(found, "}") {
			return found
		}
		return "$" + found
	}))
}

// sql is template, and nil for no text.
func (f *File) sql(value string) *yaml.Node {
	if value == "" {
		return nil
	}
	return f.template(value)
}

// comment keeps any text on the lines of a comment.
func comment(value string) string {
	var lines []string
	for line := range strings.Lines(value) {
		lines = append(lines, strings.TrimSpace("# "+strings.Map(func(r rune) rune {
			if unicode.IsPrint(r) {
				return r
			}
			return ' '
		}, line)))
	}
	return strings.Join(lines, "\n")
}
