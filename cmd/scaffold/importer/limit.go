package importer

import (
	"regexp"
	"strings"
	"sync"

	"github.com/shopspring/decimal"

	"github.com/sluicebot/sluice/cmd/scaffold/draft"
)

// limit is the set of values that pass: those between its ends or, if outside is set, all the
// others. Some thresholds say what passes and some say what fails, and both become a limit.
type limit struct {
	low, high *end // nil if there is no such end
	outside   bool
}

type end struct {
	at   decimal.Decimal
	open bool // the value at the end does not count as between the ends
}

var (
	one = decimal.NewFromInt(1)

	// Exponents are not accepted, because they could stand for any number of digits.
	// It is compiled on first use, because its counts make that slow.
	plainNumber = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[-+]?(\d{1,40}\.?\d{0,40}|\.\d{1,40})$`) })
	comparison  = regexp.MustCompile(`^(<=|>=|<>|!=|==?|<|>)\s*([^\s%]+)\s*%?$`)
	between     = regexp.MustCompile(`(?i)^(not\s+)?between\s+([(\[]?)\s*([^\s%]+)\s*%?\s+and\s+([^\s%)\]]+)\s*%?\s*([)\]]?)$`)
)

func parseNumber(text string) (decimal.Decimal, bool) {
	n, err := decimal.NewFromString(plainNumber().FindString(strings.TrimSpace(text)))
	return n, err == nil
}

// isRange reports whether two texts can be a rule's min and max. Either may be empty.
func isRange(least, most string) bool {
	low, hasLow := parseNumber(least)
	high, hasHigh := parseNumber(most)
	return (hasLow || least == "") && (hasHigh || most == "") && (!hasLow || !hasHigh || low.LessThanOrEqual(high))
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

// not returns the limit that passes all the other values.
func (l limit) not() limit {
	switch {
	case l.outside:
	case l.low == nil:
		return limit{low: &end{l.high.at, !l.high.open}}
	case l.high == nil:
		return limit{high: &end{l.low.at, !l.low.open}}
	}
	l.outside = !l.outside
	return l
}

// rounded returns the same limit for a value that is never negative, and has at most this
// many decimals. Its ends are closed, and a low end that excludes nothing is removed.
func (l limit) rounded(decimals int32) limit {
	tiny := one.Shift(-41) // smaller than the last digit of any plainNumber
	if l.low != nil {
		l.low = &end{at: l.low.moved(tiny).RoundCeil(decimals)}
	}
	if l.high == nil {
		return l
	}
	l.high = &end{at: l.high.moved(tiny.Neg()).RoundFloor(decimals)}
	if l.low != nil && !l.low.at.IsPositive() {
		l.low = nil
	}
	if l.outside && l.low == nil {
		return limit{high: l.high}.not().rounded(decimals)
	}
	return l
}

// atMost returns the largest value that passes, if all smaller values pass too. The limit must be rounded.
func (l limit) atMost() (decimal.Decimal, bool) {
	if l.low != nil || l.high.at.IsNegative() {
		return decimal.Zero, false
	}
	return l.high.at, true
}

// epsilon is smaller than the precision of the floats that the other tools compare, except next to 0.
var epsilon = one.Shift(-18)

// rule returns a rule whose min and max keep the value of some SQL within the limit. min and max
// are inclusive, so an open end moves inwards by epsilon. If they cannot express the limit, the
// rule uses the SQL in breach instead.
func (l limit) rule(kind, sql, breach string) draft.Rule {
	rule := draft.Rule{Kind: kind, SQL: sql, Min: l.low.text(epsilon), Max: l.high.text(epsilon.Neg())}
	if l.outside || !isRange(rule.Min, rule.Max) {
		return oneIfBroken(kind, breach)
	}
	if l.low.isOpen() || l.high.isOpen() {
		rule.Comment = "The last digit is there so that a value exactly at the limit breaks the rule."
	}
	return rule
}

func oneIfBroken(kind, sql string) draft.Rule {
	return draft.Rule{Kind: kind, SQL: sql, Max: "0", Comment: "The value is 1 if the rule is broken, because min and max cannot express this limit."}
}

func (e *end) isOpen() bool { return e != nil && e.open }

// moved returns the value of a closed end, or that of an open end plus a step.
func (e *end) moved(step decimal.Decimal) decimal.Decimal {
	if e.open {
		return e.at.Add(step)
	}
	return e.at
}

// text is like moved, but returns a text. It is empty if there is no end.
func (e *end) text(step decimal.Decimal) string {
	if e == nil {
		return ""
	}
	return e.moved(step).String()
}

// breach returns SQL that gives 1 if a value does not pass, and 0 if it passes or is NULL.
func (l limit) breach(value string) string {
	condition := betweenSQL(value, l.low.text(decimal.Zero), !l.low.isOpen(), l.high.text(decimal.Zero), !l.high.isOpen())
	if !l.outside {
		condition = not(condition)
	}
	return "CASE WHEN " + condition + " THEN 1 ELSE 0 END"
}
