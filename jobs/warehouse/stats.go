package warehouse

import (
	"context"
	"time"
)

// StatsReader is a Dialect that can tell cheaply which tables were loaded.
type StatsReader interface {
	// Stats lists a schema's tables, but not its views, in a constant number of queries.
	// It also returns the schema's name as the server spells it.
	Stats(ctx context.Context, q Querier, schema Name) (Name, []TableStats, error)
	// ViewDependenciesQuery selects the views in and around a schema. If selectsSQL is true, a row
	// has the parts of a view's name and then its SQL. Otherwise it has the schema and name of a
	// view, and those of one table that the view reads.
	ViewDependenciesQuery(schema Name) (query string, selectsSQL bool)
	// TruncateToMinute is an expression that is equal for the times of one minute.
	TruncateToMinute(c Column) string
	// HasCatalogs reports whether a source holds several catalogs, so that a schema is named catalog.schema.
	HasCatalogs() bool
	// Count is the aggregate that counts all rows, in 64 bits.
	Count() string
}

// HistoryReader is a Watchable some of whose tables keep their own record of loads.
type HistoryReader interface {
	// LatestStats fills in the signal of a table that has a Journal.
	LatestStats(ctx context.Context, q Querier, table Name, s TableStats) (TableStats, error)
	// Commits returns the loads that the table still remembers, oldest first.
	Commits(ctx context.Context, q Querier, table Name, s TableStats) ([]Commit, error)
}

// UnknownRows stands for a number of rows that is not known.
const UnknownRows = -1

// TableStats is what a catalog says of one table. Its texts are only ever compared with
// earlier ones: the server's clock is not ours.
type TableStats struct {
	Table   string
	Denied  bool   // the account may not read it
	Journal string // its format, if it must be asked by itself through Journaled

	Rows  int64 // an estimate, or UnknownRows
	Exact bool  // Rows is a true count
	// Written takes a new value when a write is committed. It may be lost, and then is empty.
	Written string
	// Hint takes a new value when there may have been a write.
	Hint string
	// Identity changes when the table is made anew.
	Identity string

	Counters *Counters
}

// Counters is an engine's running totals of writes, which Signal's Rows follows.
// They may include what was rolled back, and may be reset.
type Counters struct {
	Inserted, Updated, Deleted int64
	Upkeep                     int64  // how often Rows was replaced by a new estimate
	Reset                      string // changes when some table's counters are reset
	Storage                    string // changes when it is truncated, compacted, or gains or loses a partition
	Partitioned                bool
}

// Commit is one load in a table's own record.
type Commit struct {
	Time      time.Time
	Rows      int64 // added or, if Rewritten, in the table then; or UnknownRows
	Rewritten bool
}
