package check

import (
	"context"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

type notNull struct {
	column string
	Blank  bool `yaml:"blank"`
}

func parseNotNull(p *parser) test {
	r := &notNull{column: p.column()}
	if p.decodeCounting(r); r.Blank {
		p.title("%s is not blank", "%s 不为空白")
	}
	p.title("%s is not null", "%s 不为空")
	return r
}

func (r *notNull) bind(_ context.Context, e *evaluation) (probe, error) {
	c, err := e.column(r.column, warehouse.Text)
	if err != nil {
		return probe{}, err
	}
	bad := isNull(c)
	// Only text can be blank, and one list may name columns of any type.
	if text, ok := e.dialect.As(c, warehouse.Text); ok && r.Blank {
		bad = or(bad, e.dialect.Blank(text))
	}
	return probe{marked: []string{c.Name}, bad: bad}, nil
}
