package regex

import (
	"fmt"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
)

// Flavor describes an engine's regex syntax. A translation spells out every class and letter case,
// so that no locale, collation or flag affects it. The engine only has to match case-sensitively.
type Flavor struct {
	Engine     string
	Begin, End string // match only at the very start and the very end
	Group      string // opens a group: "(?:" or "("
	Any        string // matches any one character, a newline too
	// Rune writes a character that is not an ASCII letter or digit, inside or outside a class. It
	// returns "" if the engine does not accept the character there.
	Rune       func(r rune, inClass bool) string
	Lookaround bool // it has (?=, (?!, (?<= and (?<!, which \b and (?m) need
	MaxRepeat  int  // the greatest n of {n}; 0 for at least 1000
}

// HexRune is a Flavor's Rune for engines that read \x{4e2d}.
func HexRune(r rune, _ bool) string {
	if IsPunctuation(r) {
		return `\` + string(r)
	}
	return fmt.Sprintf(`\x{%x}`, r)
}

// IsPunctuation reports whether r is an ASCII mark, which a backslash makes literal.
func IsPunctuation(r rune) bool { return r > ' ' && r <= '~' && r != '_' && !isAlphanumeric(r) }

func isAlphanumeric(r rune) bool {
	return r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r))
}

// Translate writes the regex for an engine, or says why that cannot be done.
func (re *Regex) Translate(f Flavor) (string, error) {
	t := translation{Flavor: f}
	text := t.node(shortLead(re.tree))
	return text, t.err
}

type translation struct {
	Flavor
	err error
}

func (t *translation) refuse(what string) string {
	t.err = fmt.Errorf("%s cannot match %s as RE2 does; leave it out, or use `expect` with the engine's own SQL", t.Engine, what)
	return ""
}

func (t *translation) node(n *syntax.Regexp) string {
	const word = "[0-9A-Za-z_]"
	switch n.Op {
	case syntax.OpEmptyMatch:
		return t.Group + t.Any + "{0})"
	case syntax.OpLiteral:
		return t.literal(n)
	case syntax.OpCharClass:
		return t.class(n.Rune)
	case syntax.OpAnyCharNotNL:
		return t.notNewline()
	case syntax.OpAnyChar:
		return t.Any
	case syntax.OpBeginText:
		return t.Begin
	case syntax.OpEndText:
		return t.End
	case syntax.OpBeginLine:
		return t.lookaround("(?m)^", "(?<!"+t.notNewline()+")")
	case syntax.OpEndLine:
		return t.lookaround("(?m)$", "(?!"+t.notNewline()+")")
	case syntax.OpWordBoundary:
		return t.lookaround(`\b`, "(?:(?<="+word+")(?!"+word+")|(?<!"+word+")(?="+word+"))")
	case syntax.OpNoWordBoundary:
		return t.lookaround(`\B`, "(?:(?<="+word+")(?="+word+")|(?<!"+word+")(?!"+word+"))")
	case syntax.OpCapture:
		return t.node(n.Sub[0])
	// Whether a repeat is greedy changes where a match ends, not whether there is one.
	case syntax.OpStar:
		return t.atom(n.Sub[0]) + "*"
	case syntax.OpPlus:
		return t.atom(n.Sub[0]) + "+"
	case syntax.OpQuest:
		return t.atom(n.Sub[0]) + "?"
	case syntax.OpRepeat:
		return t.repeat(t.atom(n.Sub[0]), n.Min, n.Max)
	case syntax.OpConcat:
		return t.join(n.Sub, "")
	case syntax.OpAlternate:
		return t.Group + t.join(n.Sub, "|") + ")"
	}
	return t.class(nil)
}

func (t *translation) join(nodes []*syntax.Regexp, separator string) string {
	parts := make([]string, len(nodes))
	for i, n := range nodes {
		parts[i] = t.node(n)
	}
	return strings.Join(parts, separator)
}

// atom writes a node so that a repeat applies to all of it.
func (t *translation) atom(n *syntax.Regexp) string {
	if n.Op == syntax.OpCharClass || n.Op == syntax.OpAlternate || n.Op == syntax.OpLiteral && len(n.Rune) == 1 {
		return t.node(n)
	}
	return t.Group + t.node(n) + ")"
}

func (t *translation) repeat(atom string, least, most int) string {
	switch limit := t.MaxRepeat; {
	case limit > 0 && least > limit:
		return t.repeat(atom, limit, limit) + t.repeat(atom, least-limit, max(most-limit, -1))
	case limit > 0 && most > limit:
		return t.repeat(atom, least, limit) + t.repeat(atom, 0, most-limit)
	case most < 0:
		return fmt.Sprintf("%s{%d,}", atom, least)
	case least == most:
		return fmt.Sprintf("%s{%d}", atom, least)
	}
	return fmt.Sprintf("%s{%d,%d}", atom, least, most)
}

func (t *translation) lookaround(what, text string) string {
	if !t.Lookaround {
		return t.refuse(what)
	}
	return text
}

func (t *translation) notNewline() string { return "[^" + t.char('\n', true) + "]" }

func (t *translation) literal(n *syntax.Regexp) string {
	var text strings.Builder
	for _, r := range n.Rune {
		if n.Flags&syntax.FoldCase == 0 || unicode.SimpleFold(r) == r {
			text.WriteString(t.char(r, false))
			continue
		}
		text.WriteString("[" + t.char(r, true))
		for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
			text.WriteString(t.char(other, true))
		}
		text.WriteString("]")
	}
	return text.String()
}

// class writes sorted pairs of first and last characters.
func (t *translation) class(ranges []rune) string {
	if len(ranges) == 0 {
		return t.Group + t.End + t.Any + ")" // nothing follows the end
	}
	var text strings.Builder
	text.WriteString("[")
	if ranges[0] == 0 && ranges[len(ranges)-1] == unicode.MaxRune {
		// A class that has the first and the last character is written as the negation of its gaps.
		ranges = slices.Clone(ranges[1 : len(ranges)-1])
		if len(ranges) == 0 {
			return t.Any
		}
		for i := 0; i < len(ranges); i += 2 {
			ranges[i]++
			ranges[i+1]--
		}
		text.WriteString("^")
	}
	for pair := range slices.Chunk(ranges, 2) {
		text.WriteString(t.char(pair[0], true))
		if pair[1] > pair[0] {
			text.WriteString("-" + t.char(pair[1], true))
		}
	}
	return text.String() + "]"
}

func (t *translation) char(r rune, inClass bool) string {
	if isAlphanumeric(r) || r == '_' {
		return string(r)
	}
	if text := t.Rune(r, inClass); text != "" {
		return text
	}
	return t.refuse(fmt.Sprintf("the character %q", r))
}
