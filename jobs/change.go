package jobs

import (
	"strconv"
	"time"

	"github.com/sluicebot/sluice/jobs/locale"
)

// Change is what one input did. It is stored in one transaction.
type Change struct {
	Runs          []Run
	Drop          []RunID // runs past their retention
	JobStates     []JobState
	DropJobStates []string // removed jobs that have no runs any more
	Backfills     []Backfill
	Events        []Event
	Receipt       *Receipt
	Audit         []AuditEntry

	// These are about watched schemas.
	WatchOverrides []WatchOverride
	Feedback       []Feedback
	DropFeedback   []Feedback // feedback that has been applied
	SchemaStates   []SchemaState
	DropSchemas    []string // with their tables
	TableStates    []TableState
	TableIncidents []TableIncident
	DropTables     []TableKey // with their incidents
}

// IsZero reports whether there is nothing to store.
func (c Change) IsZero() bool {
	runs := len(c.Runs) + len(c.Drop) + len(c.JobStates) + len(c.DropJobStates) + len(c.Backfills)
	schemas := len(c.WatchOverrides) + len(c.SchemaStates) + len(c.DropSchemas)
	tables := len(c.Feedback) + len(c.DropFeedback) + len(c.TableStates) + len(c.TableIncidents) + len(c.DropTables)
	return runs+schemas+tables+len(c.Events)+len(c.Audit) == 0 && c.Receipt == nil
}

// BackfillID numbers a backfill.
type BackfillID uint64

func (id BackfillID) String() string { return "B" + strconv.FormatUint(uint64(id), 10) }

// Backfill is a range of old slots that a person asked for.
type Backfill struct {
	ID        BackfillID
	Job       string
	From, To  time.Time // its first and last slot
	Asked     Decision
	Cancelled *Decision
	Runs      []RunID
}

// Receipt is a command's answer, kept so that a second delivery gets it again and
// changes nothing.
type Receipt struct {
	ID     string
	At     time.Time
	Answer []byte
}

// AuditEntry is one change that a person made, or was refused. A bulk action has an entry for
// each job that it touched.
type AuditEntry struct {
	At       time.Time
	Who      string
	Platform string
	Command  string
	Job      string
	Project  string
	Refused  bool
	Result   locale.Text
	// Count is how many of this job's runs, alerts or messages a bulk action touched, and
	// Result then says what they are. It is zero for any other entry.
	Count int
	// Mention is set when Command names a job other than Job.
	Mention *Mention
}

// Mention accompanies a text that names other jobs. A reader who lacks the right to see any of them
// is shown Without instead of that text.
type Mention struct {
	Jobs    []string
	Without locale.Text // says the same, and names none of Jobs
}
