package jobs

import (
	"time"

	"github.com/sluicebot/sluice/jobs/locale"
)

// UpstreamName names an upstream job inside a reason, a log line or an audit entry of another job.
// The reader may have no right to see that job, so its name must never be added in any other way.
func UpstreamName(job string) locale.Text { return locale.New("run:upstream", "job", job) }

var upstreamCode = UpstreamName("").Code()

// HideUpstreams replaces each UpstreamName of a hidden job with the words "an upstream job".
func HideUpstreams(text locale.Text, hidden func(job string) bool) locale.Text {
	return text.Replace(upstreamCode, func(name locale.Text) locale.Text {
		if hidden(name.Arg("job").String()) {
			return locale.New("run:hidden_upstream")
		}
		return name
	})
}

// WaitingFor is the reason of a run that waits for a slot of an upstream job.
func WaitingFor(job, slot string) locale.Text {
	return locale.New("run:waiting_for_upstream", "upstream", UpstreamName(job), "slot", slot)
}

// WaitedFor returns the arguments of WaitingFor. They are empty for any other reason.
func WaitedFor(reason locale.Text) (job, slot string) {
	return reason.Arg("upstream").Arg("job").String(), reason.Arg("slot").String()
}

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
