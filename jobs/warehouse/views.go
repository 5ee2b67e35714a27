package warehouse

// Viewer is a Dialect whose catalog has the SQL of views.
type Viewer interface {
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
