package jobs

import "time"

// RunSummary is what the store's indexes hold about a run's latest attempt. It is enough to count and
// list many runs without reading them.
type RunSummary struct {
	Ref     Ref
	Job     string
	Slot    time.Time
	State   State
	Decided bool // it ended badly, and was then approved or rejected
	// WaitApproved means that it passed because a person ended its wait.
	WaitApproved bool
	// Stale is not stored. A view sets it on a run that passed and used a withdrawn result.
	Stale bool
}

// SlotRange is the oldest and the newest of some slots.
type SlotRange struct{ First, Last time.Time }

// Query selects runs by their latest attempts. Its zero value selects all runs.
type Query struct {
	Job       string
	From, To  time.Time // slots in [From, To)
	States    []State
	Undecided bool // leave out those that were approved or rejected
	// AsksToStart selects only the runs that wait for approval to start.
	AsksToStart bool
	After       *RunSummary // continue after this run
}
