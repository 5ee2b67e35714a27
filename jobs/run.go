package jobs

import (
	"path/filepath"
	"strconv"
	"time"

	"github.com/sluicebot/sluice/jobs/locale"
)

// State is where an attempt stands.
type State string

// The states of a run.
const (
	Waiting     State = "waiting"
	Running     State = "running"
	Passed      State = "passed"
	NotPassed   State = "not_passed"
	Failed      State = "failed"
	Interrupted State = "interrupted"
)

// States lists every state.
var States = []State{Waiting, Running, Passed, NotPassed, Failed, Interrupted}

// Done reports whether the attempt has ended.
func (s State) Done() bool { return s == Passed || s.Bad() }

// Bad reports whether the attempt ended without passing.
func (s State) Bad() bool { return s == NotPassed || s == Failed || s == Interrupted }

// RunID numbers a run. All its attempts share it.
type RunID uint64

func (id RunID) String() string { return strconv.FormatUint(uint64(id), 10) }

// Run is one attempt of one job at one slot. A rerun is another attempt of the same run.
type Run struct {
	ID      RunID
	Job     string
	Project string    // as it was, so that a removed job's history keeps its rights
	Slot    time.Time // the scheduled time, not the actual start
	Attempt int       // from 1
	State   State
	Reason  locale.Text // why it waits, or why it ended as it did
	Mention *Mention    // the other jobs that Reason names, if any
	Wait    Wait        // what it waits for, while Waiting

	Created  time.Time
	Started  time.Time // zero until its first step
	Finished time.Time

	Rules []RuleResult
	Log   []LogLine
	Post  *Post  // a message that the job itself made
	Down  string // the source that could not be reached, if that is why it failed
	Fault Fault  // how it failed, beyond what its state and its rules say

	Asked    *Decision // who asked for this attempt
	Approved *Decision // who released it in spite of its verdict
	Rejected *Decision
	Cleared  *Decision // who let an `approval` job start
	Stopped  *Decision // who cancelled it

	Backfill       BackfillID // not zero for an attempt that a backfill made
	IgnoreUpstream bool       // upstream runs that do not exist count as met
	Causes         []Ref      // the run that started it through if_not_passed or if_failed, then those queued behind

	Holds         []Hold // what it waits for, by every config since it was made; empty once it starts
	HoldReported  bool   // people know that it is held by a run that the config does not name
	NeedsApproval bool   // it has asked for approval to start, whatever the config says since
	Withdrawn     bool   // an earlier attempt was released, so downstream runs may have used that

	// Stale is not stored. A view sets it on a run that rests on a withdrawn result.
	Stale *Staleness

	Missed     bool      // it never started, because Sluice was down or the job was not in the config
	Doubtful   bool      // it may have run in the time that a restore took back
	Ran        bool      // an earlier attempt started
	Retry      int       // how many automatic retries led to this attempt
	Retried    bool      // an automatic retry follows this attempt
	WakeAt     time.Time // when its next step may run
	DueAt      time.Time // when to say that it is late; zero once said
	StuckAt    time.Time // when to say that it still waits; zero once said
	Checkpoint []byte
	Previous   []byte // the checkpoint of the attempt before
	// Unstopped is the checkpoint of remote work, this attempt's or an earlier one's, that is
	// yet to be told to stop. It is stored so that a crash does not leave that work going.
	Unstopped []byte
}

// Released reports whether the runs below this one may start.
func (r Run) Released() bool { return r.State == Passed || r.Approved != nil }

// Unresolved reports whether the run ended badly and nobody has decided about it.
func (r Run) Unresolved() bool { return r.State.Bad() && r.Approved == nil && r.Rejected == nil }

// Open reports whether the engine still has something to do for the run.
func (r Run) Open() bool { return !r.State.Done() || !r.DueAt.IsZero() || r.Unstopped != nil }

// Files lists the names of the attempt's files.
func (r Run) Files() []string {
	var files []string
	for _, rule := range r.Rules {
		if rule.File != "" {
			files = append(files, rule.File)
		}
	}
	if r.Post != nil {
		files = append(files, r.Post.Files...)
	}
	return files
}

// Ref names this attempt.
func (r Run) Ref() Ref { return Ref{r.ID, r.Attempt} }

// Ref names one attempt of a run.
type Ref struct {
	ID      RunID
	Attempt int
}

// FilesDir is the folder that holds the attempt's files.
func (r Ref) FilesDir(dataDir string) string {
	// Grouped by the thousand, so that no folder grows past what tools can list.
	return filepath.Join(dataDir, "files", (r.ID / 1000).String(), r.ID.String()+"."+strconv.Itoa(r.Attempt))
}

// Wait is what a waiting run waits for.
type Wait string

// The things a run can wait for.
const (
	ForUpstream Wait = "upstream"
	ForApproval Wait = "approval"
	ForResume   Wait = "paused"
	ForTime     Wait = "time"   // its slot, or a retry's delay
	ForTurn     Wait = "turn"   // a free worker, or an earlier slot of its job
	ForSignal   Wait = "signal" // a file, a query or a remote workflow
)

// Decision records who did something to a run, and from where.
type Decision struct {
	By     string
	At     time.Time
	Reason string
	Origin Origin
}

// Origin is the chat that a command came from. It is zero for the API.
type Origin struct {
	Platform string
	Chat     string
	Thread   string
	Direct   bool // one to one with the bot
}

// LogLine is one entry of an attempt's log.
type LogLine struct {
	At      time.Time
	Text    string
	Mention *Mention // the other jobs that Text names, if any
}

// Post is a message that a job made, such as a monitor's rows.
type Post struct {
	Title locale.Text // empty for the job's name and date
	Lines []locale.Text
	Files []string // names in the attempt's folder
}
