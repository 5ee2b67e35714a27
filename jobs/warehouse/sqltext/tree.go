package sqltext

import "strings"

// NodeKind says what a Node is.
type NodeKind uint8

// The kinds of Node.
const (
	WordNode   NodeKind = iota + 1 // a keyword, or a name without quotes
	NameNode                       // a name in quotes
	StringNode                     // a string literal
	NumberNode                     // a run of digits
	MarkNode                       // punctuation or an operator
	GroupNode                      // what stands in parentheses, brackets or braces
)

// Node is a token of some SQL, or a group of them.
type Node struct {
	Kind  NodeKind
	Text  string // without quotes; of a group, its opening mark
	Items []Node // of a group
}

// Is reports whether the node is one of these keywords or marks.
func (n Node) Is(texts ...string) bool {
	return (n.Kind == WordNode || n.Kind == MarkNode) && token{text: n.Text}.is(texts...)
}

// IsName reports whether the node could name a table or column.
func (n Node) IsName() bool { return n.Kind == WordNode || n.Kind == NameNode }

// maxNesting is far deeper than servers parse. It bounds the recursion of whoever walks a tree.
const maxNesting = 500

// Tree returns the tokens of some SQL, nested by their parentheses. It returns nil if the quotes or
// parentheses are not balanced, or are nested too deeply.
func (s Syntax) Tree(sql string) []Node {
	tokens, _ := s.tokens(sql)
	open := []Node{{}}
	for i, t := range tokens {
		inner := &open[len(open)-1]
		switch {
		case t.is("(", "[", "{"):
			open = append(open, Node{Kind: GroupNode, Text: t.text})
		case t.is(")", "]", "}"):
			if len(open) == 1 {
				return nil
			}
			outer := &open[len(open)-2]
			outer.Items = append(outer.Items, *inner)
			open = open[:len(open)-1]
		case i > 0 && continuesOperator(tokens[i-1], t):
			inner.Items[len(inner.Items)-1].Text += t.text
		default:
			inner.Items = append(inner.Items, nodeOf(t))
		}
		if len(open) > maxNesting {
			return nil
		}
	}
	if len(open) > 1 {
		return nil
	}
	return open[0].Items
}

// continuesOperator reports whether two marks are one operator, such as ->> or ::.
func continuesOperator(before, t token) bool {
	const operators = "<>=!~-|&#@:"
	return before.end() == t.start && len(before.text) == 1 && len(t.text) == 1 &&
		strings.Contains(operators, before.text) && strings.Contains(operators, t.text)
}

func nodeOf(t token) Node {
	switch {
	case t.kind == markToken:
		return Node{Kind: MarkNode, Text: t.text}
	case t.kind == wordToken && strings.Trim(t.text, "0123456789") == "":
		return Node{Kind: NumberNode, Text: t.text}
	case t.kind == wordToken:
		return Node{Kind: WordNode, Text: t.text}
	case closers[t.text[0]] != 0:
		return Node{Kind: NameNode, Text: Unquote(t.text)}
	}
	return Node{Kind: StringNode, Text: strings.Trim(t.text, "'$")}
}
