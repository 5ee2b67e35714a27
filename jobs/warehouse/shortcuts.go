package warehouse

import (
	"context"

	"github.com/sluicebot/sluice/jobs/warehouse/regex"
)

// Shortcuts are an engine's faster ways to a count. Each gives the same answer as the plain query.
// A field is nil if the engine has no such shortcut. A zero result means that the shortcut does
// not apply, and so does a SQL error: the caller then runs the plain query.
type Shortcuts struct {
	// ParallelScan splits the rows of a table that meet a condition, which may be empty.
	ParallelScan func(ctx context.Context, q Querier, table Table, where string) (ParallelScan, error)
	// Duplicates looks for repeated keys among the rows of "FROM … WHERE …", whose keys hold no NULL.
	Duplicates func(ctx context.Context, q Querier, from string, key []Column) (Duplicates, error)
	// Orphans chooses a way to find the rows whose key a parent table lacks.
	Orphans func(ctx context.Context, q Querier, r Reference) (Orphans, error)
}

// ShortcutsOf returns the shortcuts of a dialect, which offers them through a method named Shortcuts.
func ShortcutsOf(d Dialect) Shortcuts {
	if engine, ok := d.(interface{ Shortcuts() Shortcuts }); ok {
		return engine.Shortcuts()
	}
	return Shortcuts{}
}

// ParallelScan is a table that has been split into parts, which several sessions can count at once.
// Its rows have addresses, such as PostgreSQL's ctid, by which they can be fetched without another scan.
type ParallelScan struct {
	Parts []Part
	// Locate counts the rows that a query selects from the table, and returns the addresses of the
	// first so many. The query is written for the columns that it is given.
	Locate func(ctx context.Context, q Querier, query func(columns string) string, most int64) (Found, error)
	// At is the condition that a row has one of these addresses.
	At func(addresses []string) string
}

// Part counts some of a table's rows, and returns one Found for each Count.
type Part func(ctx context.Context, q Querier, counts []Count) ([]Found, error)

// Count asks a Part how many rows meet a condition that has no subquery.
type Count struct {
	Condition string // empty for all rows
	Lines     *Lines // may be nil
	Locate    bool   // the rows' addresses are wanted too
}

// Lines promises that no row meets a Count's condition if every value of a column matches a regex.
// An engine can then match the regex once against many values that it has joined into lines.
type Lines struct {
	Column   Column
	Regex    *regex.Regex // from EveryLine
	Where    string       // only these rows matter; empty for all
	NullsBad bool         // a NULL does not match
}

// Found is the answer to a Count.
type Found struct {
	Rows      int64
	Addresses []string
}

// Duplicates is what a shortcut found out about repeated keys.
type Duplicates struct {
	Candidates string // a condition that few rows meet, including all those whose key repeats
	Counted    bool
	Rows       int64 // if Counted, how many rows have a key that repeats
}

// Reference is a key and the parent's key that it refers to. Both FROM clauses leave out NULL keys.
type Reference struct {
	Key, ParentKey   []Column
	From, ParentFrom string
	// Lookup counts the orphans with one correlated subquery, which is fast only with an index.
	Lookup string
}

// Orphans is a faster way than Dialect.NotAmong to find the rows that have no parent.
type Orphans struct {
	UseLookup bool // the Reference's Lookup would use an index on the whole of the parent's key
	// Condition is true of the orphans, and needs no join. It is only for a key of one column,
	// and holds only in the querier's snapshot.
	Condition string
}
