// Package sqltext reads SQL as text, without a server. It splits scripts, checks that a query only
// reads, and finds the tables and functions that SQL uses. It works on tokens and has no grammar,
// so it accepts the SQL of every engine.
package sqltext

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Syntax says how an engine quotes and comments, beyond '…', "…", -- and /* */.
type Syntax struct {
	Backslash      bool   // \ escapes the next character in '…' and "…"
	Backticks      bool   // `name`
	EscapedTicks   bool   // \ escapes in `name` too
	Brackets       bool   // [name]
	DollarQuotes   bool   // $tag$…$tag$, and E'…' with \ escapes
	QQuotes        bool   // q'[…]'
	HashComments   bool   // # to the end of the line
	DashNeedsSpace bool   // -- starts a comment only before a space
	NestedComments bool   // /* /* */ */
	CodeComments   bool   // /*! … */ is run
	BatchLine      string // a line such as GO or /, which ends a statement
	PLSQL          bool   // a block or routine runs to the next BatchLine, and the rest to a semicolon

	// Lists of words, in lower case.
	Blocks []string // a script that has one of these, such as DECLARE, or a BatchLine is split only at its BatchLines
	Writes []string // refused in a query, because the engine has no read-only mode that stops them
}

type tokenKind uint8

const (
	blankToken tokenKind = iota // spaces and comments
	wordToken
	quotedToken
	markToken
)

type token struct {
	kind  tokenKind
	text  string
	start int
}

func (t token) end() int { return t.start + len(t.text) }

func (t token) is(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(t.text, word) })
}

// tokenAt returns an empty mark if the index is out of range.
func tokenAt(tokens []token, i int) token {
	if i < 0 || i >= len(tokens) {
		return token{kind: markToken}
	}
	return tokens[i]
}

// indexOf returns the index of the first token that is one of these words or marks, or -1.
func indexOf(tokens []token, words ...string) int {
	return slices.IndexFunc(tokens, func(t token) bool { return t.is(words...) })
}

// withoutLastSemicolons removes the semicolons at the end of a statement.
func withoutLastSemicolons(tokens []token) []token {
	for tokenAt(tokens, len(tokens)-1).is(";") {
		tokens = tokens[:len(tokens)-1]
	}
	return tokens
}

// tokens returns all but the spaces and comments.
func (s Syntax) tokens(sql string) ([]token, error) {
	tokens := make([]token, 0, min(len(sql)/4, 256))
	for at := 0; at < len(sql); {
		kind, size := s.next(sql[at:])
		switch {
		case size < 0 && kind == blankToken:
			return nil, errors.New("the SQL has a /* comment that is not closed")
		case size < 0:
			return nil, errors.New("the SQL has a quote that is not closed")
		case kind != blankToken:
			tokens = append(tokens, token{kind, sql[at : at+size], at})
		}
		at += size
	}
	return tokens, nil
}

var dollarTag = regexp.MustCompile(`^\$(?:[A-Za-z_[:^ascii:]][\w[:^ascii:]]*)?\$`)

// next measures the token that rest starts with. The size is negative if it never ends.
func (s Syntax) next(rest string) (tokenKind, int) {
	switch c := rest[0]; {
	case s.startsLineComment(rest):
		if end := strings.IndexByte(rest, '\n'); end >= 0 {
			return blankToken, end
		}
		return blankToken, len(rest)
	case s.CodeComments && (strings.HasPrefix(rest, "/*!") || strings.HasPrefix(rest, "/*M!")):
		return markToken, 2
	case strings.HasPrefix(rest, "/*"):
		return blankToken, s.commentEnd(rest)
	case c == '\'' || c == '"':
		return quotedToken, quoteEnd(rest, c, s.Backslash)
	case c == '`' && s.Backticks:
		return quotedToken, quoteEnd(rest, c, s.EscapedTicks)
	case c == '[' && s.Brackets:
		return quotedToken, quoteEnd(rest, ']', false)
	case c == '$' && s.DollarQuotes && dollarTag.MatchString(rest):
		tag := dollarTag.FindString(rest)
		return quotedToken, endOf(rest, len(tag), tag)
	}
	r, size := utf8.DecodeRuneInString(rest)
	switch {
	case unicode.IsSpace(r) || r == '\ufeff':
		return blankToken, size
	case !inWord(r):
		return markToken, size
	}
	return s.word(rest)
}

// word measures a word, or a string that starts with a letter such as E'…'.
func (s Syntax) word(rest string) (tokenKind, int) {
	size := strings.IndexFunc(rest, func(r rune) bool { return !inWord(r) })
	if size < 0 {
		return wordToken, len(rest)
	}
	prefix := token{text: rest[:size]}
	switch {
	case rest[size] != '\'':
	case s.DollarQuotes && prefix.is("e"):
		if end := quoteEnd(rest[size:], '\'', true); end >= 0 {
			return quotedToken, size + end
		}
		return quotedToken, -1
	case s.QQuotes && prefix.is("q", "nq") && len(rest) > size+1:
		_, width := utf8.DecodeRuneInString(rest[size+1:])
		return quotedToken, endOf(rest, size+1+width, closingBrackets.Replace(rest[size+1:size+1+width])+"'")
	}
	return wordToken, size
}

var closingBrackets = strings.NewReplacer("[", "]", "(", ")", "{", "}", "<", ">")

func inWord(r rune) bool {
	return r == '_' || r == '$' || unicode.IsLetter(r) || unicode.IsDigit(r)
}

func (s Syntax) startsLineComment(rest string) bool {
	if strings.HasPrefix(rest, "--") {
		return !s.DashNeedsSpace || len(rest) == 2 || rest[2] <= ' '
	}
	return s.HashComments && rest[0] == '#'
}

func (s Syntax) commentEnd(rest string) int {
	if !s.NestedComments {
		return endOf(rest, 2, "*/")
	}
	depth := 0
	for i := 0; i+1 < len(rest); i++ {
		switch rest[i : i+2] {
		case "/*":
			depth++
			i++
		case "*/":
			depth--
			i++
		}
		if depth == 0 {
			return i + 1
		}
	}
	return -1
}

// endOf returns the offset just after the first closer at or after from, or -1.
func endOf(text string, from int, closer string) int {
	if i := strings.Index(text[from:], closer); i >= 0 {
		return from + i + len(closer)
	}
	return -1
}

// quoteEnd returns the length of the quoted text that rest starts with, or -1.
func quoteEnd(rest string, closer byte, backslash bool) int {
	for i := 1; i < len(rest); i++ {
		switch {
		case backslash && rest[i] == '\\':
			i++
		case rest[i] != closer:
		case i+1 < len(rest) && rest[i+1] == closer:
			i++
		default:
			return i + 1
		}
	}
	return -1
}
