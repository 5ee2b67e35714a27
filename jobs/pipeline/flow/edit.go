package flow

import (
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
	"github.com/sluicebot/sluice/jobs/pipeline/rename"
)

// edit applies one change of the config to the jobs and the open runs.
type edit struct {
	*memory
	attempts  *attempts
	scheduler *scheduler
	store     Scanner

	before  map[string]jobs.JobState // the state of each job before the edit
	guesses map[string]rename.Guess  // for each job that the edit adds
	removed []string                 // the jobs that have a stored state and are not in the new config, sorted
	gates   func() []*jobs.Job       // findRemovedGates, called at most once
}

func (s *State) applyConfig(g *graph.Graph) {
	m := s.memory
	s.View.Graph = g
	m.now = m.now.In(g.Zone)
	e := &edit{memory: m, attempts: s.attempts, scheduler: s.scheduler, store: s.store, before: map[string]jobs.JobState{}}
	e.gates = sync.OnceValue(e.findRemovedGates)
	for name, j := range m.jobs {
		if j.state.Job == "" {
			continue
		}
		e.before[name] = j.state
		if g.Job(name) == nil {
			e.removed = append(e.removed, name)
		}
	}
	slices.Sort(e.removed)

	e.scheduler.rescheduleAll()
	for _, name := range e.removed {
		e.remove(e.jobs[name])
	}
	e.guesses = rename.Find(e.before, g, e.now, e.hasRunToday)
	e.markReplaced()
	for _, job := range g.Jobs() {
		e.updateState(job)
	}
	for _, name := range slices.Sorted(maps.Keys(e.guesses)) {
		e.inheritPause(name)
		e.takeOverSlots(name)
	}
	e.restoreReturned()
	e.skipDoneDays()
	e.recheckRuns()
}

// remove records that a job is not in the config. Its state is deleted only after the job has been
// gone for some time, and only if it is not paused and has no runs.
func (e *edit) remove(j *liveJob) {
	e.scheduler.upcoming.remove(j)
	if j.state.RemovedAt.IsZero() {
		j.state.RemovedAt = e.now
		e.saveJob(j)
		return
	}
	if j.state.Paused == nil && e.now.Sub(j.state.RemovedAt) > rename.Window && !e.view.hasRun(j.state.Job, time.Time{}, time.Time{}) {
		e.change.DropJobStates = append(e.change.DropJobStates, j.state.Job)
		j.state = jobs.JobState{}
		delete(e.changedJobs, j)
	}
}

// updateState copies a job's new settings into its state, and keeps the entries of `after` that
// this edit removed.
func (e *edit) updateState(job *jobs.Job) {
	j := e.jobs[job.Name]
	previous := j.state
	state := &j.state
	state.Kind = job.KindName
	state.Project = job.Project
	state.Severity = job.Severity
	state.Notify = slices.Concat(job.Notify, job.RoutedTo)
	state.After = nil
	for _, dep := range job.After {
		up := jobs.Upstream{Dependency: dep, Schedule: e.view.JobState(dep.Job).Schedule, Cadence: e.configured(dep.Job).Cadence()}
		state.After = append(state.After, up)
	}
	state.Former = e.formerUpstreams(e.before[job.Name], job, state.After)
	if e.configured(state.OldName) != nil {
		state.OldName = "" // both names are in the config, so they are different jobs
	}
	if !reflect.DeepEqual(previous, j.state) {
		e.saveJob(j)
	}
}

// restoreReturned handles the jobs that are back in the config. After a short absence, a job
// continues as it would after a downtime. Otherwise its slots are reported as missed.
func (e *edit) restoreReturned() {
	var behind []*liveJob
	for _, job := range e.view.Graph.Jobs() {
		j := e.jobs[job.Name]
		old := j.state
		if old.RemovedAt.IsZero() {
			continue
		}
		j.state.RemovedAt = time.Time{}
		j.state.Interrupted = nil
		j.state.Replaced = false
		e.saveJob(j)
		mayRepeatWork := old.Replaced && hasEffects(job)
		if e.now.Sub(old.RemovedAt) <= rename.Window && !mayRepeatWork {
			e.resume(old.Interrupted)
		} else if e.reached(old.Next) {
			behind = append(behind, j)
		}
	}
	e.scheduler.catchUp(behind, 0, whileRemoved)
}

// resume gives a new attempt to the runs that a job's removal interrupted, unless a person has
// approved or rejected them.
func (e *edit) resume(interrupted []jobs.Ref) {
	for _, ref := range interrupted {
		run, found := e.view.Run(ref.ID)
		if !found || run.Ref() != ref || !run.Unresolved() {
			continue
		}
		r := e.load(run)
		e.attempts.beginNext(r)
		r.Asked = run.Asked
		r.Causes = run.Causes
		r.MayHaveRun = run.MayHaveRun
		if run.Asked == nil && run.Slot.After(e.now) {
			r.Timers.Wake = run.Slot
		}
		e.emitRun(jobs.EventRerun, r, nil)
	}
}

// recheckRuns has every open run checked again under the new config.
func (e *edit) recheckRuns() {
	var ofRemoved, others []*liveRun
	for _, r := range e.sortedRuns() {
		r.dequeue() // its priority may have changed
		r.resetGate()
		if old := e.before[r.Job]; old.Job != "" && old.Kind == "" {
			e.addFormat1Holds(r)
		}
		if due := e.attempts.dueAt(r.Run); !due.Equal(r.Timers.Due) {
			r.Timers.Due = due
			e.save(r)
		}
		if e.configured(r.Job) == nil {
			ofRemoved = append(ofRemoved, r)
		} else {
			others = append(others, r)
		}
	}
	// The runs of removed jobs end first, so that their downstream runs are reported as held.
	e.unsettled = slices.Concat(ofRemoved, others, e.unsettled)
}
