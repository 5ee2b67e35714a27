package check

import (
	"context"

	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

type expect struct{ condition schedule.Template }

func parseExpect(p *parser) test {
	r := &expect{p.code()}
	p.decodeRows()
	p.title(locale.Verbatim(p.short()))
	return r
}

func (r *expect) bind(_ context.Context, e *evaluation) (probe, error) {
	condition, err := e.expression(r.condition)
	if err != nil {
		return probe{}, err
	}
	found := probe{bad: "(NOT " + condition + ")", problem: locale.New("rules:not_met", "sql", e.shownSQL())}
	if e.rule.nullsBad {
		found.bad = "CASE WHEN " + condition + " THEN 0 ELSE 1 END = 1"
	}
	for _, word := range e.dialect.Syntax().Words(condition) {
		if c, err := e.Column(word); err == nil {
			found.marked = append(found.marked, c.Name)
		}
	}
	return found, nil
}
