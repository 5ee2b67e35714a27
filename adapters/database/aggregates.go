package database

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// aggregateCall is a call of an aggregate function in SQL of the user's.
type aggregateCall struct {
	first, last int    // its tokens
	name        string // in lower case
	opening     string // what stands before the first argument, such as "sum(DISTINCT " or "quantile(0.5)("
	arguments   []string
	filter      string // its FILTER clause with a space before it, if it has one

	grouped bool // its SELECT has GROUP BY
	nested  bool // it is in a subquery
	whole   bool // its value is the result, and no part of a larger expression
}

// on writes the call with another first argument.
func (c aggregateCall) on(argument string) string {
	return c.opening + strings.Join(slices.Concat([]string{argument}, c.arguments[1:]), ", ") + ")" + c.filter
}

// aggregateCalls finds the calls of the functions whose lower-case names match. It leaves out
// window functions, calls without arguments, and calls within the arguments of another.
func aggregateCalls(o warehouse.Outline, names *regexp.Regexp) []aggregateCall {
	grouped := map[int]bool{}
	for i := range o.Len() {
		if place := o.Place(i); place.Clause == "group" {
			grouped[place.Select] = true
		}
	}
	var calls []aggregateCall
	for i := 0; i < o.Len(); i++ {
		if !o.Is(i+1, "(") || !names.MatchString(strings.ToLower(o.Name(i))) || isQuantifier(o, i) {
			continue
		}
		call := readAggregateCall(o, i)
		if len(call.arguments) > 0 && !o.Is(call.last+1, "over", "respect", "ignore") {
			query := o.Place(i).Select
			call.grouped = grouped[query]
			call.nested = query >= 0 && o.Place(query).Opener >= 0
			call.whole = !call.nested && standsAlone(o, call.first, call.last)
			calls = append(calls, call)
			i = call.last
		}
	}
	return calls
}

// isQuantifier tells the ANY of x = ANY (SELECT …) or of ANY JOIN from the aggregate of that name.
func isQuantifier(o warehouse.Outline, i int) bool {
	return o.Is(i, "any") && (o.Is(i+2, "select", "with") || o.Is(i-1, "=", "<", ">"))
}

func readAggregateCall(o warehouse.Outline, first int) aggregateCall {
	opener := first + 1
	if next := o.Place(opener).Closer + 1; o.Is(next, "(") { // the first parentheses held parameters
		opener = next
	}
	call := aggregateCall{
		first: first, last: o.Place(opener).Closer, name: strings.ToLower(o.Name(first)),
		opening: o.Text(first, opener), arguments: o.Arguments(opener),
	}
	if o.Is(opener+1, "distinct", "all") {
		call.opening += o.Name(opener+1) + " "
		call.arguments[0] = strings.TrimSpace(call.arguments[0][len(o.Name(opener+1)):])
	}
	if o.Is(call.last+1, "filter") && o.Is(call.last+2, "(") {
		end := o.Place(call.last + 2).Closer
		call.filter = " " + o.Text(call.last+1, end)
		call.last = end
	}
	return call
}

// standsAlone reports whether some tokens are a whole expression, or a query's first column.
func standsAlone(o warehouse.Outline, first, last int) bool {
	for o.Is(first-1, "(") && o.Is(last+1, ")") {
		first--
		last++
	}
	return (first == 0 || o.Is(first-1, "select")) && (last == o.Len()-1 || o.Is(last+1, "from", "as"))
}
