package rules

import (
	"context"

	"github.com/sluicebot/sluice/jobs/locale"
)

func parseExpect(p *parser) (binder, locale.Text) {
	p.code()
	p.decodeRows()
	return bindExpect, locale.Verbatim(p.short())
}

func bindExpect(_ context.Context, t *table) (Plan, error) {
	condition, err := t.expression(t.rule.SQL)
	p := Plan{Bad: "(NOT " + condition + ")", Problem: locale.New("rules:not_met", "sql", t.rule.ShownSQL)}
	if t.rule.nullsBad {
		p.Bad = "CASE WHEN " + condition + " THEN 0 ELSE 1 END = 1"
	}
	p.Columns = mapped(t.columnsIn(condition), nameOf)
	return p, err
}
