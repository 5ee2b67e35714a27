package sqltext

import (
	"errors"
	"fmt"
	"strings"
)

func span(sql string, tokens []token) string { return sql[tokens[0].start:tokens[len(tokens)-1].end()] }

// Query checks that the text is one statement that only reads. It returns the statement without the
// comments and semicolon around it, so that it can be used as a subquery.
func (s Syntax) Query(sql string) (string, error) {
	tokens, err := s.single(sql)
	if err != nil {
		return "", err
	}
	// The session's read-only mode prevents writes. This check refuses statements that could turn
	// that mode off.
	if first := tokens[0]; !first.is("select", "with", "values", "table", "show", "explain", "describe", "desc", "(") {
		return "", fmt.Errorf("only a query may run here, and this starts with %q; start it with SELECT or WITH", first.text)
	}
	return span(sql, tokens), nil
}

// Expression puts a condition or other expression in parentheses, after checking that no part of it
// can end up outside them. A leading WHERE is removed.
func (s Syntax) Expression(sql string) (string, error) {
	tokens, err := s.single(sql)
	if err != nil {
		return "", err
	}
	if len(tokens) > 1 && tokens[0].is("where") {
		tokens = tokens[1:]
	}
	return "(" + span(sql, tokens) + ")", nil
}

// Words returns everything in some SQL that could name a column: its words and quoted texts,
// without their quotes.
func (s Syntax) Words(sql string) []string {
	tokens, _ := s.tokens(sql)
	var words []string
	for _, t := range tokens {
		if t.kind != markToken {
			words = append(words, Unquote(t.text))
		}
	}
	return words
}

func (s Syntax) single(sql string) ([]token, error) {
	tokens, err := s.tokens(sql)
	if err != nil {
		return nil, err
	}
	tokens = withoutLastSemicolons(tokens)
	switch {
	case len(tokens) == 0:
		return nil, errors.New("the SQL is empty")
	case indexOf(tokens, ";") >= 0:
		return nil, errors.New("the SQL holds more than one statement; keep one")
	}
	for i, t := range tokens {
		// MySQL has a string function named INSERT.
		isFunction := t.is("insert") && tokenAt(tokens, i+1).is("(")
		if t.is(s.Writes...) && !isFunction {
			return nil, fmt.Errorf("only reading is allowed here, and the SQL has %s; if that is a name, put it in quotes", strings.ToUpper(t.text))
		}
	}
	depth := 0
	for _, t := range tokens {
		switch t.text {
		case "(":
			depth++
		case ")":
			depth--
		}
		if depth < 0 {
			return nil, errors.New("the SQL has a ) that closes nothing")
		}
	}
	if depth > 0 {
		return nil, errors.New("the SQL has a ( that is not closed")
	}
	return tokens, nil
}

// Keywords returns the words of some SQL that are not in quotes, in lower case.
func (s Syntax) Keywords(sql string) []string {
	tokens, _ := s.tokens(sql)
	var words []string
	for _, t := range tokens {
		if t.kind == wordToken {
			words = append(words, strings.ToLower(t.text))
		}
	}
	return words
}
