package warehouse

// Sum is a call of sum or avg within an expression.
type Sum struct {
	Argument string
	Filter   string // its FILTER clause, with a space in front; empty if it has none
	Average  bool
	Negated  bool
}

// Sums returns the terms of an expression that only adds and subtracts calls of sum and avg,
// each perhaps inside coalesce(…, 0). It returns nil for any other expression.
func (s Syntax) Sums(expression string) []Sum {
	tokens, err := s.single(expression)
	if err != nil {
		return nil
	}
	var sums []Sum
	for _, term := range splitAt(unwrapped(tokens), "+", "-") {
		negated := len(term) > 0 && term[0].text == "-"
		if len(term) > 0 && term[0].is("+", "-") {
			term = term[1:]
		}
		call := unwrapped(term)
		if len(call) < 4 || !call[0].is("sum", "avg") || !isUsualAggregate(call) || call[2].is("distinct", "all", ")") {
			return nil
		}
		closing := closingParenthesis(call, 1)
		if filterEnd(call, closing) != len(call)-1 {
			return nil
		}
		sums = append(sums, Sum{
			Argument: span(expression, call[2:closing]),
			Filter:   expression[call[closing].end():call[len(call)-1].end()],
			Average:  call[0].is("avg"),
			Negated:  negated,
		})
	}
	return sums
}

// unwrapped removes the parentheses and the coalesce(…, 0) around an expression.
func unwrapped(tokens []token) []token {
	last := len(tokens) - 1
	switch {
	case last < 2:
	case tokens[0].text == "(" && closingParenthesis(tokens, 0) == last:
		return unwrapped(tokens[1:last])
	case tokens[0].is("coalesce", "ifnull", "isnull", "nvl") && tokens[1].text == "(" && closingParenthesis(tokens, 1) == last:
		if arguments := splitAt(tokens[2:last], ","); len(arguments) == 2 && len(arguments[1]) == 2 && arguments[1][1].text == "0" {
			return unwrapped(arguments[0])
		}
	}
	return tokens
}

// Operands is Words for the parts of an expression that its value is computed from. It leaves
// out the conditions after WHEN and WHERE, which only choose among rows, and subqueries.
func (s Syntax) Operands(expression string) []string {
	tokens, _ := s.single(expression)
	var words []string
	inCondition := false
	for i := 0; i < len(tokens); i++ {
		switch t := tokens[i]; {
		case startsSubquery(tokens, i) || t.text == "(" && tokens[i+1].is("where"):
			i = closingParenthesis(tokens, i)
		case t.is("when", "then"):
			inCondition = t.is("when")
		case !inCondition && t.kind != markToken && t.text[0] != '\'':
			words = append(words, unquoted(t.text))
		}
	}
	return words
}

// Divides reports whether an expression has a division.
func (s Syntax) Divides(expression string) bool {
	tokens, _ := s.tokens(expression)
	for _, t := range tokens {
		if t.text == "/" {
			return true
		}
	}
	return false
}
