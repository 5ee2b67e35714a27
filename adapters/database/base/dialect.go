package base

import (
	"strings"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// ClassesByName maps the names of an engine's types, given as lists of words, to their class.
func ClassesByName(names map[warehouse.Class]string) map[string]warehouse.Class {
	byName := map[string]warehouse.Class{}
	for class, list := range names {
		for name := range strings.FieldsSeq(list) {
			byName[name] = class
		}
	}
	return byName
}

// ClassOf classifies a type by its first word.
func ClassOf(known map[string]warehouse.Class, typeName string) warehouse.Class {
	if class, ok := known[FirstWord(typeName)]; ok {
		return class
	}
	return warehouse.Other
}

func FirstWord(typeName string) string {
	if end := strings.IndexAny(typeName, " (<"); end >= 0 {
		typeName = typeName[:end]
	}
	return strings.ToLower(typeName)
}

// WithoutSpaces removes warehouse.Spaces from a text, for an engine that can trim only one character.
func WithoutSpaces(text string, literal func(string) string) string {
	for _, space := range warehouse.Spaces {
		text = "replace(" + text + ", " + literal(string(space)) + ", '')"
	}
	return text
}

var backslashEscapes = strings.NewReplacer(`\`, `\\`, "'", "''", "\x00", `\0`, "\n", `\n`, "\r", `\r`, "\t", `\t`)

// BackslashLiteral writes a string for an engine in which \ is an escape.
func BackslashLiteral(text string) string { return "'" + backslashEscapes.Replace(text) + "'" }
