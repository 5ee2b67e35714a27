package check

import (
	"context"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/warehouse/regex"
)

type pattern struct {
	column string
	regex  *regex.Regex
}

func parsePattern(p *parser) test {
	r := &pattern{column: p.column()}
	var options struct {
		Regex configs.Node `yaml:"regex,required"`
	}
	p.decodeRows(&options)
	p.title(locale.New("rulename:pattern", "target", p.short()))
	if !options.Regex.Exists() {
		return r
	}
	var err error
	if r.regex, err = regex.Parse(options.Regex.Text()); err != nil {
		options.Regex.Errorf("regex: %v; the syntax is RE2's, which has no lookaround or backreferences", err)
	} else {
		r.checkEngine(p, options.Regex)
	}
	return r
}

// checkEngine refuses a regex to which the source's engine cannot give its meaning.
func (r *pattern) checkEngine(p *parser, at configs.Node) {
	if p.source == nil {
		return
	}
	if _, err := p.source.Dialect().Match(warehouse.Column{SQL: "c", Type: "text", Class: warehouse.Text}, r.regex); err != nil {
		at.Errorf("%s: %v", p.kind, err)
	}
}

func (r *pattern) bind(_ context.Context, e *evaluation) (probe, error) {
	plain, text, err := e.typed(r.column, warehouse.Text)
	if err != nil {
		return probe{}, err
	}
	match, err := e.dialect.Match(text, r.regex)
	if err != nil {
		return probe{}, err
	}
	found := e.onColumn(plain, not(match))
	found.problem, found.values = locale.New("rules:no_match", "target", r.column), true
	if every, ok := r.regex.EveryLine(); ok {
		found.lines = &warehouse.Lines{Column: text, Regex: every, Where: e.where, NullsBad: e.rule.nullsBad}
	}
	return found, nil
}
