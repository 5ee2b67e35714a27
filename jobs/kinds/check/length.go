package check

import (
	"context"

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
	p.title("the length of %s %s", "%s 的长度%s", r.bounds.words(p.env.Language))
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
	if len(limits) == 2 && limits[0].text == limits[1].text {
		return e.onColumn(plain, size+" <> "+limits[0].text), nil
	}
	return e.onColumn(plain, or(mapped(limits, func(b bound) string { return b.excludes(size, b.text) })...)), nil
}
