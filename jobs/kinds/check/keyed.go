package check

import "github.com/sluicebot/sluice/jobs/warehouse"

// keyed is the evaluation of a rule about a key. Its queries look at whole keys only.
// Under `nulls: bad` the others are added apart, since an OR would spoil a join's plan.
type keyed struct {
	*evaluation
	key []warehouse.Column
}

// whole is the condition that no part of the key is NULL.
func (k keyed) whole() string { return and(mapped(k.key, isNotNull)...) }

func (k keyed) fromNulls() string { return k.from(or(mapped(k.key, isNull)...)) }

// countNullsSQL is empty unless keys with a NULL are bad.
func (k keyed) countNullsSQL() string {
	if !k.rule.nullsBad {
		return ""
	}
	return "SELECT " + k.countOf("") + " " + k.fromNulls()
}

// withNulls adds the rows with a NULL in their key to a query, if they are bad.
func (k keyed) withNulls(columns, query string) string {
	if !k.rule.nullsBad {
		return query
	}
	return "SELECT " + columns + " FROM (" + query + " UNION ALL SELECT " + columns + " " + k.fromNulls() + ") sluice_both"
}
