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

// Calls returns the calls that may be of user-defined functions. It also includes most built-in
// functions.
func (s Syntax) Calls(sql string) []Call {
	o := s.Outline(sql)
	var calls []Call
	for i, name := range o.tokens {
		if name.kind == markToken || !o.Is(i+1, "(") {
			continue
		}
		call := Call{Function: name.text, Arguments: len(o.Arguments(i + 1))}
		if i >= 2 && o.Is(i-1, ".") {
			call.Function = o.tokens[i-2].text + "." + name.text
		} else if name.is(notCalls...) {
			continue
		}
		if !slices.Contains(calls, call) {
			calls = append(calls, call)
		}
	}
	return calls
}
