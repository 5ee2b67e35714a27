package jobs

import "time"

// JobState is what is stored about a job apart from its runs. It is kept after the job is
// removed from the config.
type JobState struct {
	Job      string
	Schedule string    // the schedule that Since and Next belong to
	Since    time.Time // when that schedule entered the config
	Next     time.Time // the first slot not yet opened
	Paused   *Decision
	// RestoredAt is when the store was last restored: slots up to then may have run.
	RestoredAt time.Time
	Gaps       []Gap // oldest first

	// These are copied from the last config that had the job. Store format 1 has none of them,
	// so an empty Kind means that the record is from that format.
	Kind     string
	Project  string
	Severity Severity
	Notify   []string // with the channels of the routes that named it
	After    []Upstream

	Former      []FormerUpstream
	OldName     string    // the removed job that this one seems to be under a new name
	SkippedDay  time.Time // the start of a day on which it does not run, because it may have run under another name
	RemovedAt   time.Time // when it was removed; zero while it is in the config
	Replaced    bool      // a similar job was added while it was removed, and may have done its work
	Interrupted []Ref     // the attempts that were waiting to start when it was removed
}

// Upstream is an entry of `after`, with the schedule that the job it names had.
type Upstream struct {
	Dependency
	Schedule string
	Cadence  Cadence
}

// FormerUpstream is an entry of `after` that was edited or dropped, or whose job got
// another schedule. The upstream runs from before that edit still hold their downstream slots.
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
func (s JobState) GapAt(slot time.Time) (Gap, bool) {
	for _, gap := range s.Gaps {
		if !slot.Before(gap.From) && slot.Before(gap.To) {
			return gap, true
		}
	}
	return Gap{}, false
}

// InOpenGap reports whether a slot lies in a gap that nobody has approved.
func (s JobState) InOpenGap(slot time.Time) bool {
	gap, found := s.GapAt(slot)
	return found && gap.Approved == nil
}

// Skips reports whether a time is on the job's SkippedDay.
func (s JobState) Skips(t time.Time) bool {
	return !s.SkippedDay.IsZero() && s.SkippedDay.Equal(DayStart(t, 0))
}
