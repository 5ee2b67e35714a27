package flow_test

import (
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
	"github.com/sluicebot/sluice/jobs/pipeline/graph/graphtest"
)

// The simulation's oracle. It reads only the store, and works out dependencies by
// brute force from the rule in docs/pipelines.md, sharing no code with package graph.

// start is an attempt's first step. Only one that just reads may take it again, after a restart.
type start struct {
	restarts int
	effects  bool
}

func (s *simulation) checkStart(w *flow.Work) {
	run, _, _ := s.store.Run(w.Ref.ID)
	if run.Ref() != w.Ref || run.State != jobs.Running {
		s.Fatalf("%v started before that was stored: %+v", w.Ref, run)
	}
	if first, again := s.started[w.Ref]; again && (first.restarts == s.restarts || first.effects && w.Job.Kind.Traits().Effects) {
		s.Fatalf("%s ran twice as attempt %d", run.Job, run.Attempt)
	}
	s.started[w.Ref] = start{s.restarts, w.Job.Kind.Traits().Effects}
	s.checkNotReleasedByAnEdit(run)
	if run.Attempt > 1 && run.Asked == nil && run.Retry == 0 && run.Backfill == 0 && run.Causes == nil && !s.resumesAfterRemoval(run) {
		s.Fatalf("nobody asked for %+v", run)
	}
	if state, _, _ := s.store.JobState(run.Job); state.Paused != nil || w.Job.Approval && run.StartApproved == nil {
		s.Fatalf("%+v started while paused or unapproved", run)
	}
	if blocker := s.blocker(w.Job, run); blocker != "" {
		s.Fatalf("%s of %s started before %s was released", run.Job, run.Slot, blocker)
	}
}

func day(t time.Time) time.Time { return t.Truncate(24 * time.Hour) }

func position(job *jobs.Job, slot time.Time) time.Time {
	if job.Daily() {
		return day(slot)
	}
	return slot
}

// hours returns a job's slots from 70 days before a time to a day after it, newest first.
func (s *simulation) hours(job *jobs.Job, near time.Time) (slots []time.Time) {
	key := job.Schedule.String() + near.Format(time.DateTime)
	if known := s.slots[key]; known != nil {
		return slices.Clone(known)
	}
	for t := job.Schedule.Latest(near.AddDate(0, 0, 1)); t.After(near.AddDate(0, 0, -70)); t = job.Schedule.Latest(t.Add(-time.Hour)) {
		slots = append(slots, t)
	}
	s.slots[key] = slices.Clone(slots)
	return slots
}

// blocker names an upstream slot that holds a run back, or is empty.
func (s *simulation) blocker(job *jobs.Job, run jobs.Run) string {
	if all := s.blockers(job, run); len(all) > 0 {
		return all[0].job + " of " + all[0].slot.String()
	}
	return ""
}

// upstreamSlot is a slot that holds a run back, with the run that it had then, if any.
type upstreamSlot struct {
	job  string
	slot time.Time
	run  jobs.RunID
}

func (s *simulation) blockers(job *jobs.Job, run jobs.Run) (all []upstreamSlot) {
	if len(job.After) == 0 {
		return nil
	}
	at, own := position(job, run.Slot), s.hours(job, run.Slot)
	previous := position(job, own[slices.IndexFunc(own, func(t time.Time) bool { return position(job, t).Before(at) })])
	for _, dep := range job.After {
		up := s.state.View.Graph.Job(dep.Job)
		from, to := previous.AddDate(0, 0, dep.Offset.Days), at.AddDate(0, 0, dep.Offset.Days)
		slots := slices.DeleteFunc(s.hours(up, run.Slot), func(t time.Time) bool { return position(up, t).After(to) })
		for i, slot := range slots {
			if i > 0 && !position(up, slot).After(from) {
				break
			}
			if id, released := s.released(up, slot, run); !released {
				all = append(all, upstreamSlot{up.Name, slot, id})
			}
		}
	}
	return all
}

func (s *simulation) released(up *jobs.Job, slot time.Time, downstream jobs.Run) (jobs.RunID, bool) {
	state, _, _ := s.store.JobState(up.Name)
	from, to := slot, slot.Add(time.Second)
	if up.Daily() {
		from, to = day(slot), day(slot).AddDate(0, 0, 1)
	} else if slot.Before(state.Since) {
		from = day(slot)
	}
	if run, found, _ := s.store.Last(up.Name, from, to); found {
		return run.ID, run.Released()
	}
	if old, found, _ := s.store.Last(state.OldName, from, to); found && old.Released() && up.Kind.Traits().Effects && slot.Before(state.Next) {
		waiting, _, _ := s.store.JobState(downstream.Job)
		if slices.ContainsFunc(waiting.Former, func(f jobs.FormerUpstream) bool { return f.Job == old.Job }) {
			return 0, true
		}
	}
	return 0, slot.Before(state.Since) && slot.Before(day(downstream.Slot)) || downstream.Gate.IgnoreUpstream && slot.Before(state.Next)
}

// checkRuns finds runs that are doubled or stuck.
func (s *simulation) checkRuns() {
	open, err := s.store.OpenRuns()
	if err != nil {
		s.Fatal(err)
	}
	for _, run := range open {
		if indexed, _, _ := s.store.Last(run.Job, run.Slot, run.Slot.Add(time.Second)); indexed.ID != run.ID {
			s.Fatalf("%s of %s has the runs %d and %d", run.Job, run.Slot, run.ID, indexed.ID)
		}
		s.rememberHolds(run)
		if why := s.stuck(run, open); why != "" {
			s.Fatalf("%+v is stuck: %s", run, why)
		}
	}
}

func (s *simulation) stuck(run jobs.Run, open []jobs.Run) string {
	busy := len(s.steps) == graphtest.Limit || slices.ContainsFunc(s.steps, func(w *flow.Work) bool { return w.Job.Name == run.Job }) ||
		slices.ContainsFunc(open, func(other jobs.Run) bool {
			return other.Job == run.Job && other.ID != run.ID && (other.Wait == jobs.ForSignal || other.Retry > 0)
		})
	state, _, _ := s.store.JobState(run.Job)
	switch next := s.state.NextTime(); {
	case run.State == jobs.Running && !slices.ContainsFunc(s.steps, func(w *flow.Work) bool { return w.Ref == run.Ref() }):
		return "it is running with no step"
	case run.State != jobs.Waiting:
	case run.Wait == "":
		return "it waits for nothing"
	case run.Wait == jobs.ForUpstream && s.blocker(s.state.View.Graph.Job(run.Job), run) == "" && !s.heldFromBefore(run):
		return "its upstream runs are released"
	case run.Wait == jobs.ForResume && state.Paused == nil:
		return "its job is not paused"
	case run.Wait == jobs.ForTurn && !busy:
		return "a worker is free"
	case run.Wait == jobs.ForTime && (next.IsZero() || next.After(run.Timers.Wake)):
		return "no timer is set for it"
	case run.Wait == jobs.ForSignal && !busy && (next.IsZero() || next.After(s.now.Add(24*time.Hour))):
		return "no poll is to come"
	}
	return ""
}
