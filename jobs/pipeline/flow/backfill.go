package flow

import (
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// StartBackfill gives every slot of a sweep an attempt, behind tonight's work.
func (s *State) StartBackfill(b jobs.Backfill, sweep Sweep, ignoreUpstream bool) (jobs.Backfill, []jobs.Ref) {
	s.lastBackfill++
	b.ID = s.lastBackfill
	refs := make([]jobs.Ref, len(sweep.Again))
	b.Runs = make([]jobs.RunID, len(sweep.Again))
	for i, t := range sweep.Again {
		l := s.renew(t, b.Asked, b.ID)
		l.Gate.IgnoreUpstream, l.Timers.Stuck = l.Gate.IgnoreUpstream || ignoreUpstream, time.Time{}
		refs[i], b.Runs[i] = l.Ref(), l.ID
	}
	s.save(b, b.Asked)
	return b, refs
}

// Unfinished returns the attempts that are left of a backfill.
func (s *State) Unfinished(b jobs.Backfill) []jobs.Run {
	var left []jobs.Run
	for _, id := range b.Runs {
		if l := s.runs[id]; l != nil && l.Backfill == b.ID && !l.State.Done() {
			left = append(left, l.Run)
		}
	}
	return left
}

// CancelBackfill stops what is left of a backfill, and returns how many runs that was.
// They count as decided: nobody should be asked about each.
func (s *State) CancelBackfill(b jobs.Backfill, by jobs.Decision) (int, error) {
	left := s.Unfinished(b)
	for _, run := range left {
		l := s.hold(run)
		l.Rejected = &by
		s.stop(l, by, locale.Textf("backfill %s was cancelled by %s", "补数 %s 已被 %s 取消", b.ID, by.By))
	}
	if len(left) == 0 {
		return 0, refuse("Backfill %s has nothing left to cancel.", "补数 %s 已没有可取消的运行。", b.ID)
	}
	b.Cancelled = &by
	s.save(b, by)
	return len(left), nil
}

func (s *State) save(b jobs.Backfill, by jobs.Decision) {
	s.change.Backfills = append(s.change.Backfills, b)
	s.Emit(jobs.Event{Kind: jobs.EventBackfill, Subject: jobs.JobSubject{Job: b.Job, Slot: b.From}, Payload: b.ID, By: &by})
	s.settle()
}
