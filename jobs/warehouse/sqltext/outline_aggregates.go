package sqltext

import (
	"regexp"
	"slices"
	"strings"
)

// AggregateCall is a call of an aggregate function in a user's SQL.
type AggregateCall struct {
	Edit             // its tokens; a dialect fills in Text to replace the call
	Name      string // in lower case
	opening   string // what stands before the first argument, such as "sum(DISTINCT " or "quantile(0.5)("
	Arguments []string
	Filter    string // its FILTER clause with a space before it, if it has one

	Grouped bool // its SELECT has GROUP BY
	Nested  bool // it is in a subquery
	Whole   bool // its value is the result, and not part of a larger expression
}

// On returns the call with another first argument.
func (c AggregateCall) On(argument string) string {
	return c.opening + strings.Join(slices.Concat([]string{argument}, c.Arguments[1:]), ", ") + ")" + c.Filter
}

// AggregateCalls finds the calls of the functions whose lower-case names match. It leaves out
// window functions, calls without arguments, and calls within the arguments of another.
func (o Outline) AggregateCalls(names *regexp.Regexp) []AggregateCall {
	grouped := map[int]bool{}
	for i := range o.Len() {
		if place := o.Place(i); place.Clause == "group" {
			grouped[place.Select] = true
		}
	}
	var calls []AggregateCall
	for i := 0; i < o.Len(); i++ {
		if !o.Is(i+1, "(") || !names.MatchString(strings.ToLower(o.Name(i))) || isQuantifier(o, i) {
			continue
		}
		call := readAggregateCall(o, i)
		if len(call.Arguments) > 0 && !o.Is(call.Last+1, "over", "respect", "ignore") {
			query := o.Place(i).Select
			call.Grouped = grouped[query]
			call.Nested = query >= 0 && o.Place(query).Opener >= 0
			call.Whole = !call.Nested && standsAlone(o, call.First, call.Last)
			calls = append(calls, call)
			i = call.Last
		}
	}
	return calls
}

// isQuantifier distinguishes the ANY of x = ANY (SELECT …) from the aggregate of that name.
func isQuantifier(o Outline, i int) bool {
	return o.Is(i, "any") && (o.Is(i+2, "select", "with") || o.Is(i-1, "=", "<", ">"))
}

func readAggregateCall(o Outline, first int) AggregateCall {
	opener := first + 1
	if next := o.Place(opener).Closer + 1; o.Is(next, "(") { // the first parentheses held parameters
		opener = next
	}
	call := AggregateCall{
		Edit: Edit{First: first, Last: o.Place(opener).Closer}, Name: strings.ToLower(o.Name(first)),
		opening: o.Text(first, opener), Arguments: o.Arguments(opener),
	}
	if o.Is(opener+1, "distinct", "all") {
		call.opening += o.Name(opener+1) + " "
		call.Arguments[0] = strings.TrimSpace(call.Arguments[0][len(o.Name(opener+1)):])
	}
	if o.Is(call.Last+1, "filter") && o.Is(call.Last+2, "(") {
		end := o.Place(call.Last + 2).Closer
		call.Filter = " " + o.Text(call.Last+1, end)
		call.Last = end
	}
	return call
}

// standsAlone reports whether some tokens are a whole expression, or a query's first column.
func standsAlone(o Outline, first, last int) bool {
	for o.Is(first-1, "(") && o.Is(last+1, ")") {
		first--
		last++
	}
	return (first == 0 || o.Is(first-1, "select")) && (last == o.Len()-1 || o.Is(last+1, "from", "as"))
}
