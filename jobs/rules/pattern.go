package rules

import (
	"context"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/warehouse/regex"
)

type pattern struct{ regex *regex.Regex }

func parsePattern(p *parser) (binder, locale.Text) {
	var options struct {
		Regex configs.Node `yaml:"regex,required"`
	}
	p.column()
	p.decodeRows(&options)
	var r pattern
	if options.Regex.Exists() {
		var err error
		if r.regex, err = regex.Parse(options.Regex.Text()); err != nil {
			options.Regex.Errorf("regex: %v; the syntax is RE2's, which has no lookaround or backreferences", err)
		} else {
			r.checkEngine(p, options.Regex)
		}
	}
	return r.bind, locale.New("rulename:pattern", "target", p.short())
}

// checkEngine refuses a regex that would mean something else on the source's engine.
func (r pattern) checkEngine(p *parser, at configs.Node) {
	if p.set.source == nil {
		return
	}
	if _, err := p.set.source.Dialect().Match(warehouse.Column{SQL: "c", Type: "text", Class: warehouse.Text}, r.regex); err != nil {
		at.Errorf("%s: %v", p.Kind, err)
	}
}

func (r pattern) bind(_ context.Context, t *table) (Plan, error) {
	plain, text, err := t.textColumn(t.rule.Target)
	if err != nil {
		return Plan{}, err
	}
	match, err := t.Dialect.Match(text, r.regex)
	p := t.onColumn(plain, not(match), locale.New("rules:no_match", "target", t.rule.Target))
	if every, ok := r.regex.EveryLine(); ok {
		p.Lines = &warehouse.Lines{Column: text, Regex: every, Where: t.where, NullsBad: t.rule.nullsBad}
	}
	return p, err
}
