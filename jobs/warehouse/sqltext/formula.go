package sqltext

import (
	"regexp"
	"strings"
)

// Operation is what a node of a Formula does.
type Operation uint8

// The operations. Those up to Extreme have no operands.
const (
	Constant Operation = iota
	Sum
	Average
	RowCount
	Extreme // min or max
	Add
	Subtract
	Multiply
	Divide
	Absolute
	Coalesce
	NullIf
)

// Formula is an expression that is only arithmetic on numbers and the usual aggregates.
type Formula struct {
	Operation Operation
	Operands  []Formula

	SQL      string // of a constant, or an aggregate's whole call
	Argument string // of an aggregate
	Filter   string // an aggregate's FILTER clause, with a space in front; empty if it has none
}

var (
	plainConstant = regexp.MustCompile(`^\d*\.?\d+$`)

	operators  = map[string]Operation{"+": Add, "-": Subtract, "*": Multiply, "/": Divide}
	aggregates = map[string]Operation{"sum": Sum, "avg": Average, "count": RowCount, "min": Extreme, "max": Extreme}
	functions  = map[string]struct {
		operation Operation
		arguments int
	}{"abs": {Absolute, 1}, "nullif": {NullIf, 2}, "coalesce": {Coalesce, 2}, "ifnull": {Coalesce, 2}, "isnull": {Coalesce, 2}, "nvl": {Coalesce, 2}}
)

// Formula parses an expression. It reports false for one that has anything else in it.
func (s Syntax) Formula(expression string) (Formula, bool) {
	tokens, err := s.single(expression)
	if err != nil {
		return Formula{}, false
	}
	return formulaParser{expression}.parse(tokens)
}

type formulaParser struct{ sql string }

func (p formulaParser) parse(tokens []token) (Formula, bool) {
	if len(tokens) == 0 {
		return Formula{}, false
	}
	// Of the operators with the lowest precedence, the rightmost is applied last.
	for _, marks := range [][]string{{"+", "-"}, {"*", "/"}} {
		if terms := splitAt(tokens, marks...); len(terms) > 1 {
			at := len(tokens) - len(terms[len(terms)-1])
			return p.apply(operators[tokens[at].text], tokens[:at], tokens[at+1:])
		}
	}
	last := len(tokens) - 1
	switch sql := span(p.sql, tokens); {
	case plainConstant.MatchString(sql):
		return Formula{Operation: Constant, SQL: sql}, true
	case tokens[0].text == "-":
		operand, ok := p.parse(tokens[1:])
		return Formula{Operation: Subtract, Operands: []Formula{{Operation: Constant, SQL: "0"}, operand}}, ok
	case tokens[0].text == "(" && closingParenthesis(tokens, 0) == last:
		return p.parse(tokens[1:last])
	case last > 2 && tokens[1].text == "(":
		return p.call(tokens)
	}
	return Formula{}, false
}

func (p formulaParser) apply(operation Operation, operands ...[]token) (Formula, bool) {
	f := Formula{Operation: operation}
	for _, tokens := range operands {
		operand, ok := p.parse(tokens)
		if !ok {
			return Formula{}, false
		}
		f.Operands = append(f.Operands, operand)
	}
	return f, true
}

func (p formulaParser) call(tokens []token) (Formula, bool) {
	name, last := strings.ToLower(tokens[0].text), len(tokens)-1
	closing := closingParenthesis(tokens, 1)
	inside := tokens[2:closing]
	if function, ok := functions[name]; ok {
		arguments := splitAt(inside, ",")
		if closing != last || len(arguments) != function.arguments {
			return Formula{}, false
		}
		for i := 1; i < len(arguments); i++ {
			arguments[i] = arguments[i][1:] // without its comma
		}
		return p.apply(function.operation, arguments...)
	}
	if len(inside) == 0 || !isUsualAggregate(tokens) || filterEnd(tokens, closing) != last {
		return Formula{}, false
	}
	operation := aggregates[name]
	hasModifier := indexOf(inside, "distinct", "all") >= 0
	if hasModifier && (operation == Sum || operation == Average) {
		return Formula{}, false
	}
	return Formula{
		Operation: operation, SQL: span(p.sql, tokens),
		Argument: span(p.sql, splitAt(inside, "order")[0]), Filter: p.sql[tokens[closing].end():tokens[last].end()],
	}, true
}
