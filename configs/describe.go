package configs

import (
	"encoding"
	"errors"
	"iter"
	"reflect"
	"slices"
)

// shape records how the loading code has read a value, which tells what is valid there.
type shape struct {
	keys     []string // of a struct, in order
	under    map[string]*shape
	entry    *shape // of a mapping whose keys are the user's
	item     *shape // of a list
	scalar   []string
	choices  []string // the only words that it accepts
	examples []string
	variants []variant

	opaque bool // an Unmarshaler reads it, so its lists and mappings may nest to any depth
	free   bool
}

// variant lists the keys that a mapping accepts when the value of one key matches a pattern.
type variant struct {
	key, pattern string
	*shape
}

// Describe returns the JSON Schema of what read accepts. It calls read with a placeholder: an empty
// mapping that records what is decoded from it, and returns placeholders for its children. The
// schema therefore comes from the same code that loads a config. Problems are not reported.
func Describe(read func(Node)) *Schema {
	l := NewLoader(&Secrets{})
	l.describing = true
	root := &shape{}
	read(Node{file: &file{loader: l}}.placeholder(root))
	return root.schema()
}

func (n Node) placeholder(s *shape) Node {
	return Node{y: &value{form: mapping}, file: &file{loader: n.file.loader, shape: s}}
}

// Declare adds a key that no struct declares to the schema, and returns its placeholder.
func (n Node) Declare(key string) Node {
	s := n.file.shape
	if s.under[key] == nil {
		if s.under == nil {
			s.under = map[string]*shape{}
		}
		s.keys = append(s.keys, key)
		s.under[key] = &shape{}
	}
	return n.placeholder(s.under[key])
}

// When returns a placeholder for the mappings that have this key. If a regular expression is given,
// the key's value must match it.
func (n Node) When(key, pattern string) Node {
	v := variant{key, pattern, &shape{}}
	n.file.shape.variants = append(n.file.shape.variants, v)
	one := n.placeholder(v.shape)
	one.Declare(key)
	return one
}

// ItemsBy is like Items, for mappings whose other keys depend on which of these keys they have.
// Under Describe it returns one placeholder for each key.
func (n Node) ItemsBy(keys iter.Seq[string]) []Node {
	items := n.Items()
	if n.shape() == nil {
		return items
	}
	var each []Node
	for _, key := range slices.Sorted(keys) {
		each = append(each, items[0].When(key, ""))
	}
	return each
}

// shape is nil unless the node is a placeholder.
func (n Node) shape() *shape {
	if n.y == nil {
		return nil
	}
	return n.file.shape
}

func (s *shape) pairs(n Node) []Pair {
	pair := func(name string, of *shape) Pair {
		return Pair{name, Node{y: &value{form: plain, text: name}, file: &file{loader: n.file.loader}}, n.placeholder(of)}
	}
	if len(s.keys) == 0 {
		if s.opaque {
			s.free = true
			return nil
		}
		return []Pair{pair("name", getOrCreate(&s.entry))}
	}
	pairs := make([]Pair, len(s.keys))
	for i, key := range s.keys {
		pairs[i] = pair(key, s.under[key])
	}
	return pairs
}

func getOrCreate(s **shape) *shape {
	if *s == nil {
		*s = &shape{}
	}
	return *s
}

// takes records the types that a scalar accepts. Text is always accepted, because a variable or a
// secret may supply the value.
func (s *shape) takes(types ...string) {
	if s.scalar == nil {
		s.scalar = append(types, "string")
	}
}

func (s *shape) takesText() { s.takes("number", "boolean") }

// note records what can be known from the target's type.
func (s *shape) note(v reflect.Value) {
	switch target := v.Addr().Interface().(type) {
	case Unmarshaler:
		s.opaque = true
		s.takesText()
	case encoding.TextUnmarshaler:
		if refusal, ok := errors.AsType[notOneOf](target.UnmarshalText([]byte("?"))); ok {
			s.choices = refusal.choices
		}
	case *bool:
		s.takes("boolean")
	case *int, *int64, *float64:
		s.takes("number")
	}
}
