package jobs

import (
	"path/filepath"
	"strconv"
	"time"

	"github.com/sluicebot/sluice/jobs/locale"
)

// State is the status of an attempt.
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
	Project string    // the job's project at the time, which still decides the rights after the job is removed
	Slot    time.Time // the scheduled time, not the actual start
	Attempt int       // counted from 1
	State   State
	Reason  locale.Text // why it is waiting, or why it ended in its state
	Wait    Wait        // what it waits for, while Waiting

	Created  time.Time
	Started  time.Time // zero until its first step
	Finished time.Time

	Rules []RuleResult
	Log   []LogLine
	Post  *Post  // a message that the job itself produced
	Down  string // the source that could not be reached, if that is why it failed
	Fault Fault  // identifies the failure, beyond what the state and the rules say

	Asked         *Decision // who asked for this attempt
	Approved      *Decision // who released it although it did not pass
	Rejected      *Decision // who decided not to release it
	StartApproved *Decision // who let a job with `approval` start
	Stopped       *Decision // who cancelled it, or reran it while it was open

	Backfill BackfillID // the backfill that made this attempt, or zero
	Causes   []Ref      // the run that started it through if_not_passed or if_failed, then any that are queued
	Retry    int        // how many automatic retries led to this attempt
	Retried  bool       // an automatic retry follows this attempt

	Missed        bool // it never started, because Sluice was down or the job was not in the config
	MayHaveRun    bool // the store was restored from a backup, and it may have run after the backup was taken
	StartedBefore bool // an earlier attempt started
	Withdrawn     bool // an earlier attempt was released, so downstream runs may have used its result

	// Stale is not stored. A view sets it on a run that used a withdrawn result.
	Stale *Staleness

	Gate        Gate
	Timers      Timers
	Checkpoints Checkpoints
}

// Gate holds the conditions that an attempt must meet before it starts. They are stored with the
// run, so that no edit of the config can release it.
type Gate struct {
	Holds          []Hold // the upstream slots that any config has named for it; empty once it starts
	HoldReported   bool   // an alert has said that it is held by a run that the config no longer names
	NeedsApproval  bool   // it has asked for approval to start, even if `approval` was switched off later
	IgnoreUpstream bool   // it does not wait for upstream runs that do not exist
}

// Timers holds the times at which the engine must act on an attempt. A zero time is not set.
type Timers struct {
	Wake  time.Time // when its next step may run
	Due   time.Time // when to report that it is late
	Stuck time.Time // when to report that it is still waiting
}

// Checkpoints holds the progress that a kind has saved, such as the id of a remote workflow.
type Checkpoints struct {
	Current  []byte
	Previous []byte // from the previous attempt
	// ToCancel identifies remote work of this or an earlier attempt that must still be cancelled.
	// It is stored so that a crash does not leave that work running.
	ToCancel []byte
}

// Released reports whether the run lets its downstream runs start.
func (r Run) Released() bool { return r.State == Passed || r.Approved != nil }

// Unresolved reports whether the run ended without passing, and nobody has approved or rejected it.
func (r Run) Unresolved() bool { return r.State.Bad() && r.Approved == nil && r.Rejected == nil }

// Open reports whether the engine still has something to do for the run.
func (r Run) Open() bool {
	return !r.State.Done() || !r.Timers.Due.IsZero() || r.Checkpoints.ToCancel != nil
}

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
	// Runs are grouped by the thousand, so that no folder gets too large to list.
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
	At   time.Time
	Text locale.Text
}

// Post is a message that a job made, such as a monitor's rows.
type Post struct {
	Title locale.Text // empty for the job's name and date
	Lines []locale.Text
	Files []string // names in the attempt's folder
}
