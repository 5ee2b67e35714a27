package importer

import (
	"regexp"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/sluicebot/sluice/cmd/scaffold/draft"
)

// limit is the values that pass: those between its ends or, if outside, all others.
// The tools say now what passes and now what fails, and this is where both meet.
type limit struct {
	low, high *end
	outside   bool
}

type end struct {
	at   decimal.Decimal
	open bool // the value itself is not between the ends
}

var (
	one = decimal.NewFromInt(1)

	// Without an exponent, which could stand for any number of digits.
	plainNumber = regexp.MustCompile(`^[-+]?(\d{1,40}\.?\d{0,40}|\.\d{1,40})$`)
	comparison  = regexp.MustCompile(`^(<=|>=|<>|!=|==?|<|>)\s*([^\s%]+)\s*%?$`)
	between     = regexp.MustCompile(`(?i)^(not\s+)?between\s+([(\[]?)\s*([^\s%]+)\s*%?\s+and\s+([^\s%)\]]+)\s*%?\s*([)\]]?)$`)
)

func parseNumber(text string) (decimal.Decimal, bool) {
	if text = strings.TrimSpace(text); !plainNumber.MatchString(text) {
		return decimal.Zero, false
	}
	n, err := decimal.NewFromString(text)
	return n, err == nil
}

// parseLimit returns the values that meet a condition such as "> 5" or "not between 1 and 2".
func parseLimit(text string) (limit, bool) {
	text = strings.TrimSpace(text)
	if m := between.FindStringSubmatch(text); m != nil {
		low, lowOK := parseNumber(m[3])
		high, highOK := parseNumber(m[4])
		return limit{&end{low, m[2] == "("}, &end{high, m[5] == ")"}, m[1] != ""}, lowOK && highOK
	}
	m := comparison.FindStringSubmatch(text)
	if m == nil {
		return limit{}, false
	}
	n, ok := parseNumber(m[2])
	switch m[1] {
	case "<", "<=":
		return limit{high: &end{n, m[1] == "<"}}, ok
	case ">", ">=":
		return limit{low: &end{n, m[1] == ">"}}, ok
	}
	return limit{&end{at: n}, &end{at: n}, m[1][0] != '='}, ok
}

// not returns all other values.
func (l limit) not() limit {
	switch {
	case !l.outside && l.low == nil && l.high != nil:
		return limit{low: &end{l.high.at, !l.high.open}}
	case !l.outside && l.high == nil && l.low != nil:
		return limit{high: &end{l.low.at, !l.low.open}}
	}
	l.outside = !l.outside
	return l
}

// counted is the limit for a value that is never negative and has at most so many
// decimals. Its ends are closed, and one that shuts nothing out is gone.
func (l limit) counted(decimals int32) limit {
	step := one.Shift(-decimals)
	if e := l.low; e != nil {
		if l.low = (&end{at: e.at.RoundCeil(decimals)}); e.open && l.low.at.Equal(e.at) {
			l.low.at = e.at.Add(step)
		}
		if !l.low.at.IsPositive() && l.high != nil {
			l.low = nil
		}
	}
	if e := l.high; e != nil {
		if l.high = (&end{at: e.at.RoundFloor(decimals)}); e.open && l.high.at.Equal(e.at) {
			l.high.at = e.at.Sub(step)
		}
	}
	if l.outside && (l.low == nil || l.high == nil) {
		return limit{low: l.low, high: l.high}.not().counted(decimals)
	}
	return l
}

// atMost reports whether the limit only caps a count, and where.
func (l limit) atMost() (decimal.Decimal, bool) {
	if l.outside || l.low != nil || l.high == nil || l.high.open || l.high.at.IsNegative() {
		return decimal.Zero, false
	}
	return l.high.at, true
}

// hair is finer than the floats in which the other tools compare, but for those next to 0.
var hair = one.Shift(-18)

// rule returns a rule whose min and max hold a value to the limit. Those include their own
// ends, so one that is open moves inwards by a hair.
func (l limit) rule(kind, sql string) (r draft.Rule, ok bool) {
	r = draft.Rule{Kind: kind, SQL: sql}
	closed := func(e *end, inwards decimal.Decimal) decimal.Decimal {
		if !e.open {
			return e.at
		}
		r.Comment = "The last digit keeps out the limit itself."
		return e.at.Add(inwards)
	}
	if l.low != nil {
		r.Min = closed(l.low, hair).String()
	}
	if l.high != nil {
		r.Max = closed(l.high, hair.Neg()).String()
	}
	return r, !l.outside && (l.low == nil || l.high == nil || closed(l.low, hair).LessThanOrEqual(closed(l.high, hair.Neg())))
}

// breach is SQL for 1 if a value does not pass, and for 0 if it does or is NULL.
func (l limit) breach(value string) string {
	var terms []string
	if l.low != nil {
		terms = append(terms, value+orEqual(" >", !l.low.open)+l.low.at.String())
	}
	if l.high != nil {
		terms = append(terms, value+orEqual(" <", !l.high.open)+l.high.at.String())
	}
	condition := strings.Join(terms, " AND ")
	if !l.outside {
		condition = not(condition)
	}
	return "CASE WHEN " + condition + " THEN 1 ELSE 0 END"
}

func orEqual(operator string, equal bool) string {
	if equal {
		return operator + "= "
	}
	return operator + " "
}
