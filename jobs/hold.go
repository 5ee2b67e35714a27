package jobs

import "time"

// Cadence says how a job's runs are matched to the slots that wait for them.
type Cadence string

// The cadences.
const (
	OnRequest Cadence = "on_request" // no schedule: the run at the same slot, or else that day's latest
	Daily     Cadence = "daily"      // at most one slot a day, at any time of that day
	Intraday  Cadence = "intraday"   // several slots a day, each at its exact time
)

// Cadence returns the cadence of the job's schedule.
func (j *Job) Cadence() Cadence {
	switch {
	case j.Schedule == nil:
		return OnRequest
	case j.Schedule.Daily():
		return Daily
	default:
		return Intraday
	}
}

// Hold is a range of one upstream job's slots that a run waits for. It is stored with
// the run and needs no config to be read, so that no edit of the config releases the run.
type Hold struct {
	Job      string
	From, To time.Time // every run with a slot in [From, To) must be released
	Required time.Time // a slot that must also have a run; zero if only existing runs count

	// Cadence and Since describe the upstream job's schedule when the hold was made.
	Cadence Cadence
	Since   time.Time
}

// Staleness names the upstream run that was run again after a run had used its result,
// and is not released. Job is empty for a reader who has no right to see that job.
type Staleness struct {
	Job  string
	Slot time.Time
}
