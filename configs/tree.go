package configs

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

// value is a YAML node with its aliases and merges resolved. It takes a quarter of the memory of a
// yaml.Node, which matters in a config with many thousands of jobs.
type value struct {
	text  string
	items []value // a list's elements, or a mapping's keys and values in turn
	line  int32
	form  form
}

type form uint8

const (
	null form = iota
	plain
	quoted
	literal // a number or boolean
	list
	mapping
)

// builder makes the values of one document.
type builder struct {
	at      Node
	anchors map[*yaml.Node]anchor
	aliased int // how many values the aliases so far expand to
	built   int // how many values are written in the file
}

// anchor is an anchored value, and its number of values once its aliases are expanded.
type anchor struct {
	value
	size int
}

// The most values that one alias, and all the aliases of a file, may expand to.
const (
	maxAnchor  = 500_000
	maxAliased = 10_000_000
)

func (b *builder) alias(y *yaml.Node) value {
	anchored, complete := b.anchors[y.Alias]
	switch {
	case !complete:
		b.errorf(y, "*%s is used inside its own anchor; a value cannot contain or merge itself", y.Value)
	case b.aliased > maxAliased: // already reported
	case anchored.size > maxAnchor || b.aliased+anchored.size > maxAliased:
		b.aliased = maxAliased + 1
		b.errorf(y, "anchors expand the config past %d values in one place, or %d in a file; repeat less", maxAnchor, maxAliased)
	default:
		b.aliased += anchored.size
		anchored.line = int32(y.Line)
		return anchored.value
	}
	return value{line: int32(y.Line)}
}

// checkScalar reports text that YAML would silently read as something else. The messages do not
// quote the text, because it is often a password.
func (b *builder) checkScalar(y *yaml.Node) {
	switch {
	case y.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(y.ShortTag(), "!!"):
		b.errorf(y, "YAML reads a value that starts with ! as a tag; put quotes around it")
	case y.Anchor != "" && y.Value == "" && y.Style == 0:
		b.errorf(y, "YAML reads a value that starts with & as an anchor; put quotes around it")
	case strings.Contains(y.Value, "\u00a0") && y.Style&yaml.DoubleQuotedStyle == 0:
		b.at.line = y.Line
		b.at.Warnf("this holds a non-breaking space, as text copied from a page may; type a plain space, or write it as \\u00a0 in double quotes")
	}
}

var secretKey = regexp.MustCompile(`password|secret|token`)

// isBare reports whether a mapping's key has neither a colon nor a value, as the b of {a: 1,b}.
func isBare(key, v *yaml.Node) bool {
	return v.ShortTag() == "!!null" && v.Value == "" && v.Line == key.Line && v.Column <= key.Column+utf8.RuneCountInString(key.Value)
}

func (b *builder) errorf(y *yaml.Node, format string, args ...any) {
	b.at.line = y.Line
	b.at.Errorf(format, args...)
}

func (b *builder) build(y *yaml.Node) value {
	v := value{line: int32(y.Line)}
	before := b.built + b.aliased
	b.built++
	switch y.Kind {
	case yaml.AliasNode:
		return b.alias(y)
	case yaml.SequenceNode:
		v.form, v.items = list, make([]value, len(y.Content))
		for i, item := range y.Content {
			v.items[i] = b.build(item)
		}
	case yaml.MappingNode:
		v.form, v.items = mapping, b.entries(y)
	default:
		v.form, v.text = scalarForm(y), y.Value
		b.checkScalar(y)
	}
	if y.Anchor != "" {
		b.anchors[y] = anchor{v, b.built + b.aliased - before}
	}
	return v
}

func scalarForm(y *yaml.Node) form {
	switch tag := y.ShortTag(); {
	case tag == "!!null":
		return null
	case y.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0:
		return quoted
	case slices.Contains([]string{"!!int", "!!float", "!!bool"}, tag):
		return literal
	default:
		return plain
	}
}

// entries reports a key that is written twice, and applies << merges.
func (b *builder) entries(y *yaml.Node) []value {
	items := make([]value, 0, len(y.Content))
	lines := make(map[string]int32, len(y.Content)/2)
	var merged []value
	for i := 0; i+1 < len(y.Content); i += 2 {
		key, v := b.build(y.Content[i]), b.build(y.Content[i+1])
		if v.form >= list {
			v.line = key.line // a block starts on the line below its key
		}
		comment := y.Content[i].LineComment + y.Content[i+1].LineComment
		if v.form == null && len(comment) > 1 && comment[1] != ' ' && secretKey.MatchString(key.text) {
			b.errorf(y.Content[i], "YAML reads a value that starts with # as a comment; put quotes around it")
		}
		switch first, repeated := lines[key.text]; {
		case len(items) > 0 && isBare(y.Content[i], y.Content[i+1]) && secretKey.MatchString(items[len(items)-2].text):
			// Reporting this as an unknown key would print the rest of the secret.
			b.errorf(y.Content[i], "between braces YAML ends a value at a comma; put quotes around the value of %s", items[len(items)-2].text)
		case key.form >= list:
			b.errorf(y.Content[i], "a key must be plain text; put quotes around a value that holds { or [")
		case y.Content[i].ShortTag() == "!!merge" && v.form == list:
			merged = append(merged, v.items...)
		case y.Content[i].ShortTag() == "!!merge":
			merged = append(merged, v)
		case repeated:
			b.errorf(y.Content[i], "%q is already set on line %d; keep one of the two", key.text, first)
		default:
			key.form = max(key.form, plain) // a key such as null is read as text
			lines[key.text] = key.line
			items = append(items, key, v)
		}
	}
	for _, other := range merged {
		if other.form != mapping {
			b.errorf(y, "<< must name a mapping, as in <<: *anchor")
			continue
		}
		for i := 0; i < len(other.items) && b.at.spend(1, 0); i += 2 {
			if _, set := lines[other.items[i].text]; !set {
				lines[other.items[i].text] = other.items[i].line
				items = append(items, other.items[i:i+2]...)
			}
		}
	}
	return items
}
