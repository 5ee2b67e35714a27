package configs

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Schema is the part of JSON Schema, draft 7, that Describe needs.
type Schema struct {
	Dialect           string             `json:"$schema,omitempty"`
	Title             string             `json:"title,omitempty"`
	Type              []string           `json:"type,omitempty"`
	Enum              []string           `json:"enum,omitempty"`
	Examples          []string           `json:"examples,omitempty"`
	Pattern           string             `json:"pattern,omitempty"`
	Required          []string           `json:"required,omitempty"`
	Properties        map[string]*Schema `json:"properties,omitempty"`
	PatternProperties map[string]*Schema `json:"patternProperties,omitempty"`
	PropertyNames     *Schema            `json:"propertyNames,omitempty"`
	Others            any                `json:"additionalProperties,omitempty"` // false, or a *Schema
	Items             *Schema            `json:"items,omitempty"`
	If                *Schema            `json:"if,omitempty"`
	Then              *Schema            `json:"then,omitempty"`
	AllOf             []*Schema          `json:"allOf,omitempty"`
	AnyOf             []*Schema          `json:"anyOf,omitempty"`
}

// schema marks no key as required, because `defaults` and anchors may supply any of them.
func (s *shape) schema() *Schema {
	switch {
	case s.free:
		return &Schema{}
	case s.item != nil:
		// A single value counts as a list of one.
		item, either := s.item.schema(), s.item.schema()
		if len(either.Type) > 0 && either.Items == nil {
			either.Type, either.Items = append(either.Type, "array"), item
		}
		return either
	case len(s.choices) > 0:
		return &Schema{Type: []string{"string", "null"}, AnyOf: []*Schema{{Enum: s.choices}, {Pattern: `[{]|^` + AnyCase(s.choices) + `$`}}}
	}
	out := &Schema{Type: slices.Clone(s.scalar), Examples: s.examples}
	s.addKeys(out)
	if s.entry != nil && out.Others == nil {
		out.Others = s.entry.schema()
	}
	if out.Others != nil {
		out.Type = append(out.Type, "object")
	}
	if len(out.Type) > 0 {
		out.Type = append(out.Type, "null")
	}
	return out
}

// addKeys allows the keys of all variants, and then restricts each variant to its own keys.
func (s *shape) addKeys(out *Schema) {
	for _, v := range append([]variant{{shape: s}}, s.variants...) {
		for _, key := range v.keys {
			if out.Properties == nil {
				out.Properties, out.Others = map[string]*Schema{}, false
			}
			if known := out.Properties[key]; known == nil || len(known.Type) == 0 {
				out.Properties[key] = v.under[key].schema()
			}
		}
	}
	for _, v := range s.variants {
		when := &Schema{Required: []string{v.key}}
		if v.pattern != "" {
			when.Properties = map[string]*Schema{v.key: {Pattern: v.pattern}}
		}
		own := slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.keys, v.keys))))
		out.AllOf = append(out.AllOf, &Schema{If: when, Then: &Schema{PropertyNames: &Schema{Enum: own}}})
	}
}

// AnyCase is a regular expression for one of the words in any letter case, for which
// JSON Schema has no flag.
func AnyCase(words []string) string {
	patterns := make([]string, len(words))
	for i, word := range words {
		for _, r := range word {
			if unicode.IsLetter(r) {
				patterns[i] += "[" + string(unicode.ToLower(r)) + string(unicode.ToUpper(r)) + "]"
			} else {
				patterns[i] += regexp.QuoteMeta(string(r))
			}
		}
	}
	return "(" + strings.Join(patterns, "|") + ")"
}
