package trigger

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// Scheduler is what a trigger needs from its source. An error from Start, Rerun or Stop wraps
// jobs.ErrUnknownOutcome, unless it is certain that the scheduler did nothing.
type Scheduler interface {
	Product() Product
	// Resolve finds a workflow by the names that people use.
	Resolve(ctx context.Context, project, name string) (Workflow, error)

	// Mark returns a marker by which Started can tell new runs from those that exist now.
	Mark(context.Context, Workflow) (string, error)
	// Start returns the new run's id, or "" if the scheduler does not report it.
	Start(context.Context, Workflow, Order) (string, error)
	// Started returns the runs since the marker that the order may have created.
	Started(ctx context.Context, w Workflow, o Order, mark string) ([]Run, error)
	// Scheduled returns the runs whose scheduled time lies in [from, to), newest first.
	Scheduled(ctx context.Context, w Workflow, from, to time.Time) ([]Run, error)

	Run(ctx context.Context, w Workflow, id string) (Run, error)
	FailedTasks(ctx context.Context, w Workflow, id string) ([]string, error)
	// Idle returns the likely cause if a successful run ran no task, and otherwise the zero Text.
	Idle(ctx context.Context, w Workflow, id string) (locale.Text, error)
	// Rerun runs a finished run again from its beginning, under the same id.
	Rerun(ctx context.Context, w Workflow, id string) error
	Stop(ctx context.Context, w Workflow, id string) error
}

// Product describes a kind of scheduler.
type Product struct {
	Name        string
	HasProjects bool
	// Idempotent means that sending the same order twice creates only one run.
	Idempotent bool
}

// Workflow identifies a workflow or DAG on its scheduler. It is kept in the checkpoint.
type Workflow struct {
	API     string `json:"api"` // which version of the API the server speaks
	Project string `json:"project,omitzero"`
	ID      string `json:"id"`
	Paused  bool   `json:"-"` // a new run would only queue
}

// Order is a request to start one run.
type Order struct {
	Job    string
	Slot   time.Time
	Params map[string]json.RawMessage
}

// Run is a run on the scheduler.
type Run struct {
	ID     string
	State  jobs.State // Running, Passed, Failed, or Interrupted for one that was stopped there
	Status string     // the state as the scheduler names it
	Round  string     // changes each time that the run is rerun and finishes
	Time   time.Time  // when it was scheduled for
}

// Taken is the error from Start when the scheduler allows one run for each date, and that run
// exists.
type Taken struct {
	Run Run
	// Ours means that this order created the run. OtherJob means that another job's order did.
	Ours, OtherJob bool
}

func (t *Taken) Error() string { return "the date already has the run " + t.Run.ID }

// ErrNoRun means that the scheduler has no run with that id.
var ErrNoRun = errors.New("there is no such run")
