package jobs

import "time"

// Mark is what is remembered about a job apart from its runs. It outlasts the job's
// removal from the config.
type Mark struct {
	Job      string
	Schedule string    // the schedule that Since and Next belong to
	Since    time.Time // when that schedule entered the config
	Next     time.Time // the first slot not yet opened
	Paused   *Decision
	// DoubtfulUntil is when the store was last restored: slots up to then may have run.
	DoubtfulUntil time.Time
	Gaps          []Gap // oldest first

	// These are as the last config that had the job gave them. Kind is empty in a mark
	// from format 1, which has none of them.
	Kind     string
	Project  string
	Severity Severity
	Notify   []string // with the channels of the routes that named it
	After    []Upstream

	Former      []FormerUpstream
	OldName     string    // the removed job that this one seems to be under a new name
	SkippedDay  time.Time // the start of a day that its schedule leaves out, as it may have done it under another name
	Left        time.Time // when it was removed; zero while it is in the config
	Replaced    bool      // a job like it was added while it was away, and may have done its work
	Interrupted []Ref     // the attempts that were waiting to start when it was removed
}

// Upstream is an entry of `after`, with the schedule that the job it names had.
type Upstream struct {
	Dependency
	Schedule string
	Cadence  Cadence
}

// FormerUpstream is an entry of `after` that was edited or dropped, or whose job got
// another schedule. The runs made until then still hold the slots that they would have held.
type FormerUpstream struct {
	Dependency
	Cadence Cadence
	Until   time.Time // those runs have their slots before this
	Next    time.Time // the slot that would have followed them, if known
}

// Gap is a range of missed slots, [From, To), that were too many to store as runs. A slot
// in it that has no run holds its downstream runs, unless the gap is approved.
type Gap struct {
	From, To time.Time
	Approved *Decision
}

// GapAt returns the gap that a slot lies in.
func (m Mark) GapAt(slot time.Time) (Gap, bool) {
	for _, gap := range m.Gaps {
		if !slot.Before(gap.From) && slot.Before(gap.To) {
			return gap, true
		}
	}
	return Gap{}, false
}

// InOpenGap reports whether a slot lies in a gap that nobody has approved.
func (m Mark) InOpenGap(slot time.Time) bool {
	gap, found := m.GapAt(slot)
	return found && gap.Approved == nil
}

// Skips reports whether a time is on the job's SkippedDay.
func (m Mark) Skips(t time.Time) bool {
	return !m.SkippedDay.IsZero() && m.SkippedDay.Equal(DayStart(t, 0))
}
