package warehouse

import (
	"context"

	"github.com/sluicebot/sluice/jobs/warehouse/regex"
)

// Sweeper is a Dialect that can count a table a few pages at a time. That lets it
// match a regex once against many values, note where the bad rows lie, and spread
// the work over sessions. Its counts are always those of the plain query.
type Sweeper interface {
	// Sweep cuts the rows of a table that meet a condition, which may be empty, into
	// parts. It returns none unless that is both exact and worth while.
	Sweep(ctx context.Context, q Querier, table Table, where string) ([]Part, error)
	// Locate counts the rows that a query selects from a table that can be swept, and
	// notes where the first so many lie. The query is worded for a list of columns.
	Locate(ctx context.Context, q Querier, query func(columns string) string, most int64) (Found, error)
	// At is the condition that a row lies at one of the places that were found.
	At(places []string) string
}

// Part counts some of a table's rows, and returns one Found for each Count.
type Part func(ctx context.Context, q Querier, counts []Count) ([]Found, error)

// Count asks a Part how many rows meet a condition that has no subquery.
type Count struct {
	Condition string // empty for all rows
	Lines     *Lines // may be nil
	Locate    bool
}

// Lines promises that no row meets a Count's condition so long as every value of
// a column matches a regex.
type Lines struct {
	Column   Column
	Regex    *regex.Regex // from EveryLine
	Where    string       // only these rows matter; empty for all
	NullsBad bool         // a NULL does not match
}

// Found is the answer to a Count.
type Found struct {
	Rows   int64
	Places []string // if it asked to Locate
}

// Narrower is a Dialect that has a quicker way than GROUP BY to rule out repeated keys.
type Narrower interface {
	// Repeats looks at the rows of "FROM … WHERE …", whose keys hold no NULL.
	Repeats(ctx context.Context, q Querier, from string, keys []Column) (Repeats, error)
}

// Repeats is what a Narrower found out. The zero value is nothing.
type Repeats struct {
	Suspects string // a condition that few rows meet, but all whose key repeats
	Counted  bool
	Rows     int64 // if Counted, how many rows have a key that repeats
}

// Seeker is a Dialect whose NotAmong reads all of its query's rows, which is a waste
// when a few keys could be looked up in an index instead.
type Seeker interface {
	// Seeks reports whether a query with one correlated subquery would find that
	// subquery's row by an index on all of these columns.
	Seeks(ctx context.Context, q Querier, query string, keys []Column) (bool, error)
}

// Spanner is a Dialect that can do without a join where a parent's integer key is
// serial: a value is then among the keys if it lies between their ends and in no gap.
type Spanner interface {
	// Outside returns the condition that key is none of parentKey's values, or "" where
	// a join is better. Both FROM clauses leave out NULL keys. The condition holds only
	// in the querier's snapshot.
	Outside(ctx context.Context, q Querier, key Column, from string, parentKey Column, parentFrom string) (string, error)
}
