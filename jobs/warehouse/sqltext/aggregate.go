package sqltext

import (
	"errors"
	"slices"
	"strings"
)

var (
	errWindow = errors.New("a window function gives a value for each row, not one for the table; use an aggregate such as sum(amount), or a `scalar` rule")
	errAnyRow = errors.New("the SQL takes its value from an arbitrary row; use an aggregate such as sum or max, or `range` to bound each row")
)

// Aggregate is an expression that is meant to give one value for a whole table.
type Aggregate struct {
	sql    string
	tokens []token
}

// Aggregate reads an expression. It fails if the expression calls a function that gives the value
// of a single row, which no engine would report.
func (s Syntax) Aggregate(expression string) (Aggregate, error) {
	tokens, err := s.single(expression)
	if err != nil {
		return Aggregate{}, err
	}
	return Aggregate{expression, tokens}, checkFunctions(tokens)
}

// WithoutAggregates returns the expression with 0 in place of each aggregate. It recognises count,
// sum, avg, min and max, and asks isAggregate about every other call.
func (a Aggregate) WithoutAggregates(isAggregate func(call string) (bool, error)) (string, error) {
	calls, err := findAggregates(a.tokens, func(call []token) (bool, error) {
		if isUsualAggregate(call) {
			return true, nil
		}
		return isAggregate(span(a.sql, call))
	})
	var rest strings.Builder
	copied := 0
	for _, call := range calls {
		rest.WriteString(a.sql[copied:call[0].start] + " 0 ")
		copied = call[len(call)-1].end()
	}
	return rest.String() + a.sql[copied:], err
}

// UncertainSubqueries returns the subqueries that are used as one value, but may have several rows.
func (a Aggregate) UncertainSubqueries() []string {
	var subqueries []string
	for open := 0; open < len(a.tokens); open++ {
		if !startsSubquery(a.tokens, open) {
			continue
		}
		isSet := tokenAt(a.tokens, open-1).is("in", "exists", "any", "some", "all")
		subquery := a.tokens[open : closingParenthesis(a.tokens, open)+1]
		if !isSet && !selectsOneAggregate(subquery) {
			subqueries = append(subqueries, span(a.sql, subquery))
		}
		open += len(subquery) - 1
	}
	return subqueries
}

// HasNames reports whether any part of an expression could be the name of a column.
func (s Syntax) HasNames(expression string) bool {
	tokens, _ := s.tokens(expression)
	for i, t := range tokens {
		isFunction := tokenAt(tokens, i+1).text == "("
		isConstant := strings.Trim(t.text, "0123456789") == "" || t.text[0] == '\''
		if t.kind != markToken && !isFunction && !isConstant {
			return true
		}
	}
	return false
}

// selectsOneAggregate recognises the common (SELECT count(*) FROM …), which need not be run to know
// that it has one row.
func selectsOneAggregate(subquery []token) bool {
	return len(subquery) > 4 && isUsualAggregate(subquery[2:]) && indexOf(subquery, "group", "union", "over") < 0
}

// findAggregates returns the aggregate calls outside subqueries, in order. It works from the
// inside out, since a call that has an aggregate among its arguments cannot be one itself.
func findAggregates(tokens []token, isAggregate func(call []token) (bool, error)) (calls [][]token, err error) {
	for i := 0; i < len(tokens); i++ {
		if tokens[i].text != "(" {
			continue
		}
		open := i
		i = closingParenthesis(tokens, open)
		if startsSubquery(tokens, open) {
			continue
		}
		inner, err := findAggregates(tokens[open+1:i], isAggregate)
		if err != nil {
			return nil, err
		}
		calls = append(calls, inner...)
		if len(inner) > 0 || open == 0 || tokens[open-1].kind == markToken {
			continue
		}
		start := open - 1
		for start >= 2 && tokens[start-1].text == "." {
			start -= 2
		}
		call := tokens[start : filterEnd(tokens, i)+1]
		found, err := isAggregate(call)
		if err != nil {
			return nil, err
		}
		if found {
			calls = append(calls, call)
			i = filterEnd(tokens, i)
		}
	}
	return calls, nil
}

// isUsualAggregate is false for min and max of several arguments, which are plain functions in SQLite.
func isUsualAggregate(call []token) bool {
	if call[1].text != "(" || !call[0].is("count", "sum", "avg", "min", "max") {
		return false
	}
	return call[0].is("count") || len(splitAt(call[2:closingParenthesis(call, 1)], ",")) == 1
}

// checkFunctions refuses window functions and functions that pick an arbitrary row, except in
// subqueries. No engine would report them as a mistake.
func checkFunctions(tokens []token) error {
	for i := 1; i+1 < len(tokens); i++ {
		previous, t := tokens[i-1], tokens[i]
		isCall := tokens[i+1].is("(")
		switch {
		case startsSubquery(tokens, i-1):
			i = closingParenthesis(tokens, i-1)
		case t.is("over") && previous.is(")", "nulls"):
			return errWindow
		case isCall && t.is("any_value", "arbitrary", "anylast", "anyheavy"):
			return errAnyRow
		case isCall && t.is("any") && previous.is("(", ",", "+", "-", "*", "/"): // not = ANY (…)
			return errAnyRow
		}
	}
	return nil
}

func startsSubquery(tokens []token, at int) bool {
	return tokens[at].is("(") && tokenAt(tokens, at+1).is("select", "with")
}

// closingParenthesis returns the index of the parenthesis that closes the one at open. The tokens
// must be balanced.
func closingParenthesis(tokens []token, open int) int {
	depth := 0
	return open + slices.IndexFunc(tokens[open:], func(t token) bool {
		switch t.text {
		case "(":
			depth++
		case ")":
			depth--
		}
		return depth == 0
	})
}

// filterEnd returns where a call ends, given its closing parenthesis: after its FILTER, if it has one.
func filterEnd(tokens []token, closing int) int {
	if tokenAt(tokens, closing+1).is("filter") && tokenAt(tokens, closing+2).is("(") {
		return closingParenthesis(tokens, closing+2)
	}
	return closing
}

// splitAt cuts tokens before each of these marks that is outside parentheses.
func splitAt(tokens []token, marks ...string) (parts [][]token) {
	start := 0
	for i := 0; i < len(tokens); i++ {
		switch {
		case tokens[i].text == "(":
			i = closingParenthesis(tokens, i)
		case i > 0 && tokens[i].is(marks...):
			parts = append(parts, tokens[start:i])
			start = i
		}
	}
	return append(parts, tokens[start:])
}
