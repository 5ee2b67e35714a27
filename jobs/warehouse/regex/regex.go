// Package regex translates regular expressions from RE2's syntax to that of a database engine,
// so that a pattern matches the same texts on every engine.
package regex

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
)

// Regex is a regular expression with RE2's meaning.
type Regex struct {
	source string
	tree   *syntax.Regexp
}

// Parse reads RE2's syntax.
func Parse(source string) (*Regex, error) {
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return nil, err
	}
	return &Regex{source, tree}, nil
}

// String returns the regex as written.
func (re *Regex) String() string {
	if re.source == "" {
		return re.tree.String() // this is slow, so it is not done in advance for a derived regex
	}
	return re.source
}

// IsASCII reports whether every character that the regex can match is ASCII. Then it
// means the same on the bytes of any encoding that extends ASCII.
func (re *Regex) IsASCII() bool { return !beyondASCII(re.tree) }

func beyondASCII(n *syntax.Regexp) bool {
	// \B also matches between the bytes of one character, and k folds to the Kelvin sign.
	return n.Op == syntax.OpAnyChar || n.Op == syntax.OpAnyCharNotNL || n.Op == syntax.OpNoWordBoundary ||
		n.Op == syntax.OpLiteral && n.Flags&syntax.FoldCase != 0 && strings.ContainsAny(string(n.Rune), "KkSs") ||
		slices.ContainsFunc(n.Rune, func(r rune) bool { return r > unicode.MaxASCII }) || slices.ContainsFunc(n.Sub, beyondASCII)
}
