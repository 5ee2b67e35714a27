package flow

import (
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// missCause says why slots were missed.
type missCause struct {
	reason locale.Text // for each run
	event  locale.Text // for the alert about all of them; empty for a downtime
}

var (
	whileDown          = missCause{reason: locale.New("run:missed_downtime")}
	whileRemoved       = missCause{locale.New("run:missed_removed"), locale.New("run:missed_removed_cause")}
	beforeSchedule     = missCause{locale.New("run:missed_early"), locale.New("run:missed_early_cause")}
	perhapsDoneAlready = missCause{locale.New("run:missed_old_name"), locale.New("run:missed_old_name_cause")}
)

// miss ends some new runs of one job as missed, and reports them in one event. The oldest run must
// come first.
func (a *attempts) miss(runs []*liveRun, why missCause) {
	if len(runs) == 0 {
		return
	}
	for _, r := range runs {
		a.endAsMissed(r, why)
	}
	a.reportMissed(runs[0].Job, runs[0].Slot, jobs.Missed{Count: len(runs), Last: runs[len(runs)-1].Slot, Cause: why.event})
}

func (a *attempts) endAsMissed(r *liveRun, why missCause) {
	r.Missed = true
	r.Timers.Due = time.Time{}
	a.end(r, jobs.Interrupted, why.reason)
}

func (a *attempts) reportMissed(job string, first time.Time, missed jobs.Missed) {
	if !first.After(a.view.JobState(job).RestoredAt) {
		// The slots may look missed only because a backup was restored.
		missed.Cause = locale.New("run:missed_restored_cause")
	}
	a.emit(jobs.Event{Kind: jobs.EventMissed, Subject: jobs.JobSubject{Job: job, Slot: first}, Payload: missed})
}
