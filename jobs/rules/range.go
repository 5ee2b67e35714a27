package rules

import (
	"context"
	"fmt"

	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

type inRange struct{ bounds }

func parseRange(p *parser) (binder, locale.Text) {
	var r inRange
	p.column()
	if p.decodeRows(&r.bounds) && r.isZero() {
		p.node.Errorf("range needs `min`, `max` or both")
	}
	r.check(p)
	return r.bind, locale.New("rulename:bounded", "target", p.short(), "bounds", r.requirement())
}

func (r inRange) bind(_ context.Context, t *table) (Plan, error) {
	limits, family := r.at(t.slot), warehouse.Timestamp
	if allNumbers(limits) {
		family = warehouse.Decimal
	}
	plain, err := t.column(t.rule.Target, family)
	if err != nil {
		return Plan{}, err
	}
	if plain.Class.IsTime() { // 20270102 is a date too
		family = warehouse.Timestamp
	}
	c, err := t.as(plain, family)
	if err != nil {
		return Plan{}, err
	}
	var outside []string
	for _, b := range limits {
		limit, ok := t.valueFor(bitsAsNumber(b.text, plain), c)
		if !ok {
			return Plan{}, fmt.Errorf("the column %s is %s, which cannot be compared with %s", c.Name, c.Type, b.text)
		}
		if comparer, ok := t.Dialect.(warehouse.Comparer); ok {
			outside = append(outside, comparer.Beyond(c, limit, b.upper))
		} else {
			outside = append(outside, b.excludes(c.SQL, t.Dialect.Literal(limit, c)))
		}
	}
	bad := Or(append(outside, t.Dialect.NaN(c))...)
	return t.onColumn(plain, bad, r.violation(sqlSubject(t.rule.Target), t.slot)), nil
}
