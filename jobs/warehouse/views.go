package warehouse

import (
	"context"
	"slices"

	"github.com/sluicebot/sluice/jobs/warehouse/sqltext"
)

// ViewReader is a Dialect whose catalog has the SQL of views.
type ViewReader interface {
	// ViewsIn selects the names of a schema's views. An empty schema is the session's own.
	ViewsIn(schema Name) string
	// DefinitionOf selects a view's query or its CREATE statement. It is empty or has no
	// row if the account may not see it.
	DefinitionOf(schema Name, view string) string
}

// AliasPreferrer is a Dialect in which an alias hides a column of the same name, even in
// the SELECT that gives the alias.
type AliasPreferrer interface {
	PrefersAliases()
}

// ParseViewDependencies runs a query whose rows are a view's name in its parts and then its
// definition, and returns what each reads. A short name is in the view's own schema.
func ParseViewDependencies(ctx context.Context, q Querier, syntax sqltext.Syntax, query string) (parts []ViewDependency, err error) {
	err = Each(ctx, q, query, func(row []Value) error {
		var view Name
		for _, part := range row[:len(row)-1] {
			view = append(view, part.text)
		}
		for _, name := range syntax.Reads(row[len(row)-1].text) {
			parts = append(parts, ViewDependency{view, slices.Concat(view[:max(len(view)-len(name), 0)], name)})
		}
		return nil
	})
	return parts, err
}
