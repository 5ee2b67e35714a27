package sqltext

import (
	"slices"
	"strings"
)

// Call is a call of a function, which may read tables that the SQL does not name.
type Call struct {
	Function  string // its name as SQL, as it was written
	Arguments int
}

// Name returns the function's name without its schema and quotes.
func (c Call) Name() string {
	return Unquote(c.Function[strings.LastIndexByte(c.Function, '.')+1:])
}

// notCalls are keywords that a parenthesis may follow, and the commonest built-in functions.
var notCalls = strings.Fields(`all and any as between by case distinct else except exists filter from having in intersect join like
	not on or over select then union using values when where avg cast coalesce convert count extract max min sum`)

// Calls returns what may be calls of the user's own functions. Built-in ones are among them.
func (s Syntax) Calls(sql string) []Call {
	tokens, _ := s.tokens(sql) // the query itself reports what is wrong with it
	var calls []Call
	for i := 1; i < len(tokens); i++ {
		name := tokens[i-1]
		if tokens[i].text != "(" || name.kind == markToken {
			continue
		}
		call := Call{Function: name.text, Arguments: countArguments(tokens[i+1:])}
		if i >= 3 && tokens[i-2].text == "." {
			call.Function = tokens[i-3].text + "." + name.text
		} else if name.is(notCalls...) {
			continue
		}
		if !slices.Contains(calls, call) {
			calls = append(calls, call)
		}
	}
	return calls
}

// countArguments takes the tokens that follow an opening parenthesis.
func countArguments(tokens []token) int {
	count, depth := 0, 0
	for _, t := range tokens {
		switch {
		case t.text == ")" && depth == 0:
			return count
		case t.text == ")":
			depth--
		case t.text == "(":
			depth++
		case t.text == "," && depth == 0:
			count++
		}
		count = max(count, 1)
	}
	return count
}
