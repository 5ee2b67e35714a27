package draft

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// Text returns the file as YAML.
func (f *File) Text() (string, error) {
	p := printer{File: f}
	if f.Comment != "" {
		p.line(0, comment(f.Comment))
	}
	if len(f.Vars) > 0 {
		p.line(0, "vars:")
	}
	for _, name := range slices.Sorted(maps.Keys(f.Vars)) {
		p.dump(1, "", mapping{{name, scalar(f.Vars[name])}}.block())
	}
	p.line(0, "jobs:")
	for i, job := range f.Jobs {
		if i > 0 {
			p.line(0, "")
		}
		p.job(job)
	}
	return p.out.String(), p.err
}

// printer encodes one piece of the file at a time, because the YAML library can neither put an
// empty line between two jobs nor turn a rule into a comment.
type printer struct {
	*File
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

func (p *printer) job(j *Job) {
	kind := entry{"check", mapping{{"source", text(j.Source)}}.block()}
	if w := j.Follow; w != nil {
		kind = entry{"trigger", mapping{{"source", text(j.Source)}, {"project", text(w.Project)}, {"workflow", text(w.Name)}, {"follow", flag(true)}}.flow()}
	}
	job := mapping{
		{"project", text(j.Project)}, {"description", text(j.Description)}, {"schedule", text(j.Schedule)}, {"after", listOf(j.After, after)}, kind,
	}
	p.dump(1, "", mapping{{j.Name, job.block()}}.block())
	if len(j.Tables) > 0 {
		p.line(3, "tables:")
	}
	for _, t := range j.Tables {
		where := p.sql(t.Where)
		if t.Dated {
			// A folded block needs no escaping, whichever quotes the SQL has.
			where = &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.FoldedStyle, Value: t.Where, LineComment: "# the business date, which is the day before the run"}
		}
		p.dump(4, "", item(mapping{{"table", p.sql(t.Name)}, {"where", where}, {"allow_empty", flag(t.AllowEmpty)}}.block()))
		p.rules(5, t.Rules)
	}
	p.rules(3, j.Rules)
}

func after(a After) *yaml.Node {
	if a.Offset == "" {
		return text(a.Job)
	}
	return mapping{{"job", text(a.Job)}, {"offset", text(a.Offset)}}.flow()
}

func (p *printer) rules(depth int, rules []Rule) {
	if len(rules) > 0 {
		p.line(depth, "rules:")
	}
	for _, r := range rules {
		prefix := ""
		if r.Off {
			prefix = "# "
		}
		p.dump(depth+1, prefix, item(p.rule(r)))
	}
}

func (p *printer) rule(r Rule) *yaml.Node {
	var types mapping
	for _, c := range r.Types {
		types = append(types, entry{c.Name, literal(c.Type)})
	}
	nulls := ""
	if r.NullsBad {
		nulls = "bad"
	}
	n := mapping{
		{r.Kind, cmp.Or(p.sql(r.SQL), columns(r.Columns), types.flow())},
		{"values", listOf(r.Values, p.template)}, {"min", p.sql(r.Min)}, {"max", p.sql(r.Max)},
		{"regex", text(r.Regex)}, {"is", text(r.Is)}, {"max_age", text(r.MaxAge)},
		{"to", p.other(r.To)}, {"with", p.other(r.With)}, {"exact", flag(r.Exact)},
		{"nulls", text(nulls)}, {"allow", text(r.Allow)}, {"where", p.sql(r.Where)}, {"weak", flag(r.Weak)}, {"name", text(r.Name)},
	}.block()
	if r.Evidence != "" {
		n.Style = yaml.FlowStyle
	}
	n.HeadComment, n.LineComment = comment(r.Comment), comment(r.Evidence)
	return n
}

func (p *printer) other(o *Other) *yaml.Node {
	if o == nil {
		return nil
	}
	return mapping{{"table", p.sql(o.Table)}, {"columns", columns(o.Columns)}, {"where", p.sql(o.Where)}}.flow()
}

func columns(names []string) *yaml.Node {
	if len(names) == 1 {
		return literal(names[0])
	}
	return listOf(names, literal)
}
