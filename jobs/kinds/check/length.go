package check

import (
	"context"

	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

type length struct {
	column string
	bounds bounds
}

func parseLength(p *parser) test {
	r := &length{column: p.column()}
	if p.decodeRows(&r.bounds) && r.bounds.isZero() {
		p.node.Errorf("length needs `min`, `max` or both")
	}
	p.title(locale.New("rulename:length", "target", p.short(), "bounds", r.bounds.requirement()))
	for _, b := range r.bounds.at(sampleSlot) {
		if n, ok := b.number(); !ok || !n.IsInteger() || n.IsNegative() {
			p.node.Errorf("a length is a whole number of characters, and %q is not", b.text)
			return r
		}
	}
	r.bounds.check(p)
	return r
}

func (r *length) bind(_ context.Context, e *evaluation) (probe, error) {
	plain, text, err := e.typed(r.column, warehouse.Text)
	if err != nil {
		return probe{}, err
	}
	size := e.dialect.Length(text)
	limits := mapped(r.bounds.at(e.slot), func(b bound) bound {
		n, _ := b.number()
		return bound{n.String(), b.upper}
	})
	p := e.onColumn(plain, or(mapped(limits, func(b bound) string { return b.excludes(size, b.text) })...))
	if len(limits) == 2 && limits[0].text == limits[1].text {
		p = e.onColumn(plain, size+" <> "+limits[0].text)
	}
	p.problem, p.values = r.bounds.violation(locale.New("rules:subject_length", "target", r.column), e.slot), true
	return p, nil
}
