package check

import (
	"context"

	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

type notNull struct {
	column string
	Blank  bool `yaml:"blank"`
}

func parseNotNull(p *parser) test {
	r := &notNull{column: p.column()}
	if p.decodeCounting(r); r.Blank {
		p.title(locale.New("rulename:not_blank", "target", p.short()))
	}
	p.title(locale.New("rulename:not_null", "target", p.short()))
	return r
}

func (r *notNull) bind(_ context.Context, e *evaluation) (probe, error) {
	c, err := e.column(r.column, warehouse.Text)
	if err != nil {
		return probe{}, err
	}
	bad := isNull(c)
	problem := locale.New("rules:is_null", "target", r.column)
	// Only text can be blank, and one list may name columns of any type.
	if text, ok := e.dialect.As(c, warehouse.Text); ok && r.Blank {
		bad = or(bad, e.dialect.Blank(text))
		problem = locale.New("rules:is_blank", "target", r.column)
	}
	return probe{marked: []string{c.Name}, bad: bad, problem: problem}, nil
}
