package jobs

import (
	"strconv"
	"time"

	"github.com/sluicebot/sluice/jobs/locale"
)

// Change is what one input did. It is stored whole or not at all.
type Change struct {
	Runs      []Run
	Drop      []RunID // runs past their retention
	Marks     []Mark
	Unmark    []string // jobs that left the config, and of which nothing is left
	Backfills []Backfill
	Switches  []Switch
	Lessons   []Lesson
	Events    []Event
	Receipt   *Receipt
	Audit     []AuditEntry
}

// IsZero reports whether there is nothing to store.
func (c Change) IsZero() bool {
	return len(c.Runs)+len(c.Drop)+len(c.Marks)+len(c.Unmark)+len(c.Backfills)+len(c.Switches)+len(c.Lessons)+len(c.Events)+len(c.Audit) == 0 && c.Receipt == nil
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
	// ResultMention is set when Result does.
	ResultMention *Mention
}

// EventKind says what happened.
type EventKind string

// The events that the engine and the commands record.
const (
	// EventFinished: an attempt ended, however. One that is retried, or replaced by a
	// rerun while it ran, has none.
	EventFinished EventKind = "finished"
	// EventApproved and EventRejected: By decided about the attempt.
	EventApproved EventKind = "approved"
	EventRejected EventKind = "rejected"
	// EventRerun: the run got a new attempt, so earlier buttons are stale.
	EventRerun EventKind = "rerun"
	// EventApprovalNeeded: an `approval` job is ready and waits for a person.
	EventApprovalNeeded EventKind = "approval_needed"
	// EventLate: the run had not passed by its `due`. EventStuck: it still waits a
	// day after its slot. Both carry the root Blocker.
	EventLate  EventKind = "late"
	EventStuck EventKind = "stuck"
	// EventHeld: the run waits for an upstream run that the config has stopped naming, and
	// whose root Blocker needs a person.
	EventHeld EventKind = "held"
	// EventMissed: Count slots of Job, from Slot to Until, did not run. They fell in a
	// downtime, unless Text gives another cause.
	EventMissed EventKind = "missed"
	// EventBackfill: a backfill began or was cancelled. Its runs' own events carry
	// its id too.
	EventBackfill EventKind = "backfill"
	// EventDetails: By asked for the attempt's files again.
	EventDetails EventKind = "details"
	// EventNotice: the service has something to tell its operators, in Text.
	EventNotice EventKind = "notice"
	// EventAlert: another system raised or resolved Alert.
	EventAlert EventKind = "alert"
	// EventAck, EventMute (until Until) and EventUnmute: By did so to Job, or else to Alert.
	EventAck    EventKind = "ack"
	EventMute   EventKind = "mute"
	EventUnmute EventKind = "unmute"
	// EventResend: By asked for the dead letters of Channel, or else of every channel, to be sent
	// again. With a Scope, it is only for what they say about those subjects.
	EventResend EventKind = "resend"
	// EventChart: By asked for a digest, whose Trend goes to their chat as a picture.
	EventChart EventKind = "chart"
)

// Event is something that people may need to hear of. It commits with its cause.
type Event struct {
	Seq      uint64 // set by the store
	Kind     EventKind
	At       time.Time
	Job      string
	Slot     time.Time
	Run      Ref
	Backfill BackfillID
	By       *Decision
	Blocker  *Blocker
	Count    int
	Until    time.Time
	Text     locale.Text
	Alert    *Alert
	Table    *TableNews
	Channel  string
	Scope    []string // of a resend: the jobs, schemas and projects whose letters to send
	Trend    []Point
}

// Alert is trouble that is no run of ours. Its text is untrusted.
type Alert struct {
	Key      string // with Project, the same each time that one trouble is reported
	Project  string
	Severity Severity
	Title    string
	Text     string
	Resolved bool
}

// Point is how the runs of one period turned out.
type Point struct {
	From     time.Time
	Ended    int // the runs that have had a verdict
	Passed   int // at the first attempt
	Fixed    int // by a later attempt
	Approved int
	Rejected int
}

// StillOpen counts the runs that ended badly, and have been neither fixed nor decided.
func (p Point) StillOpen() int { return p.Ended - p.Passed - p.Fixed - p.Approved - p.Rejected }

// Blocker is the run at the root of a wait: the one a person must look at.
type Blocker struct {
	Job  string
	Slot time.Time
	Run  Ref // zero when that slot has no run
}
