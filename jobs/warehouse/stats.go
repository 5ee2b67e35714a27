package warehouse

import (
	"context"
	"time"
)

// StatsReader is a Dialect that can find out cheaply which tables were loaded.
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

// HistoryReader is a StatsReader for an engine in which some tables keep a history of their loads.
type HistoryReader interface {
	// LatestStats completes the stats of a table that has a Journal.
	LatestStats(ctx context.Context, q Querier, table Name, s TableStats) (TableStats, error)
	// Commits returns the loads in the table's history, oldest first.
	Commits(ctx context.Context, q Querier, table Name, s TableStats) ([]Commit, error)
}

// UnknownRows stands for a number of rows that is not known.
const UnknownRows = -1

// TableStats is what the catalog says about one table. Its texts are only compared with earlier
// ones, and never read as times, because the server's clock may differ from Sluice's.
// The watcher stores it as JSON, so the keys must not change.
type TableStats struct {
	Table   string `json:"-"`
	Denied  bool   `json:"-"`                 // the account may not read it
	Journal string `json:"journal,omitempty"` // the table's format, if its stats must be read through a HistoryReader

	Rows  int64 `json:"rows"`            // an estimate, or UnknownRows
	Exact bool  `json:"exact,omitempty"` // Rows is a true count
	// Written changes when a write is committed. It is empty if the server has lost it.
	Written string `json:"written,omitempty"`
	// Hint changes when there may have been a write.
	Hint string `json:"hint,omitempty"`
	// Identity changes when the table is dropped and created again.
	Identity string `json:"identity,omitempty"`

	Counters *Counters `json:"counters,omitempty"`
}

// Counters holds an engine's running totals of writes, from which TableStats.Rows is derived. They
// may include writes that were rolled back, and they may be reset.
type Counters struct {
	Inserted    int64  `json:"inserted,omitempty"`
	Updated     int64  `json:"updated,omitempty"`
	Deleted     int64  `json:"deleted,omitempty"`
	Upkeep      int64  `json:"upkeep,omitempty"`  // how often ANALYZE or VACUUM has replaced Rows with a new estimate
	Reset       string `json:"reset,omitempty"`   // changes when some table's counters are reset
	Storage     string `json:"storage,omitempty"` // changes when it is truncated, compacted, or gains or loses a partition
	Partitioned bool   `json:"partitioned,omitempty"`
}

// Commit is one load in a table's history.
type Commit struct {
	Time      time.Time
	Rows      int64 // the rows added, or all rows of the table if Rewritten; may be UnknownRows
	Rewritten bool
}
