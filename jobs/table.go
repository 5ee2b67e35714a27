package jobs

import "time"

// RootCause is the furthest unhealthy table or stuck job upstream of a table. If there is
// none, it is the table itself.
type RootCause struct {
	Name string
	Job  bool
}

// WatchOverride records that a person turned the watching of a schema on or off. It takes
// priority over the config.
type WatchOverride struct {
	Source, Schema string
	On             bool
	By             Decision
	// These are set for a schema that is not in the config.
	Project string
	Owner   string
	Notify  string
}

// Feedback records that a person marked a table's anomalies as expected. It is stored
// until the watcher has applied it to the table's baseline.
type Feedback struct {
	Schema, Table string
	Incident      int // the Number of the incident that the person saw
	By            Decision
}

// SchemaState is what is stored about a watched schema.
type SchemaState struct {
	Name         string
	Checked      time.Time // when its catalog was last read; this is only stored every few polls
	FailingSince time.Time // zero unless it cannot be read
	Notified     bool      // its channels were notified that it cannot be read
}

// TableKey identifies a watched table in the store.
type TableKey struct {
	Schema string // such as dw.ods
	Table  string // such as orders
}

// TableState is what the watcher has learned about a table. Like a run's checkpoint, its
// Data is only read by the package that wrote it.
type TableState struct {
	TableKey
	Data []byte
}

// TableIncident is the latest incident of a watched table.
type TableIncident struct {
	TableKey
	Incident[TableProblem]
	Cause          RootCause
	CauseRecovered time.Time // when Cause became healthy while this table did not, or zero
	Unconfirmed    bool      // the row count that should have confirmed the anomaly took too long
}

// TableProblem identifies one anomaly of a table.
type TableProblem struct {
	Cause string // such as late or thin
	Since time.Time
}

// SameAs implements Problem. It compares whole seconds, as they are stored.
func (p TableProblem) SameAs(other TableProblem) bool {
	return p.Cause == other.Cause && p.Since.Unix() == other.Since.Unix()
}
