package regex

import (
	"regexp/syntax"
	"slices"
)

// EveryLine returns a regex for a text of lines that each end in a newline. It matches if and only
// if re matches every line. It reports false if re has \b, (?m), or a ^ or $ that is not at its
// very start or end.
func (re *Regex) EveryLine() (*Regex, bool) {
	parts := []*syntax.Regexp{re.tree}
	if re.tree.Op == syntax.OpConcat {
		parts = slices.Clone(re.tree.Sub)
	}
	anything := &syntax.Regexp{Op: syntax.OpStar, Sub: []*syntax.Regexp{{Op: syntax.OpAnyCharNotNL}}}
	if parts[0].Op == syntax.OpBeginText {
		parts = parts[1:]
	} else {
		parts = slices.Insert(parts, 0, anything)
	}
	if last := len(parts) - 1; last >= 0 && parts[last].Op == syntax.OpEndText {
		parts = parts[:last]
	} else {
		parts = append(parts, anything)
	}
	line, ok := withinLine(&syntax.Regexp{Op: syntax.OpConcat, Sub: parts})
	if !ok {
		return nil, false
	}
	line.Sub = append(line.Sub, &syntax.Regexp{Op: syntax.OpLiteral, Rune: []rune{'\n'}})
	tree := &syntax.Regexp{Op: syntax.OpConcat, Sub: []*syntax.Regexp{
		{Op: syntax.OpBeginText}, {Op: syntax.OpStar, Sub: []*syntax.Regexp{line}}, {Op: syntax.OpEndText},
	}}
	return &Regex{tree: tree}, true
}

// withinLine copies a tree so that no part of it matches a newline.
func withinLine(n *syntax.Regexp) (*syntax.Regexp, bool) {
	copied := &syntax.Regexp{Op: n.Op, Flags: n.Flags, Rune: n.Rune, Min: n.Min, Max: n.Max, Cap: n.Cap}
	switch n.Op {
	case syntax.OpBeginText, syntax.OpEndText, syntax.OpBeginLine, syntax.OpEndLine, syntax.OpWordBoundary, syntax.OpNoWordBoundary:
		return nil, false
	case syntax.OpAnyChar:
		copied.Op = syntax.OpAnyCharNotNL
	case syntax.OpLiteral:
		if slices.Contains(n.Rune, '\n') {
			return &syntax.Regexp{Op: syntax.OpNoMatch}, true
		}
	case syntax.OpCharClass:
		copied.Rune = nil
		for pair := range slices.Chunk(n.Rune, 2) {
			if pair[0] < '\n' {
				copied.Rune = append(copied.Rune, pair[0], min(pair[1], '\n'-1))
			}
			if pair[1] > '\n' {
				copied.Rune = append(copied.Rune, max(pair[0], '\n'+1), pair[1])
			}
		}
	}
	for _, sub := range n.Sub {
		inner, ok := withinLine(sub)
		if !ok {
			return nil, false
		}
		copied.Sub = append(copied.Sub, inner)
	}
	return copied, true
}
