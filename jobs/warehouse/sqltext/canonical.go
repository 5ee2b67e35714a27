package sqltext

import (
	"slices"
	"strings"
)

// caselessWords are the keywords that are common in filters and aggregates. Other bare
// words keep their case, because some engines tell `amount` from `Amount`.
var caselessWords = strings.Fields(`all and as between by case distinct else end exists false from group having
	in interval is join like not null on or select then true when where`)

// Canonical returns SQL in a form that its layout, its comments and the letter case of
// its keywords and functions do not affect. Rule ids are made from it, so a change to
// its result would cut rules off from their history.
func (s Syntax) Canonical(sql string) string {
	tokens, err := s.tokens(sql)
	if err != nil {
		return sql // the statement fails when it runs, and says why
	}
	tokens = withoutLastSemicolons(tokens)
	parts := make([]string, len(tokens))
	for i, t := range tokens {
		parts[i] = t.text
		if t.kind != wordToken {
			continue
		}
		isFunction := tokenAt(tokens, i+1).is("(")
		if lower := strings.ToLower(t.text); isFunction || slices.Contains(caselessWords, lower) {
			parts[i] = lower
		}
	}
	return strings.Join(parts, " ")
}
