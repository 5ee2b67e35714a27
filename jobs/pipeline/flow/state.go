package flow

import (
	"maps"
	"slices"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
)

// Store is what a State starts from and reads history in.
type Store interface {
	History
	OpenRuns() ([]jobs.Run, error)
	Marks() ([]jobs.Mark, error)
	Scan(jobs.Query, func(jobs.Brief) bool) error
	LastIDs() (jobs.RunID, jobs.BackfillID, error)
}

// State holds the open runs. Inputs change it at once, so that each sees the ones
// before it; Flush then hands over what must be stored. Nothing may be started or
// acknowledged, nor any further input given, until that is stored.
//
// Its View sees the changes that are not stored yet.
type State struct {
	View
	store Store
	now   time.Time

	runs    map[jobs.RunID]*live // open, or changed since the last Flush
	lanes   map[string]*lane
	pools   map[string]*pool
	waiters map[slotKey]map[*live]bool // by the upstream run that they wait for, or else its day
	alarms  *ranked[*live]
	slots   *ranked[*lane]

	ended        map[jobs.State]int
	lastRun      jobs.RunID
	lastBackfill jobs.BackfillID

	unsettled []*live
	withdrawn []string // jobs that had a release taken back since the last settle
	dirty     map[*live]bool
	marked    map[*lane]bool
	change    jobs.Change
	effects   Effects
}

// live is an open run.
type live struct {
	jobs.Run
	lane    *lane
	job     *jobs.Job // as the config had it when the attempt started
	unmet   []graph.Slot
	blocked slotKey
	rank    *rank // while it is ready for a step
	alarmAt time.Time
	readyAt time.Time
	resumed bool
	early   bool // openEarlySlots made it for a run that waits

	recorded   bool // its holds are stored as of this config
	unreviewed bool // and those of earlier configs have not been read since
}

// Effects is what to do once a Change is stored.
type Effects struct {
	Stop  []*Work // steps under way that are no longer wanted
	Start []*Work
}

// Open loads the stored state and recovers from however the last service ended.
func Open(store Store, g *graph.Graph, now time.Time) (*State, error) {
	s, open, err := load(store, g, now)
	if err != nil {
		return nil, err
	}
	for _, l := range open {
		s.resumeStop(l)
		s.recover(l)
	}
	s.settle()
	return s, s.Err()
}

// load reads the stored state, and returns it with its open runs, which are yet to be recovered.
func load(store Store, g *graph.Graph, now time.Time) (*State, []*live, error) {
	s := &State{
		store: store, now: now, runs: map[jobs.RunID]*live{}, lanes: map[string]*lane{}, pools: map[string]*pool{},
		waiters: map[slotKey]map[*live]bool{}, dirty: map[*live]bool{}, marked: map[*lane]bool{}, ended: map[jobs.State]int{},
		alarms: newRanked(func(a, b *live) bool { return a.alarmAt.Before(b.alarmAt) }),
		slots:  newRanked(func(a, b *lane) bool { return a.mark.Next.Before(b.mark.Next) }),
	}
	s.View = View{Graph: g, history: overlay{store, s}}
	marks, err := store.Marks()
	if err != nil {
		return nil, nil, err
	}
	open, err := store.OpenRuns()
	if err != nil {
		return nil, nil, err
	}
	if s.lastRun, s.lastBackfill, err = store.LastIDs(); err != nil {
		return nil, nil, err
	}
	for _, mark := range marks {
		s.lane(mark.Job).mark = mark
	}
	held := make([]*live, len(open))
	for i, run := range open {
		held[i] = s.hold(run)
	}
	s.configure(g)
	return s, held, nil
}

// SetTime gives the time of the inputs that follow, and does what has come due.
func (s *State) SetTime(now time.Time) {
	back := s.now.Sub(now)
	if s.now = now.In(s.Graph.Zone); back > time.Second {
		s.setBack(back)
	}
	s.openSlots()
	s.ringAlarms()
}

// setBack keeps a clock that was set back from lengthening the pause between two
// polls or two tries, and from passing over the slots that now come again.
func (s *State) setBack(by time.Duration) {
	for _, l := range slices.SortedFunc(maps.Values(s.runs), byID) {
		if !l.Timers.Wake.IsZero() && (l.Retry > 0 || !l.Started.IsZero()) {
			l.Timers.Wake = l.Timers.Wake.Add(-by)
			s.touch(l)
		}
	}
	for _, job := range s.Graph.Jobs() {
		s.reschedule(s.lane(job.Name), job)
	}
}

// Now returns the time of the present input.
func (s *State) Now() time.Time { return s.now }

// NextTime returns when SetTime next has something to do, or the zero time.
func (s *State) NextTime() time.Time {
	var next time.Time
	if lane, ok := s.slots.first(); ok {
		next = lane.mark.Next
	}
	if l, ok := s.alarms.first(); ok {
		next = earliest(next, l.alarmAt)
	}
	return next
}

