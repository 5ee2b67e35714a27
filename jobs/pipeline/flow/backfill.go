package flow

import (
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// StartBackfill gives every slot of a plan an attempt. Those attempts are queued behind all others.
func (s *State) StartBackfill(b jobs.Backfill, plan BulkPlan, ignoreUpstream bool) (jobs.Backfill, []jobs.Ref) {
	s.lastBackfill++
	b.ID = s.lastBackfill
	b.Runs = make([]jobs.RunID, len(plan.ToRun))
	refs := make([]jobs.Ref, len(plan.ToRun))
	for i, t := range plan.ToRun {
		r := s.newAttempt(t, b.Asked, b.ID)
		r.Gate.IgnoreUpstream = r.Gate.IgnoreUpstream || ignoreUpstream
		r.Timers.Stuck = time.Time{}
		b.Runs[i] = r.ID
		refs[i] = r.Ref()
	}
	s.memory.saveBackfill(b, b.Asked)
	s.settle()
	return b, refs
}

// Unfinished returns the attempts of a backfill that have not ended.
func (s *State) Unfinished(b jobs.Backfill) []jobs.Run {
	var unfinished []jobs.Run
	for _, id := range b.Runs {
		if r := s.memory.runs[id]; r != nil && r.Backfill == b.ID && !r.State.Done() {
			unfinished = append(unfinished, r.Run)
		}
	}
	return unfinished
}

// CancelBackfill stops the unfinished runs of a backfill, and returns how many there were. They
// count as rejected, so that nobody is asked to decide about each one.
func (s *State) CancelBackfill(b jobs.Backfill, by jobs.Decision) (int, error) {
	unfinished := s.Unfinished(b)
	if len(unfinished) == 0 {
		return 0, refuse("run:backfill_finished", "backfill", b.ID)
	}
	for _, run := range unfinished {
		r := s.memory.load(run)
		r.Rejected = &by
		s.interrupt(r, by, locale.New("run:backfill_cancelled", "backfill", b.ID, "person", by.By))
	}
	b.Cancelled = &by
	s.memory.saveBackfill(b, by)
	s.settle()
	return len(unfinished), nil
}

func (m *memory) saveBackfill(b jobs.Backfill, by jobs.Decision) {
	m.change.Backfills = append(m.change.Backfills, b)
	m.emit(jobs.Event{Kind: jobs.EventBackfill, Subject: jobs.JobSubject{Job: b.Job, Slot: b.From}, Payload: b.ID, By: &by})
}
