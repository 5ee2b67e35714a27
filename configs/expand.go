package configs

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Vars are the values of ${NAME}. Each layer overrides the layer under it.
type Vars struct {
	values map[string]Node
	under  *Vars
	// replaceSecret, if set, returns the text to use in place of a secret.
	replaceSecret func(secret string) string
}

var (
	varName = regexp.MustCompile(`^[\pL_][\pL\pN_.]*$`)
	// otherSpelling matches how Compose, Spring and other tools refer to an environment variable.
	otherSpelling = regexp.MustCompile(`^\s*((?i:env|file)\s*[:.].+|[A-Za-z_]\w*(:-.*)?)\s*$`)
	// An escape comes first, so that $${env:X} is never read as a reference.
	reference = regexp.MustCompile(`\$\$[{\[]|\$\{[^{}]*\}`)
	escape    = strings.NewReplacer("${", "$${", "$[", "$$[")
	unescape  = strings.NewReplacer("$${", "${", "$$[", "$[")
)

// maxVarDepth stops variables that refer to each other in a cycle.
const maxVarDepth = 8

// maxExpansion limits the size of one value once its variables are filled in.
const maxExpansion = 4 << 20

// WithVars returns the node with the entries of the given mappings as variables. Later mappings
// override earlier ones. In the returned node, an unknown ${NAME} is an error.
func (n Node) WithVars(mappings ...Node) Node {
	n.vars = &Vars{under: n.vars}
	for _, mapping := range mappings {
		for _, pair := range mapping.Pairs() {
			if !varName.MatchString(pair.Name) {
				pair.Key.Errorf("%q cannot name a variable; use letters, digits and _", pair.Name)
			}
			if n.vars.values == nil {
				n.vars.values = map[string]Node{}
			}
			n.vars.values[pair.Name] = pair.Value
		}
	}
	return n
}

// ReplacingSecrets returns a single value in which each secret, also one that comes through a
// variable, is filled in as the text that replace returns for it.
func (n Node) ReplacingSecrets(replace func(secret string) string) Node {
	n.vars = &Vars{under: n.vars, replaceSecret: replace}
	return n
}

// Inheriting returns the node with the variables of another.
func (n Node) Inheriting(other Node) Node {
	n.vars = other.vars
	return n
}

// VarNames lists the defined variables, for suggestions.
func (n Node) VarNames() []string {
	var names []string
	for v := n.vars; v != nil; v = v.under {
		names = slices.AppendSeq(names, maps.Keys(v.values))
	}
	return names
}

func (v *Vars) lookup(name string) (Node, bool) {
	for ; v != nil; v = v.under {
		if value, ok := v.values[name]; ok {
			return value, true
		}
	}
	return Node{}, false
}

// Text returns a single value with its variables and secrets filled in.
func (n Node) Text() string {
	s := n.Source()
	if !strings.Contains(s, "$") {
		return s
	}
	for _, ref := range reference.FindAllString(s, -1) {
		switch name, ok := referenced(ref); {
		case ok && n.vars != nil && varName.MatchString(name):
			n.Errorf("%s: %s is not a variable, and dates are not filled in here; set it under `vars`, or write $%s to keep the text",
				n.subject(), ref, ref)
		case ok && otherSpelling.MatchString(name): // not quoted, since it may be part of a password
			n.Warnf("%s: its ${…} is taken as text; write ${env:NAME} for an environment variable, or $${ to keep the text", n.subject())
		}
	}
	return unescape.Replace(s)
}

// Raw returns a single value exactly as it is written, for reading other programs' files. It
// returns "" for a list or a mapping.
func (n Node) Raw() string {
	if !n.IsScalar() {
		return ""
	}
	return n.y.text
}

// Source is like Text, for values that may also hold date parameters. Anything that is neither a
// variable nor a secret stays as written, and so do the escapes $${ and $$[.
func (n Node) Source() string {
	if !n.Exists() || !n.spend(0, len(n.y.text)) {
		return ""
	}
	var e expansion
	return e.expand(n, 0)
}

// HoldsSecret reports whether ${env:…} or ${file:…} fills in any part of a single value.
func (n Node) HoldsSecret() bool {
	var e expansion
	e.expand(n, 0)
	return e.secret
}

// expansion fills in one value, and stops at the first variable that exceeds a limit.
type expansion struct {
	grown  int
	failed bool
	secret bool // a secret was filled in
}

func (e *expansion) expand(n Node, depth int) string {
	if !n.Exists() {
		return ""
	}
	if !n.IsScalar() {
		n.Errorf("%s must be a single value; put quotes around a text that starts with { or [, or holds a colon and a space", n.subject())
		return ""
	}
	if !strings.Contains(n.y.text, "${") {
		return n.y.text
	}
	return reference.ReplaceAllStringFunc(n.y.text, func(ref string) string {
		name, ok := referenced(ref)
		if !ok {
			return ref
		}
		secret, isSecret := n.secret(name)
		value, isVariable := n.vars.lookup(name)
		switch {
		case !isSecret && !isVariable:
			return ref
		case e.failed || !e.grow(n, name, len(secret)+len(value.Raw()), depth):
			return ""
		case isSecret:
			e.secret = true
			if n.vars != nil && n.vars.replaceSecret != nil {
				return n.vars.replaceSecret(secret)
			}
			return escape.Replace(secret)
		}
		return e.expand(value.Inheriting(n), depth+1)
	})
}

func (e *expansion) grow(n Node, name string, size, depth int) bool {
	const perReference = 32 // counted so that even empty variables cannot multiply without limit
	e.grown += perReference + size
	if depth == maxVarDepth || e.grown > maxExpansion {
		n.Errorf("${%s} refers to itself, or makes a value grow past %s", name, Size(maxExpansion))
		e.failed = true
	}
	return !e.failed && n.spend(0, perReference+size)
}

func referenced(ref string) (name string, ok bool) {
	if !strings.HasPrefix(ref, "${") {
		return "", false
	}
	return ref[2 : len(ref)-1], true
}

var keyword = regexp.MustCompile(`(?i)^(null|true|false|yes|no|on|off|y|n)$`)

// Quote returns a YAML value that reads back as exactly this text, with nothing filled in.
func Quote(text string) string {
	if varName.MatchString(text) && !keyword.MatchString(text) {
		return text
	}
	return strconv.Quote(escape.Replace(text)) // every Go escape is also valid in YAML
}
