package check

import (
	"context"
	"fmt"

	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

type inRange struct {
	column string
	bounds bounds
}

func parseRange(p *parser) test {
	r := &inRange{column: p.column()}
	if p.decodeRows(&r.bounds) && r.bounds.isZero() {
		p.node.Errorf("range needs `min`, `max` or both")
	}
	r.bounds.check(p)
	p.title(locale.New("rulename:bounded", "target", p.short(), "bounds", r.bounds.requirement()))
	return r
}

func (r *inRange) bind(_ context.Context, e *evaluation) (probe, error) {
	limits, family := r.bounds.at(e.slot), warehouse.Timestamp
	if allNumbers(limits) {
		family = warehouse.Decimal
	}
	plain, err := e.column(r.column, family)
	if err != nil {
		return probe{}, err
	}
	if plain.Class.IsTime() { // 20270102 is a date too
		family = warehouse.Timestamp
	}
	c, err := e.as(plain, family)
	if err != nil {
		return probe{}, err
	}
	var outside []string
	for _, b := range limits {
		limit, ok := e.valueFor(bitsAsNumber(b.text, plain), c)
		if !ok {
			return probe{}, fmt.Errorf("the column %s is %s, which cannot be compared with %s", c.Name, c.Type, b.text)
		}
		if comparer, ok := e.dialect.(warehouse.Comparer); ok {
			outside = append(outside, comparer.Beyond(c, limit, b.upper))
		} else {
			outside = append(outside, b.excludes(c.SQL, e.dialect.Literal(limit, c)))
		}
	}
	p := e.onColumn(plain, or(append(outside, e.dialect.NaN(c))...))
	p.problem, p.values = r.bounds.violation(locale.New("rules:subject_sql", "sql", r.column), e.slot), true
	return p, nil
}

// excludes is the condition that an expression lies beyond the bound, given as a literal.
func (b bound) excludes(expression, literal string) string {
	if b.upper {
		return expression + " > " + literal
	}
	return expression + " < " + literal
}
