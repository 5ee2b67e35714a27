package rules

import (
	"context"
	"slices"

	"github.com/sluicebot/sluice/jobs/locale"
)

type length struct{ bounds }

func parseLength(p *parser) (binder, locale.Text) {
	var r length
	p.column()
	if p.decodeRows(&r.bounds) && r.isZero() {
		p.node.Errorf("length needs `min`, `max` or both")
	}
	limits := r.at(sampleSlot)
	if i := slices.IndexFunc(limits, isNoLength); i >= 0 {
		p.node.Errorf("a length is a whole number of characters, and %q is not", limits[i].text)
	} else {
		r.check(p)
	}
	return r.bind, locale.New("rulename:length", "target", p.short(), "bounds", r.requirement())
}

func isNoLength(b bound) bool {
	n, ok := b.number()
	return !ok || !n.IsInteger() || n.IsNegative()
}

func (r length) bind(_ context.Context, t *table) (Plan, error) {
	plain, text, err := t.textColumn(t.rule.Target)
	if err != nil {
		return Plan{}, err
	}
	size := t.Dialect.Length(text)
	bad := Or(mapped(r.at(t.slot), func(b bound) string {
		n, _ := b.number()
		return b.excludes(size, n.String())
	})...)
	if n, ok := parseNumber(r.Min.String()); ok && r.isOneValue() { // measures each text only once
		bad = size + " <> " + n.String()
	}
	return t.onColumn(plain, bad, r.violation(locale.New("rules:subject_length", "target", t.rule.Target), t.slot)), nil
}
