package flow_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/flow"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
	"github.com/sluicebot/sluice/jobs/pipeline/graph/graphtest"
	"github.com/sluicebot/sluice/storage"
)

var seeds = flag.Int("seeds", 12, "how many random graphs the simulation plays")

// simulation plays the engine's part, and the world's, against a real store.
type simulation struct {
	*testing.T
	*rand.Rand
	dir      string
	store    *storage.Store
	state    *flow.State
	now      time.Time
	specs    []spec
	zone     *time.Location
	held     map[jobs.RunID][]upstreamSlot // what each run that has not started was ever seen to wait for
	asked    map[jobs.RunID]bool           // the runs that have asked for approval, and not started
	paused   map[string]bool               // as of the last commit
	steps    []*flow.Work
	started  map[jobs.Ref]start
	restarts int
	slots    map[string][]time.Time // what hours has worked out
}

func TestSimulation(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			s := &simulation{
				T: t, Rand: rand.New(rand.NewPCG(uint64(seed), 1)), dir: t.TempDir(), zone: time.UTC,
				held: map[jobs.RunID][]upstreamSlot{}, asked: map[jobs.RunID]bool{}, paused: map[string]bool{},
				now: time.Date(2027, 1, 29, 10, 0, 0, 0, time.UTC), started: map[jobs.Ref]start{}, slots: map[string][]time.Time{},
			}
			for i := range 4 + s.IntN(5) {
				s.specs = append(s.specs, s.randomJob(i))
			}
			if err := s.openStore(time.UTC); err != nil {
				t.Fatal(err)
			}
			defer func() { s.store.Close() }()
			s.restart()
			for range 200 {
				for range 1 + s.IntN(4) { // several inputs share a commit
					s.randomInput()
				}
				s.commit()
				s.checkRuns()
			}
			s.fixEverything()
			if len(s.started) < 10 {
				t.Errorf("only %d attempts started, so this seed shows little", len(s.started))
			}
		})
	}
}

func pick[T any](s *simulation, choices ...T) T { return choices[s.IntN(len(choices))] }

func (s *simulation) restart() {
	state, err := flow.Open(s.store, s.graph(), s.now)
	if err != nil {
		s.Fatal(err)
	}
	s.state, s.steps, s.restarts = state, nil, s.restarts+1
	state.SetTime(s.now)
	s.commit()
}

func (s *simulation) randomInput() {
	switch n := s.IntN(100); {
	case n < 55 && len(s.steps) > 0:
		s.finishStep(pick(s, jobs.Passed, jobs.Passed, jobs.Passed, jobs.Passed, jobs.Passed, jobs.NotPassed, jobs.Failed, jobs.Waiting))
	case n < 65:
		s.now = s.now.Add(time.Duration(s.IntN(200)-10) * time.Minute) // now and then it is set back
		s.state.SetTime(s.now)
	case n < 67:
		s.now = s.now.Add(time.Duration(s.IntN(12)) * time.Hour)
		s.restart() // what was not committed is lost
	case n < 72:
		s.randomEdit()
	default:
		s.randomCommand()
	}
}

func (s *simulation) finishStep(state jobs.State) {
	i := s.IntN(len(s.steps))
	w := s.steps[i]
	s.steps = slices.Delete(s.steps, i, i+1)
	s.state.Done(w, jobs.Outcome{State: state, WakeAt: s.now.Add(time.Hour), Checkpoint: []byte{1}})
}

// randomCommand ignores refusals: what matters is that no command breaks a promise.
func (s *simulation) randomCommand() {
	state, by := s.state, jobs.Decision{By: "lin", At: s.now}
	if s.IntN(8) == 0 {
		s.decideAboutARemovedJob(by)
		return
	}
	job := pick(s, state.View.Graph.Jobs()...)
	slots := graph.SlotsIn(job, s.now.AddDate(0, 0, -3), s.now, 100)
	if len(slots) == 0 {
		return
	}
	t := state.View.Target(pick(s, slots...))
	options := flow.BulkOptions{Downstream: s.IntN(3) > 0, May: func(*jobs.Job) bool { return true }, Now: s.now}
	switch n := s.IntN(14); {
	case n == 0:
		_ = state.Pause(job, by)
	case n < 4:
		_, _ = state.Resume(job)
	case n == 4:
		options.Create = true
		plan, _ := state.View.PlanBulk([]flow.Target{t}, options)
		state.StartBackfill(jobs.Backfill{Job: job.Name, Asked: by}, plan, s.IntN(2) == 0)
	case n == 5 || t.Run == nil:
		_, _ = state.Start(t.Slot, by)
	case n == 6:
		_, _ = state.Cancel(t, by)
	case n == 7:
		_, _ = state.Reject(t, by)
	case n == 8:
		plan, _ := state.View.PlanBulk([]flow.Target{t}, options)
		state.RerunAll(plan, by)
	case n == 9:
		_, _ = state.Rerun(t, by)
	default:
		_, _ = state.Approve(t, by)
	}
}

func (s *simulation) commit() {
	change, effects := s.state.Flush(true)
	if err := s.store.Commit([]jobs.Change{change}); err != nil || s.state.Err() != nil {
		s.Fatal(err, s.state.Err())
	}
	for _, w := range effects.Start {
		if slices.ContainsFunc(s.steps, func(other *flow.Work) bool { return other.Job.Name == w.Job.Name }) {
			s.Fatalf("%s has two steps at a time", w.Job.Name)
		}
		if s.steps = append(s.steps, w); len(s.steps) > graphtest.Limit {
			s.Fatalf("%d steps run in a pool of %d", len(s.steps), graphtest.Limit)
		}
		if w.Attempt.Checkpoint == nil {
			s.checkStart(w)
		}
	}
	for _, job := range s.state.View.Graph.Jobs() {
		s.paused[job.Name] = s.state.View.JobState(job.Name).Paused != nil
	}
}

func (s *simulation) fixEverything() {
	by := jobs.Decision{By: "lin", At: s.now}
	var open []jobs.Run
	for range 2000 {
		for len(s.steps) > 0 {
			s.finishStep(jobs.Passed)
		}
		open, _ = s.store.OpenRuns()
		open = slices.DeleteFunc(open, func(run jobs.Run) bool { return run.State.Done() || run.Slot.After(s.state.Now().Add(-48*time.Hour)) })
		if len(open) == 0 {
			return
		}
		// A person who follows `why` must be able to get every run going.
		s.Shuffle(len(open), func(i, j int) { open[i], open[j] = open[j], open[i] })
		for _, run := range open[:min(len(open), 3)] { // most share their root
			if run, _ = s.state.View.Run(run.ID); s.state.View.Graph.Job(run.Job) == nil {
				continue
			}
			root := s.state.View.Why(s.state.View.TargetOf(run)).Root()
			if !root.Job.Removed {
				if _, err := s.state.Resume(root.Job); err == nil {
					continue
				}
			}
			if root.Run != nil && (flow.Approvable(root) || root.Job.Removed || root.Run.Rejected != nil && !root.Job.Rerun.Allows(*root.Run)) {
				_, _ = s.state.Approve(root, by)
			} else if root.Run == nil {
				_, _ = s.state.Start(root.Slot, by)
			} else if root.Run.State.Bad() {
				_, _ = s.state.Rerun(root, by)
			}
		}
		if s.commit(); len(s.steps) == 0 {
			s.now = s.now.Add(10 * time.Minute)
			s.state.SetTime(s.now)
			s.commit()
		}
	}
	s.Fatalf("%+v never finishes, whatever a person does; its root is %+v", open[0], s.state.View.Why(s.state.View.TargetOf(open[0])).Root().Run)
}
