package flow

import (
	"maps"
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
	"github.com/sluicebot/sluice/jobs/pipeline/runner"
)

// Store is what a State is loaded from, and where it reads history.
type Store interface {
	History
	Scanner
	OpenRuns() ([]jobs.Run, error)
	JobStates() ([]jobs.JobState, error)
	LastIDs() (jobs.RunID, jobs.BackfillID, error)
}

// State holds the open runs. Each input changes it at once, so the next input sees that change.
// Flush then returns what must be stored. Until that is stored, the caller must not start a step,
// acknowledge a command or give another input.
//
// State only coordinates its parts. Each part can use the memory and the parts that it has as fields.
type State struct {
	// View includes the changes that are not stored yet.
	View View

	store     Store
	memory    *memory
	queue     *queue
	timers    *timers
	attempts  *attempts
	gate      *gate
	steps     *steps
	scheduler *scheduler

	lastBackfill jobs.BackfillID
}

// Effects is what to do once a Change is stored.
type Effects struct {
	Stop  []*Work // steps in progress that are no longer wanted
	Start []*Work
}

func newState(store Store, g *graph.Graph, now time.Time) *State {
	m := &memory{
		now: now, runs: map[jobs.RunID]*liveRun{}, jobs: map[string]*liveJob{}, waiters: waiters{},
		changedRuns: map[*liveRun]bool{}, changedJobs: map[*liveJob]bool{},
	}
	a := &attempts{memory: m, ended: map[jobs.State]int{}}
	s := &State{
		View:      View{Graph: g, history: overlay{store, m}},
		store:     store,
		memory:    m,
		queue:     &queue{m, map[string]*pool{}},
		timers:    &timers{m, newTimeQueue(func(r *liveRun) time.Time { return r.alarmAt })},
		attempts:  a,
		gate:      &gate{m, a},
		steps:     &steps{m, a},
		scheduler: &scheduler{m, a, newTimeQueue(func(j *liveJob) time.Time { return j.state.Next })},
	}
	m.view = &s.View
	return s
}

// Err returns the error of the first read of the store that failed.
func (s *State) Err() error { return s.View.Err() }

// Now returns the time of the current input.
func (s *State) Now() time.Time { return s.memory.now }

// NextTime returns when SetTime next has something to do, or the zero time.
func (s *State) NextTime() time.Time {
	return earliest(s.scheduler.upcoming.next(), s.timers.alarms.next())
}

// SetTime sets the time of the inputs that follow, and does everything that has come due.
func (s *State) SetTime(now time.Time) {
	back := s.memory.now.Sub(now)
	s.memory.now = now.In(s.View.Graph.Zone)
	if back > time.Second {
		s.timers.setBack(back)
		s.scheduler.rescheduleAll() // some slots will now come again
	}
	s.scheduler.openDue()
	s.settle()
	s.timers.fire()
	s.settle()
}

// Configure switches to a new config. Attempts in progress finish with the old one.
func (s *State) Configure(g *graph.Graph) {
	s.applyConfig(g)
	s.settle()
	s.scheduler.openDue()
	s.settle()
}

// Done records the outcome of a step.
func (s *State) Done(w *Work, out jobs.Outcome) {
	s.steps.done(w, out)
	s.settle()
	s.queue.update(s.memory.job(w.Job.Name))
}

// Emit records an event with the next Change.
func (s *State) Emit(e jobs.Event) { s.memory.emit(e) }

// Drop deletes runs that are past their retention, unless they have been opened again.
func (s *State) Drop(refs []jobs.Ref) {
	m := s.memory
	for _, ref := range refs {
		if run, ok := s.View.Run(ref.ID); ok && run.Ref() == ref && m.runs[ref.ID] == nil {
			m.change.Drop = append(m.change.Drop, ref.ID)
		}
	}
}

// Flush returns what has changed, and what to do once that is stored. If dispatch is set, it first
// gives the free workers to runs that are ready.
func (s *State) Flush(dispatch bool) (jobs.Change, Effects) {
	s.settle()
	if dispatch {
		s.queue.dispatch(s.startStep)
		s.settle()
	}
	m := s.memory
	m.change.Runs = slices.Grow(m.change.Runs, len(m.changedRuns))
	m.change.JobStates = slices.Grow(m.change.JobStates, len(m.changedJobs))
	for _, r := range slices.SortedFunc(maps.Keys(m.changedRuns), byID) {
		m.change.Runs = append(m.change.Runs, r.Run)
		if !r.Open() {
			s.timers.alarms.remove(r)
			m.unload(r)
		}
	}
	for j := range m.changedJobs {
		m.change.JobStates = append(m.change.JobStates, j.state)
	}
	change, effects := m.change, m.effects
	m.change = jobs.Change{}
	m.effects = Effects{}
	// These are new maps, because clearing a map that was once large costs its old size every time.
	m.changedRuns = map[*liveRun]bool{}
	m.changedJobs = map[*liveJob]bool{}
	return change, effects
}

func (s *State) startStep(r *liveRun, p *pool) {
	// An upstream run may have been rerun since this run was queued.
	if !r.Started.IsZero() || s.gate.mayStart(r) {
		s.steps.start(r, p)
		s.timers.update(r)
	}
}

// settle works out what each run that an input affected is waiting for now.
func (s *State) settle() {
	m := s.memory
	s.gate.withdrawApprovals()
	for len(m.unsettled) > 0 {
		batch := m.unsettled
		m.unsettled = nil
		for _, r := range batch {
			if m.runs[r.ID] == r {
				s.settleRun(r)
				s.timers.update(r)
				s.queue.update(r.owner)
			}
		}
		s.gate.withdrawApprovals()
	}
}

// settleRun queues a run for a worker, times it out, or leaves it waiting.
func (s *State) settleRun(r *liveRun) {
	switch {
	case r.State.Done() || r.inStep():
	case r.Started.IsZero():
		if s.gate.mayStart(r) {
			s.gate.wait(r, jobs.ForTurn, locale.New("run:queued"))
			s.queue.add(r)
		}
	case s.memory.reached(r.deadline()):
		reason := runner.TimedOut(r.definition, r.definition.Timeout)
		s.steps.stop(r)
		s.attempts.finish(r, jobs.Interrupted, reason)
	case !r.Timers.Wake.After(s.Now()):
		s.queue.add(r)
	}
}

// OverrideWatch records with the next Change that a person turned a schema's watching on or off.
func (s *State) OverrideWatch(o jobs.WatchOverride) {
	s.memory.change.WatchOverrides = append(s.memory.change.WatchOverrides, o)
}

// AddFeedback records with the next Change that a person marked a table's anomalies as expected.
func (s *State) AddFeedback(f jobs.Feedback) {
	s.memory.change.Feedback = append(s.memory.change.Feedback, f)
}
