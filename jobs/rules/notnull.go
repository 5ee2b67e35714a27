package rules

import (
	"context"

	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

type notNull struct {
	Blank bool `yaml:"blank"`
}

func parseNotNull(p *parser) (binder, locale.Text) {
	var r notNull
	p.column()
	p.decodeCounting(&r)
	if r.Blank {
		return r.bind, locale.New("rulename:not_blank", "target", p.short())
	}
	return r.bind, locale.New("rulename:not_null", "target", p.short())
}

func (r notNull) bind(_ context.Context, t *table) (Plan, error) {
	c, err := t.column(t.rule.Target, warehouse.Text)
	if err != nil {
		return Plan{}, err
	}
	p := Plan{Columns: []string{c.Name}, Bad: isNull(c), Problem: locale.New("rules:is_null", "target", t.rule.Target)}
	// Only text can be blank, and one list may name columns of any type.
	if text, ok := t.Dialect.As(c, warehouse.Text); ok && r.Blank {
		p.Bad = Or(p.Bad, t.Dialect.Blank(text))
		p.Problem = locale.New("rules:is_blank", "target", t.rule.Target)
	}
	return p, nil
}
