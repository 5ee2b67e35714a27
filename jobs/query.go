package jobs

import "time"

// Brief is what the indexes know of a run's latest attempt: enough to count and
// list many runs without reading them.
type Brief struct {
	Ref     Ref
	Job     string
	Slot    time.Time
	State   State
	Decided bool // it ended badly, and was then approved or rejected
	// WaitApproved means that it passed because a person ended its wait.
	WaitApproved bool
}

// Query picks runs by their latest attempts. Its zero value picks all.
type Query struct {
	Job       string
	From, To  time.Time // slots in [From, To)
	States    []State
	Undecided bool   // leave out those that were approved or rejected
	After     *Brief // continue behind this one
}
