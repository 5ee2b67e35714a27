package rules

import (
	"slices"
	"strings"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// NoRows is a condition that has the server check a statement's names, types and rights, and read nothing.
const NoRows = "1 = 0"

// And joins the conditions that are not empty. None may have an OR outside parentheses.
func And(conditions ...string) string { return strings.Join(present(conditions), " AND ") }

// Or joins the conditions that are not empty.
func Or(conditions ...string) string {
	conditions = present(conditions)
	if len(conditions) > 1 {
		return "(" + strings.Join(conditions, " OR ") + ")"
	}
	return strings.Join(conditions, "")
}

func not(condition string) string { return "NOT (" + condition + ")" }

func present(texts []string) []string {
	return slices.DeleteFunc(slices.Clone(texts), func(s string) bool { return s == "" })
}

func list(items []string) string { return strings.Join(items, ", ") }

func isNull(c warehouse.Column) string    { return c.SQL + " IS NULL" }
func isNotNull(c warehouse.Column) string { return c.SQL + " IS NOT NULL" }
func sqlOf(c warehouse.Column) string     { return c.SQL }
func nameOf(c warehouse.Column) string    { return c.Name }

// aliased gives the parts of a key the names that Dialect.Among expects.
func aliased(keys []string) string {
	parts := make([]string, len(keys))
	for i, key := range keys {
		parts[i] = key + " AS " + warehouse.KeyName(i)
	}
	return list(parts)
}

func mapped[T, U any](items []T, f func(T) U) []U {
	results := make([]U, len(items))
	for i, item := range items {
		results[i] = f(item)
	}
	return results
}
