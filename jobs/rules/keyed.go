package rules

import "github.com/sluicebot/sluice/jobs/warehouse"

// keyed is the table of a rule about a key. Its queries look only at complete keys, which have no
// NULL. Under `nulls: bad` the other rows are added separately, since an OR would slow down a join.
type keyed struct {
	*table
	key []warehouse.Column
}

// fromComplete returns the FROM clause of the rows with a complete key that meet a condition, which may be empty.
func (k keyed) fromComplete(condition string) string { return k.from(complete(k.key), condition) }

// complete is the condition that no part of a key is NULL.
func complete(key []warehouse.Column) string { return And(mapped(key, isNotNull)...) }

func (k keyed) hasNull() string { return Or(mapped(k.key, isNull)...) }

// countNullsSQL is empty unless keys with a NULL are bad.
func (k keyed) countNullsSQL() string {
	if !k.rule.nullsBad {
		return ""
	}
	return k.countSQL(k.from(k.hasNull()))
}

// selectWithNulls selects from a FROM clause, and adds the rows with a NULL in their key if they are bad.
func (k keyed) selectWithNulls(columns, from string) string {
	selecting := "SELECT " + columns + " "
	if !k.rule.nullsBad {
		return selecting + from
	}
	return selecting + "FROM (" + selecting + from + " UNION ALL " + selecting + k.from(k.hasNull()) + ") sluice_both"
}
