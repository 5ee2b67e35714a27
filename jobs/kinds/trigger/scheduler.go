package trigger

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// Scheduler is what trigger needs of its source. An error of Start, Rerun or Stop wraps
// jobs.ErrUnknownOutcome unless the scheduler is known not to have acted.
type Scheduler interface {
	Product() Product
	// Resolve finds a workflow by the names that people use.
	Resolve(ctx context.Context, project, name string) (Workflow, error)

	// Mark returns what Started needs to tell later runs from those there are now.
	Mark(context.Context, Workflow) (string, error)
	// Start returns the new run's id, or "" if the scheduler does not tell it.
	Start(context.Context, Workflow, Order) (string, error)
	// Started returns the runs since the mark that the order may have made.
	Started(ctx context.Context, w Workflow, o Order, mark string) ([]Run, error)
	// Scheduled returns the runs whose scheduled time lies in [from, to), newest first.
	Scheduled(ctx context.Context, w Workflow, from, to time.Time) ([]Run, error)

	Run(ctx context.Context, w Workflow, id string) (Run, error)
	FailedTasks(ctx context.Context, w Workflow, id string) ([]string, error)
	// Idle returns the likely cause if a successful run has run no task, and otherwise nothing.
	Idle(ctx context.Context, w Workflow, id string) (locale.Text, error)
	// Rerun runs a finished run again from its beginning, under the same id.
	Rerun(ctx context.Context, w Workflow, id string) error
	Stop(ctx context.Context, w Workflow, id string) error
}

// Product describes a kind of scheduler.
type Product struct {
	Name        string
	HasProjects bool
	// Idempotent means that an order sent twice makes one run.
	Idempotent bool
}

// Workflow is how a scheduler knows a workflow or DAG. It is kept in the checkpoint.
type Workflow struct {
	API     string `json:"api"` // which version of the API the server speaks
	Project string `json:"project,omitzero"`
	ID      string `json:"id"`
	Paused  bool   `json:"-"` // a new run would only queue
}

// Order asks for one run.
type Order struct {
	Job    string
	Slot   time.Time
	Params map[string]json.RawMessage
}

// Run is a run on the scheduler.
type Run struct {
	ID     string
	State  jobs.State // Running, Passed, Failed, or Interrupted for one that was stopped there
	Status string     // the scheduler's own word
	Round  string     // differs between two finished rounds of a run that was rerun
	Time   time.Time  // when it was scheduled for
}

// Taken is Start's error where a date can have one run only, and has it.
type Taken struct {
	Run Run
	// Ours means that this very order made it, and OtherJob that another job's did.
	Ours, OtherJob bool
}

func (t *Taken) Error() string { return "the date already has the run " + t.Run.ID }

// ErrNoRun says that the scheduler has no run of that id.
var ErrNoRun = errors.New("there is no such run")
