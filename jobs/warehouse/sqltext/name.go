package sqltext

import (
	"strings"
)

// Name is a dotted name, split into its parts and without quotes: [[catalog,] schema,] table.
type Name []string

func (n Name) String() string { return strings.Join(n, ".") }

// Map returns the name with f applied to each part.
func (n Name) Map(f func(string) string) Name {
	mapped := make(Name, len(n))
	for i, part := range n {
		mapped[i] = f(part)
	}
	return mapped
}

// SQL quotes each part of the name in a dialect.
func (n Name) SQL(dialect interface{ Quote(string) string }) string {
	return n.Map(dialect.Quote).String()
}

// closers maps each opening quote of a name to its closing quote.
var closers = map[byte]byte{'"': '"', '`': '`', '[': ']'}

// QuotedLength returns the length of the quoted name at the start of a text, with its quotes.
// It returns 0 if the text does not start with a quote, and -1 if the quote is not closed.
func QuotedLength(text string) int {
	if text == "" || closers[text[0]] == 0 {
		return 0
	}
	return quoteEnd(text, closers[text[0]], false)
}

// Unquote removes the quotes of any engine from a name. It only trims a name that has none.
func Unquote(name string) string {
	name = strings.TrimSpace(name)
	if name == "" || QuotedLength(name) != len(name) {
		return name
	}
	closer := name[len(name)-1:]
	return strings.ReplaceAll(name[1:len(name)-1], closer+closer, closer)
}
