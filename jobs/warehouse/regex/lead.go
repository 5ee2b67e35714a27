package regex

import (
	"regexp/syntax"
	"slices"
)

// shortLead removes the repeats at the start of a regex, which do not change whether it is found in
// a text: x*y is found exactly where y is, and x+y where xy is. A backtracking engine would run
// through such a repeat from every character, and MySQL gives up at about a thousand characters.
func shortLead(n *syntax.Regexp) *syntax.Regexp {
	switch n.Op {
	case syntax.OpStar, syntax.OpQuest:
		return &syntax.Regexp{Op: syntax.OpEmptyMatch}
	case syntax.OpPlus, syntax.OpCapture:
		return shortLead(n.Sub[0])
	case syntax.OpRepeat:
		if n.Min == 0 {
			return &syntax.Regexp{Op: syntax.OpEmptyMatch}
		}
		return &syntax.Regexp{Op: syntax.OpRepeat, Min: n.Min, Max: n.Min, Sub: n.Sub}
	case syntax.OpAlternate:
		short := &syntax.Regexp{Op: syntax.OpAlternate}
		for _, sub := range n.Sub {
			short.Sub = append(short.Sub, shortLead(sub))
		}
		return short
	case syntax.OpConcat:
		for i, sub := range n.Sub {
			if first := shortLead(sub); first.Op != syntax.OpEmptyMatch {
				return &syntax.Regexp{Op: syntax.OpConcat, Sub: slices.Insert(slices.Clone(n.Sub[i+1:]), 0, first)}
			}
		}
		return &syntax.Regexp{Op: syntax.OpEmptyMatch}
	}
	return n
}