// Flush returns what has changed, and what to do once that is stored. Unless told
// not to, it first hands free workers to the runs that are ready.
func (s *State) Flush(dispatch bool) (jobs.Change, Effects) {
	s.settle()
	if dispatch {
		s.dispatch()
	}
	for _, l := range slices.SortedFunc(maps.Keys(s.dirty), byID) {
		s.change.Runs = append(s.change.Runs, l.Run)
	}
	for l := range s.dirty {
		if !l.Open() {
			s.release(l)
		}
	}
	for lane := range s.marked {
		s.change.Marks = append(s.change.Marks, lane.mark)
	}
	change, effects := s.change, s.effects
	s.change, s.effects = jobs.Change{}, Effects{}
	// Fresh maps, since clearing one that was once large costs its old size each time.
	s.dirty, s.marked = map[*live]bool{}, map[*lane]bool{}
	return change, effects
}

// Emit records an event with the next Change.
func (s *State) Emit(e jobs.Event) {
	e.At = s.now
	s.change.Events = append(s.change.Events, e)
}

func (s *State) emit(kind jobs.EventKind, run jobs.Run, by *jobs.Decision) {
	e := jobs.Event{Kind: kind, Subject: jobs.RunSubject(run), By: by}
	if run.Backfill != 0 {
		e.Payload = run.Backfill
	}
	s.Emit(e)
}

// emitDelayed records that a run is late, stuck or held. The blocker may be nil.
func (s *State) emitDelayed(kind jobs.EventKind, run jobs.Run, blocker *jobs.Blocker) {
	e := jobs.Event{Kind: kind, Subject: jobs.RunSubject(run)}
	if blocker != nil {
		e.Payload = *blocker
	}
	s.Emit(e)
}

// emitNotice records a notice about a job.
func (s *State) emitNotice(job string, text locale.Text) {
	s.Emit(jobs.Event{Kind: jobs.EventNotice, Subject: jobs.JobSubject{Job: job}, Payload: jobs.Notice{Text: text}})
}

// Drop deletes runs that are past their retention, unless they have opened again.
func (s *State) Drop(refs []jobs.Ref) {
	for _, ref := range refs {
		if run, ok := s.Run(ref.ID); ok && run.Ref() == ref && s.runs[ref.ID] == nil {
			s.change.Drop = append(s.change.Drop, ref.ID)
		}
	}
}

// InUse reports whether an attempt under way started with a job of this graph.
func (s *State) InUse(g *graph.Graph) bool {
	for name, lane := range s.lanes {
		job := g.Job(name)
		if job != nil && (lane.step != nil && lane.step.Job == job || slices.ContainsFunc(lane.runs, func(l *live) bool { return l.job == job })) {
			return true
		}
	}
	return false
}

// Load is how much the open runs are waiting for.
type Load struct {
	Running int
	Waiting map[jobs.Wait]int
	Lag     time.Duration      // the longest that a run has been ready without getting a worker
	Ended   map[jobs.State]int // attempts, since the service started
}

// Load counts the open runs.
func (s *State) Load() Load {
	load := Load{Waiting: map[jobs.Wait]int{}, Ended: maps.Clone(s.ended)}
	for _, l := range s.runs {
		switch l.State {
		case jobs.Running:
			load.Running++
		case jobs.Waiting:
			load.Waiting[l.Wait]++
		}
		if l.rank != nil && l.Backfill == 0 {
			load.Lag = max(load.Lag, s.now.Sub(l.readyAt))
		}
	}
	return load
}

// hold brings a run into memory, if it is not there.
func (s *State) hold(run jobs.Run) *live {
	if l := s.runs[run.ID]; l != nil {
		return l
	}
	l := &live{Run: run, lane: s.lane(run.Job)}
	s.runs[run.ID] = l
	l.lane.runs = slices.Insert(l.lane.runs, l.lane.before(run.Slot), l)
	return l
}

func (s *State) release(l *live) {
	delete(s.runs, l.ID)
	s.alarms.remove(l)
	i := l.lane.before(l.Slot)
	l.lane.runs = slices.Delete(l.lane.runs, i, i+1)
}

// touch notes that a run changed, and must be stored and looked at again.
func (s *State) touch(l *live) {
	s.dirty[l] = true
	s.unsettled = append(s.unsettled, l)
}

func byID(a, b *live) int { return int(int64(a.ID) - int64(b.ID)) }

// earliest ignores zero times.
func earliest(times ...time.Time) (first time.Time) {
	for _, t := range times {
		if first.IsZero() || !t.IsZero() && t.Before(first) {
			first = t
		}
	}
	return first
}
