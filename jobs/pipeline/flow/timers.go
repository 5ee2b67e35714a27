package flow

import (
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs"
)

// timers wakes each run at the earliest of its timers, and reports the runs that are late or stuck.
type timers struct {
	*memory
	alarms timeQueue[*liveRun]
}

// update sets a run's alarm from its timers and its deadline.
func (t *timers) update(r *liveRun) {
	r.alarmAt = earliest(r.Timers.Due, r.Timers.Stuck)
	if !r.State.Done() && !r.inStep() {
		r.alarmAt = earliest(r.alarmAt, r.deadline())
		if r.Timers.Wake.After(t.now) {
			r.alarmAt = earliest(r.alarmAt, r.Timers.Wake)
		}
	}
	t.alarms.update(r)
}

// fire handles the alarms whose time has come.
func (t *timers) fire() {
	due := t.alarms.popDue(t.now)
	slices.SortFunc(due, byID)
	tracer := newTracer(t.view)
	report := func(kind jobs.EventKind, r *liveRun) {
		t.emit(jobs.Event{Kind: kind, Subject: jobs.RunSubject(r.Run), Payload: tracer.blockerOf(r.Run)})
	}
	for _, r := range due {
		if t.reached(r.Timers.Due) {
			r.Timers.Due = time.Time{}
			t.save(r)
			report(jobs.EventLate, r)
		}
		if t.reached(r.Timers.Stuck) {
			r.Timers.Stuck = time.Time{}
			t.save(r)
			if r.State == jobs.Waiting && r.Backfill == 0 {
				report(jobs.EventStuck, r)
			}
		}
	}
	t.recheck(due...)
}

// setBack keeps the delay before a poll or a retry from growing when the clock is set back.
func (t *timers) setBack(by time.Duration) {
	for _, r := range t.sortedRuns() {
		if !r.Timers.Wake.IsZero() && (r.Retry > 0 || !r.Started.IsZero()) {
			r.Timers.Wake = r.Timers.Wake.Add(-by)
			t.touch(r)
		}
	}
}
