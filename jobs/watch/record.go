package watch

import (
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/watch/anomaly"
)

// Store is all that watching needs from storage.
type Store interface {
	Switches() ([]jobs.Switch, error)
	Lessons() ([]jobs.Lesson, error)
	WatchedSchemas() ([]SchemaRecord, error)
	// WatchedTables visits a schema's tables inside a transaction.
	WatchedTables(schema string, visit func(TableRecord)) error
	WatchedTable(schema, table string) (TableRecord, bool, error)
	CommitWatch(Change) error

	Scan(jobs.Query, func(jobs.Brief) bool) error
}

// Change is what some polls found. It is stored whole or not at all.
type Change struct {
	Schemas []SchemaRecord
	Tables  []TableRecord
	Dropped []TableRecord // tables to forget
	Forget  []string      // schemas to forget, with their tables
	Learned []jobs.Lesson
	Events  []jobs.Event
}

func (c Change) isZero() bool {
	return len(c.Schemas)+len(c.Tables)+len(c.Dropped)+len(c.Forget)+len(c.Learned)+len(c.Events) == 0
}

// SchemaRecord is what is remembered of a schema.
type SchemaRecord struct {
	Name    string
	Checked time.Time // when its catalog was last read; stored at least every few polls
	Failing time.Time // since when it cannot be read
	Noticed bool      // its channels were told so
}

// TableRecord is what is remembered of a table.
type TableRecord struct {
	Schema, Name string
	Model        []byte // set only on its way to and from the store

	Signal warehouse.TableStats // as of the model's last observation; zero before the first
	Tally  Tally

	Surveyed bool // it was searched for history to start from
	// DateLag, if not zero, is how many days after its date a partition was assumed to
	// arrive. The first real load shows whether it is fewer.
	DateLag int

	Blind   time.Time // since when nobody could look at it
	Missing time.Time // since when the catalog does not list it
	Gone    time.Time // when that became an anomaly
	Told    Told
}

// AnomalyID tells one anomaly of a table from the next.
type AnomalyID struct {
	Cause anomaly.Cause
	Since int64 // in Unix seconds
}

// Told is what the last event said of a table.
type Told struct {
	Name        string // its full name
	Anomalies   []AnomalyID
	Incident    int
	Cause       jobs.Cause
	CauseMended time.Time // since when Cause is well again
	Unconfirmed bool      // the count that should have confirmed it took too long
}
