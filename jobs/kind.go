package jobs

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// Kind is the work of one job. It is safe for concurrent use and keeps nothing
// between steps. Anything that a later step needs goes in the checkpoint.
type Kind interface {
	// Plan renders the paths and SQL of an attempt. It does no I/O.
	Plan(Attempt) (Plan, error)
	// Step does one piece of work and never sleeps. An error means that the work could
	// not be done, and fails the attempt. When the context ends, Step stops its local and remote
	// work and returns. Any Rules and Log that it returns then are kept.
	Step(context.Context, Attempt) (Outcome, error)
	Traits() Traits
}

// Canceller is a Kind whose work continues on another system while the attempt waits.
type Canceller interface {
	// Cancel stops the work that the attempt's checkpoint names.
	Cancel(context.Context, Attempt) error
}

// Traits tells the engine how to treat a kind.
type Traits struct {
	Pool  string // steps of one pool share its Limit; usually the source's name
	Limit int    // at least 1

	// Effects means that it has side effects. Such a job runs one slot at a time, and an
	// attempt whose outcome is unknown is not retried.
	Effects bool
	// Lingers means that a statement which was running when Sluice died may still commit.
	Lingers bool
	// Resumable means that Step may be called again after a crash cut one short.
	// Kinds without Effects always are.
	Resumable bool
	// Signal means that it waits for a file or query, and that `approve` can end the wait.
	Signal bool
	// NewestOnly means that old slots are useless, so only the newest one runs after a downtime.
	NewestOnly bool
	// StepTimeout limits one step when the job sets no `timeout`.
	StepTimeout time.Duration
	// BaselineDays is how many days back it compares with its own runs. Retention keeps those.
	BaselineDays int
}

// Attempt is the input of a step.
type Attempt struct {
	Job      string
	Run      RunID     // zero under `sluice run`
	Number   int       // from 1
	Slot     time.Time // in the service's zone, as are the other times
	NextSlot time.Time // zero for a job that runs only when asked
	Started  time.Time
	Now      time.Time
	Asked    time.Time // when a person asked for this attempt; zero if nobody did

	Checkpoint []byte // from the step before
	Previous   []byte // the last checkpoint of the attempt before
	Resumed    bool   // the service restarted since the checkpoint, so a step may have been cut short
	Cause      *Run   // the run that started it through if_not_passed or if_failed

	Dir      string                // where files go, made on first use; empty when none are wanted
	History  History               // nil under `sluice run`
	Progress func(done, total int) // may be nil; may be called from several goroutines
}

// History gives a kind the earlier runs of its job.
type History interface {
	// Between returns the latest attempts of the slots in [from, to), oldest first.
	Between(job string, from, to time.Time) ([]Run, error)
	// LastReleased returns the newest run before a slot that passed or was approved.
	LastReleased(job string, before time.Time) (Run, bool, error)
}

// Outcome is the result of a step.
type Outcome struct {
	State  State // Waiting frees the worker until WakeAt; never Running
	Reason locale.Text
	WakeAt time.Time
	// Checkpoint is committed before the next step, which gets it back. Nil keeps
	// the last one. A step that returns the same Reason and Checkpoint as the one
	// before, and no Log, costs no write.
	Checkpoint []byte
	Rules      []RuleResult
	Log        []locale.Text // lines for the run's log, which also gets each new Reason
	Post       *Post
	Down       string // the source that could not be reached, if that is the cause
	Fault      Fault  // how it failed, so that the same failure in a later slot is only counted
	// MaskedByColumn means that every value in Rules and Post has been masked by its column. The
	// runner then only redacts them, which keeps `unmask` working. Errors are always masked.
	MaskedByColumn bool
}

// Plan is what an attempt would do.
type Plan []PlanItem

// PlanItem is one path, statement or request of a Plan.
type PlanItem struct {
	Label locale.Text
	Text  string
}

// ErrUnknownOutcome wrapped in a step's error says that a side effect may or may
// not have happened. The attempt is interrupted rather than failed, and not retried.
var ErrUnknownOutcome = errors.New("the outcome is unknown")

// Unreachable is an error that affects a whole source. All the runs that fail with it
// share one alert.
type Unreachable struct {
	Source string
	Err    error
}

func (u *Unreachable) Error() string { return "cannot reach " + u.Source + ": " + u.Err.Error() }
func (u *Unreachable) Unwrap() error { return u.Err }

// Source is an entry of `sources`. Making one does no I/O: it connects on first
// use. Kinds assert it to the interface they need, through SourceAs.
type Source interface {
	io.Closer
}

// SourceEnv is what a source's constructor gets in addition to its config node.
type SourceEnv struct {
	Name   string
	URL    string         // its `url`, filled in
	Scheme string         // in lower case, without a jdbc: prefix
	Zone   *time.Location // the service's
	Clock  Clock
}

// Env is what a kind's constructor gets in addition to its config node. A constructor
// reports problems on the node, and its result is then not used.
type Env struct {
	Job      string
	Schedule Schedule // nil for a job that runs only when asked
	Zone     *time.Location
	Language locale.Language
	Clock    Clock
	Sources  map[string]Source // nil for an entry that has an error of its own
	Secrets  *configs.Secrets
}

// SourceAs returns the source that a node names. It reports one that is unknown, or
// is not what the kind needs, such as "a database".
func SourceAs[T any](env Env, name configs.Node, needs string) (T, bool) {
	source, known := env.Sources[name.Text()]
	typed, ok := source.(T)
	switch {
	case !name.Exists() || known && source == nil: // the error was reported at the key or the source itself
	case !known:
		name.Unknown("source", name.Text(), slices.Collect(maps.Keys(env.Sources)))
	case !ok:
		name.Errorf("the source %q is not %s; name one that is", name.Text(), needs)
	}
	return typed, ok
}
