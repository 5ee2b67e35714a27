package sqltext

import (
	"slices"
	"strings"
)

// Outline is the tokens of some SQL, each with its place in the statement, for a dialect that
// must change a part and leave the rest as it was written. Its methods take a token's index,
// and treat one that is out of range as a token that matches nothing.
type Outline struct {
	sql    string
	tokens []token
	places []Place
}

// Place says where a token stands. A parenthesis stands outside what it encloses.
type Place struct {
	Clause string // the keyword that began its clause, in lower case; empty outside a query
	Select int    // the SELECT that it belongs to, or -1
	Opener int    // the ( or [ around it, or -1
	Closer int    // of a ( or [, the token that closes it
}

var clauseKeywords = []string{
	"with", "select", "from", "join", "on", "using", "prewhere", "where", "group", "having", "qualify", "order", "limit", "settings",
}

// Outline reads some SQL. If its quotes or parentheses are not balanced, the outline has no tokens.
func (s Syntax) Outline(sql string) Outline {
	tokens, _ := s.tokens(sql) // the server reports the mistake
	o := Outline{sql: sql, tokens: tokens, places: make([]Place, len(tokens))}
	here := Place{Select: -1, Opener: -1}
	for i, t := range tokens {
		switch {
		case t.is(")", "]") && here.Opener < 0:
			return Outline{sql: sql}
		case t.is(")", "]"):
			opener := here.Opener
			here = o.places[opener]
			o.places[opener].Closer = i
		case o.Is(i-1, "."): // a column, whatever it is called
		case t.is("select"):
			here.Clause, here.Select = "select", i
		case t.is(clauseKeywords...) && o.beginsClause(i, here):
			here.Clause = strings.ToLower(t.text)
		}
		o.places[i] = here
		if t.is("(", "[") {
			here.Opener = i
		}
	}
	if here.Opener >= 0 {
		return Outline{sql: sql}
	}
	return o
}

// beginsClause is false among a function's arguments, as in EXTRACT(year FROM day).
func (o Outline) beginsClause(i int, here Place) bool {
	if o.Is(i, "with") {
		return i == here.Opener+1
	}
	if o.Is(i, "group", "order") && !o.Is(i+1, "by") { // ClickHouse lets a column have such a name
		return false
	}
	return here.Select > here.Opener && !o.Is(i-1, "distinct")
}

// Len is the number of tokens.
func (o Outline) Len() int { return len(o.tokens) }

// Place says where a token, which must exist, stands.
func (o Outline) Place(i int) Place { return o.places[i] }

// Is reports whether a token is one of these keywords or marks, in any letter case.
func (o Outline) Is(i int, texts ...string) bool { return tokenAt(o.tokens, i).is(texts...) }

// Name returns a word, or a quoted name without its quotes. It is empty for any other token.
func (o Outline) Name(i int) string {
	t := tokenAt(o.tokens, i)
	if t.kind == markToken || t.kind == quotedToken && closers[t.text[0]] == 0 {
		return ""
	}
	return Unquote(t.text)
}

// DottedName returns the name such as a.b that starts at a token, and its last token.
func (o Outline) DottedName(first int) (name Name, last int) {
	name, last = Name{o.Name(first)}, first
	for o.Is(last+1, ".") && o.Name(last+2) != "" {
		last += 2
		name = append(name, o.Name(last))
	}
	return name, last
}

// Text returns the SQL from one token to another, as it was written.
func (o Outline) Text(first, last int) string { return span(o.sql, o.tokens[first:last+1]) }

// Arguments returns what stands between the commas in the parentheses that a token opens.
func (o Outline) Arguments(opener int) []string {
	var arguments []string
	first, closer := opener+1, o.places[opener].Closer
	for i := first; i <= closer; i++ {
		if i > first && (i == closer || o.Is(i, ",") && o.places[i].Opener == opener) {
			arguments = append(arguments, o.Text(first, i-1))
			first = i + 1
		}
	}
	return arguments
}

// Edit replaces the tokens from First to Last.
type Edit struct {
	First, Last int
	Text        string
}

// Apply returns the SQL with some edits, which must not overlap.
func (o Outline) Apply(edits []Edit) string {
	var edited strings.Builder
	copied := 0
	for _, edit := range slices.SortedFunc(slices.Values(edits), func(a, b Edit) int { return a.First - b.First }) {
		edited.WriteString(o.sql[copied:o.tokens[edit.First].start])
		edited.WriteString(edit.Text)
		copied = o.tokens[edit.Last].end()
	}
	return edited.String() + o.sql[copied:]
}
