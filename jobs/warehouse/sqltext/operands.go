package sqltext

// Operands is like Words, but returns only the parts of an expression that its value is computed
// from. It leaves out the arguments of count, conditions and subqueries.
func (s Syntax) Operands(expression string) []string {
	tokens, _ := s.single(expression)
	var words []string
	inCondition := false
	for i := 0; i < len(tokens); i++ {
		switch t := tokens[i]; {
		case startsSubquery(tokens, i) || t.text == "(" && tokens[i+1].is("where"):
			i = closingParenthesis(tokens, i)
		case t.is("count") && tokenAt(tokens, i+1).is("("):
			words = append(words, t.text)
			i = closingParenthesis(tokens, i+1)
		case t.is("if", "iif") && tokenAt(tokens, i+1).is("("):
			condition := splitAt(tokens[i+2:closingParenthesis(tokens, i+1)], ",")[0]
			words = append(words, t.text)
			i += 1 + len(condition)
		case t.is("when", "then"):
			inCondition = t.is("when")
		case !inCondition && t.kind != markToken && t.text[0] != '\'':
			words = append(words, Unquote(t.text))
		}
	}
	return words
}

// Divides reports whether an expression has a division.
func (s Syntax) Divides(expression string) bool {
	tokens, _ := s.tokens(expression)
	return indexOf(tokens, "/") >= 0
}
