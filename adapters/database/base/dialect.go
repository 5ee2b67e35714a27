package base

import (
	"strings"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// WithoutSpaces returns an expression that removes warehouse.Spaces from a text. It is for engines
// that can trim only one character at a time.
func WithoutSpaces(text string, literal func(rune) string) string {
	for _, space := range warehouse.Spaces {
		text = "replace(" + text + ", " + literal(space) + ", '')"
	}
	return text
}

var backslashEscapes = strings.NewReplacer(`\`, `\\`, "'", "''", "\x00", `\0`, "\n", `\n`, "\r", `\r`, "\t", `\t`)

// BackslashLiteral writes a string for an engine in which \ is an escape.
func BackslashLiteral(text string) string { return "'" + backslashEscapes.Replace(text) + "'" }

// InSubquery writes Among or NotAmong with an operator such as IN or NOT IN.
func InSubquery(keys []string, operator, query string) string {
	return "(" + strings.Join(keys, ", ") + ") " + operator + " (" + query + ")"
}
