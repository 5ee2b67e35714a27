// Package configs reads YAML and keeps positions. It knows none of Sluice's keys:
// each package decodes and validates its part of the file through a Node, and
// every problem found on the way is collected in one Loader.
package configs

import (
	"crypto/sha256"
	"fmt"
	"hash"
	"path/filepath"
	"slices"
)

// Node is a YAML value and its position in a file. The Node of an absent key has its parent's
// position, so an error can always be reported on it.
type Node struct {
	y    *value
	file *file
	line int
	name string // the key that holds the value, for messages
	vars *Vars
}

// Pair is one entry of a mapping.
type Pair struct {
	Name  string
	Key   Node
	Value Node
}

func (n Node) child(y *value, name string) Node {
	n.y = y
	n.line = int(y.line)
	n.name = name
	if y.form == null || !n.spend(1, 0) {
		n.y = nil
	}
	return n
}

// Exists reports whether the value is there and is not null.
func (n Node) Exists() bool { return n.y != nil }

// IsScalar reports whether the value is a single text, number or boolean.
func (n Node) IsScalar() bool {
	if s := n.shape(); s != nil {
		s.takesText()
	}
	return n.y != nil && n.y.form < list
}

// IsList reports whether the value is a YAML sequence.
func (n Node) IsList() bool { return n.y != nil && n.y.form == list }

// IsMap reports whether the value is a YAML mapping.
func (n Node) IsMap() bool { return n.y != nil && n.y.form == mapping }

// IsQuoted reports whether a scalar was written in quotes.
func (n Node) IsQuoted() bool { return n.y != nil && n.y.form == quoted }

// IsLiteral reports whether a scalar was written as a number or boolean.
func (n Node) IsLiteral() bool { return n.y != nil && n.y.form == literal }

// Position is "file:line".
func (n Node) Position() string { return fmt.Sprintf("%s:%d", n.file.name, n.line) }

// Path resolves a path relative to the file that names it.
func (n Node) Path(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(n.file.dir, path)
}

// Items returns a list's elements. A single value counts as a list of one.
func (n Node) Items() []Node {
	if !n.Exists() {
		return nil
	}
	if s := n.shape(); s != nil {
		return []Node{n.placeholder(getOrCreate(&s.item))}
	}
	if !n.IsList() {
		return []Node{n}
	}
	items := make([]Node, len(n.y.items))
	for i := range items {
		items[i] = n.child(&n.y.items[i], n.name)
	}
	return items
}

// Pairs returns a mapping's entries in order, with `<<` merges applied. It reports an error if the
// value is not a mapping.
func (n Node) Pairs() []Pair {
	if !n.Exists() {
		return nil
	}
	if !n.IsMap() {
		n.Errorf("%s must be a mapping of `key: value` lines", n.subject())
		return nil
	}
	if s := n.shape(); s != nil {
		return s.pairs(n)
	}
	pairs := make([]Pair, len(n.y.items)/2)
	for i := range pairs {
		key := &n.y.items[2*i]
		pairs[i] = Pair{Name: key.text, Key: n.child(key, key.text), Value: n.child(&n.y.items[2*i+1], key.text)}
	}
	return pairs
}

// find returns the index of a key among a mapping's items, or -1.
func find(items []value, name string) int {
	for i := 0; i < len(items); i += 2 {
		if items[i].text == name {
			return i
		}
	}
	return -1
}

// Key returns the value under a mapping's key, which may not exist.
func (n Node) Key(name string) Node {
	if s := n.shape(); s != nil && s.under[name] != nil {
		return n.placeholder(s.under[name])
	}
	if n.IsMap() {
		if i := find(n.y.items, name); i >= 0 {
			return n.child(&n.y.items[i+1], name)
		}
	}
	n.y, n.name = nil, name
	return n
}

// Has reports whether a mapping sets the key to something other than null.
func (n Node) Has(name string) bool { return n.Key(name).Exists() }

// Without returns the mapping without the given keys.
func (n Node) Without(names ...string) Node {
	return n.keeping(func(key string) bool { return !slices.Contains(names, key) })
}

// Only returns the mapping with just the given keys.
func (n Node) Only(names ...string) Node {
	return n.keeping(func(key string) bool { return slices.Contains(names, key) })
}

func (n Node) keeping(keep func(key string) bool) Node {
	if !n.IsMap() {
		return n
	}
	kept := &value{form: mapping, line: n.y.line, items: make([]value, 0, len(n.y.items))}
	for entry := range slices.Chunk(n.y.items, 2) {
		if keep(entry[0].text) {
			kept.items = append(kept.items, entry...)
		}
	}
	n.y = kept
	return n
}

// Over returns the mapping with its unset keys taken from defaults, which must be in the same file.
// Nested mappings are merged in the same way.
func (n Node) Over(defaults Node) Node {
	if n.IsMap() && defaults.IsMap() {
		n.y = new(over(*n.y, *defaults.y, 0))
	}
	return n
}

func over(own, defaults value, depth int) value {
	const deepest = 4 // with anchors, mappings can nest very deeply
	if own.form != mapping || defaults.form != mapping || depth == deepest {
		return own
	}
	written := own.items
	own.items = append(make([]value, 0, len(written)+len(defaults.items)), written...)
	positions := make(map[string]int, len(written)/2)
	for i := 0; i < len(written); i += 2 {
		positions[written[i].text] = i
	}
	for entry := range slices.Chunk(defaults.items, 2) {
		if i, set := positions[entry[0].text]; set {
			own.items[i+1] = over(own.items[i+1], entry[1], depth+1)
		} else {
			own.items = append(own.items, entry...)
		}
	}
	return own
}

// Fingerprint is equal for values that mean the same, secrets included. A reload
// uses it to keep the connections whose settings did not change.
func (n Node) Fingerprint() [sha256.Size]byte {
	h := sha256.New()
	n.digest(h)
	return [sha256.Size]byte(h.Sum(nil))
}

func (n Node) digest(h hash.Hash) {
	switch {
	case !n.Exists():
	case n.IsScalar():
		fmt.Fprintf(h, "%q", n.Source())
	default:
		h.Write([]byte("("))
		for i := range n.y.items {
			n.child(&n.y.items[i], n.name).digest(h)
		}
		h.Write([]byte(")"))
	}
}

func (n Node) subject() string {
	if n.name == "" {
		return "the file"
	}
	return n.name
}
