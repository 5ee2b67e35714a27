package sqltext

import (
	"errors"
	"fmt"
	"strings"
)

func span(sql string, tokens []token) string { return sql[tokens[0].start:tokens[len(tokens)-1].end()] }

// Query returns the one reading statement that the text holds, without the comments
// and semicolon around it, so that it can stand inside another.
func (s Syntax) Query(sql string) (string, error) {
	tokens, err := s.single(sql)
	if err != nil {
		return "", err
	}
	// The session's read-only mode is the guard. This keeps out what would lift it.
	if first := tokens[0]; !first.is("select", "with", "values", "table", "show", "explain", "describe", "desc", "(") {
		return "", fmt.Errorf("only a query may run here, and this starts with %q; start it with SELECT or WITH", first.text)
	}
	return span(sql, tokens), nil
}

// Expression returns a condition or other expression in parentheses, having made
// sure that no part of it can reach outside them. A leading WHERE is dropped.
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

// Words returns the words and quoted texts of some SQL, without their quotes: all
// that could name a column.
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
