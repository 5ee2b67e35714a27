package draft

import (
	"regexp"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"
)

// mapping is the entries of a YAML mapping, in order. An entry with a nil value is left out.
type mapping []entry

type entry struct {
	key   string
	value *yaml.Node
}

// block returns the mapping with one entry on each line.
func (m mapping) block() *yaml.Node {
	n := &yaml.Node{Kind: yaml.MappingNode}
	for _, e := range m {
		if e.value != nil {
			n.Content = append(n.Content, scalar(e.key), e.value)
		}
	}
	return n
}

// flow returns the mapping in braces, on one line.
func (m mapping) flow() *yaml.Node {
	n := m.block()
	n.Style = yaml.FlowStyle
	return n
}

func flag(on bool) *yaml.Node {
	if !on {
		return nil
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Value: "true"}
}

func item(n *yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{n}}
}

func listOf[T any](items []T, node func(T) *yaml.Node) *yaml.Node {
	if len(items) == 0 {
		return nil
	}
	list := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
	for _, item := range items {
		list.Content = append(list.Content, node(item))
	}
	return list
}

var (
	number    = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?$`)
	reference = regexp.MustCompile(`\$[{\[]`)
	parameter = regexp.MustCompile(`\$\{\w+\}|\$[{\[]|\$(?:bizdate|cyctime)\b`)
)

func scalar(value string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: strings.ToValidUTF8(value, "\ufffd")}
	switch {
	case number.MatchString(value):
		n.Tag = "" // the loader keeps a number as it is written
	case value == "<<" || strings.ContainsFunc(value, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }),
		strings.Contains(value, "\n") && value != strings.TrimSpace(value):
		n.Style = yaml.DoubleQuotedStyle
	case strings.Contains(value, "\n"):
		n.Style = yaml.LiteralStyle
	}
	return n
}

// literal escapes a value for a key that takes no date parameters.
func literal(value string) *yaml.Node { return scalar(reference.ReplaceAllString(value, "$$$0")) }

// text is like literal, but returns nil for an empty value.
func text(value string) *yaml.Node {
	if value == "" {
		return nil
	}
	return literal(value)
}

// template escapes a value for a key that takes date parameters. The file's own variables are not escaped.
func (f *File) template(value string) *yaml.Node {
	return scalar(parameter.ReplaceAllStringFunc(value, func(found string) string {
		if _, ours := f.Vars[strings.Trim(found, "${}")]; ours && strings.HasSuffix(found, "}") {
			return found
		}
		return "$" + found
	}))
}

// sql is like template, but returns nil for an empty value.
func (f *File) sql(value string) *yaml.Node {
	if value == "" {
		return nil
	}
	return f.template(value)
}

// comment turns any text into comment lines. It replaces the characters that could end a comment.
func comment(value string) string {
	var lines []string
	for line := range strings.Lines(value) {
		lines = append(lines, strings.TrimSpace("# "+strings.Map(func(r rune) rune {
			if unicode.IsPrint(r) {
				return r
			}
			return ' '
		}, line)))
	}
	return strings.Join(lines, "\n")
}
