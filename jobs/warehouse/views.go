package warehouse

import (
	"context"
	"slices"
)

// AliasPreferrer is a Dialect in which an alias hides a column of the same name, even in
// the SELECT that defines the alias.
type AliasPreferrer interface {
	PrefersAliases()
}

// ViewDependency says that a view reads a table or view. Both names include their schemas.
type ViewDependency struct{ View, Reads Name }

// ListViewDependencies returns the tables that the views in and around a schema read. The
// session's dialect must be a StatsReader.
func ListViewDependencies(ctx context.Context, s Session, schema Name) (found []ViewDependency, err error) {
	query, selectsSQL := s.Dialect().(StatsReader).ViewDependenciesQuery(schema)
	err = Each(ctx, s, query, func(row []Value) error {
		texts := RawTexts(row)
		if !selectsSQL {
			found = append(found, ViewDependency{texts[:2:2], texts[2:]})
			return nil
		}
		last := len(texts) - 1
		view := texts[:last:last]
		for _, name := range s.Dialect().Syntax().Reads(texts[last]) {
			// A name without a schema is in the schema of the view.
			found = append(found, ViewDependency{view, slices.Concat(view[:max(last-len(name), 0)], name)})
		}
		return nil
	})
	return found, err
}
