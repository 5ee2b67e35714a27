package flow

import (
	"cmp"
	"maps"
	"slices"
	"sort"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
)

// memory holds the open runs, the state of every job, and the changes that are not stored yet.
// It is the only data that all parts of a State share.
type memory struct {
	view *View // includes the changes that are not stored yet
	now  time.Time

	runs map[jobs.RunID]*liveRun // the runs that are open, or that changed since the last Flush
	jobs map[string]*liveJob

	waiters waiters

	unsettled   []*liveRun // runs whose reason for waiting must be checked again
	changedRuns map[*liveRun]bool
	changedJobs map[*liveJob]bool
	change      jobs.Change
	effects     Effects
}

// liveRun is a run in memory.
type liveRun struct {
	jobs.Run
	owner      *liveJob
	definition *jobs.Job // the job as it was configured when the attempt started; nil at other times
	resumed    bool      // the service restarted since its last step

	alarmAt time.Time // belongs to timers

	// These belong to queue.
	rank    *rank // set while it is ready for a step
	readyAt time.Time

	// These belong to gate.
	unmet         []graph.Slot // the needed slots that were not met at the last check
	blockedBy     slotKey
	early         bool // it was opened as an early slot, for a downstream run
	holdsRecorded bool // the holds of the current config are stored with it
	holdsReviewed bool // since then, the holds of earlier configs have been read
}

// liveJob is a job's state and its runs in memory. A job takes one step at a time, which keeps
// missed slots and backfills in order through a whole pipeline.
type liveJob struct {
	state jobs.JobState
	runs  []*liveRun // sorted by slot

	ready    []*liveRun // the runs that could take a step now, sorted by rank
	step     *Work      // the step in progress
	occupant *liveRun   // an attempt with side effects, which no other run may overtake between its steps
	cancels  []*Work    // remote work to cancel before any other step starts
	pool     *pool      // where the job is queued for a worker
	rank     rank       // its place in that queue
}

// countBefore returns how many of the job's runs have a slot before t.
func (j *liveJob) countBefore(t time.Time) int {
	return sort.Search(len(j.runs), func(i int) bool { return !j.runs[i].Slot.Before(t) })
}

func (r *liveRun) inStep() bool { return r.owner.step != nil && r.owner.step.Ref == r.Ref() }

// continueWith records the definition that a started attempt uses for its remaining steps.
func (r *liveRun) continueWith(job *jobs.Job) {
	r.definition = job
	if hasEffects(job) {
		r.owner.occupant = r
	}
}

// deadline returns when a started attempt times out, or the zero time.
func (r *liveRun) deadline() time.Time {
	if r.definition == nil || r.definition.Timeout == 0 {
		return time.Time{}
	}
	return r.Started.Add(r.definition.Timeout)
}

func byID(a, b *liveRun) int { return cmp.Compare(a.ID, b.ID) }

func (m *memory) job(name string) *liveJob {
	if m.jobs[name] == nil {
		m.jobs[name] = &liveJob{}
	}
	return m.jobs[name]
}

// configured returns a job of the current config, or nil.
func (m *memory) configured(name string) *jobs.Job { return m.view.Graph.Job(name) }

// definitionOf returns the job definition that an attempt's next step will use.
func (m *memory) definitionOf(r *liveRun) *jobs.Job { return cmp.Or(r.definition, m.configured(r.Job)) }

func (m *memory) sortedRuns() []*liveRun { return slices.SortedFunc(maps.Values(m.runs), byID) }

// reached reports whether a time is set and has come.
func (m *memory) reached(t time.Time) bool { return !t.IsZero() && !t.After(m.now) }

// load brings a run into memory, unless it is there already.
func (m *memory) load(run jobs.Run) *liveRun {
	if r := m.runs[run.ID]; r != nil {
		return r
	}
	owner := m.job(run.Job)
	r := &liveRun{Run: run, owner: owner}
	m.runs[run.ID] = r
	owner.runs = slices.Insert(owner.runs, owner.countBefore(run.Slot), r)
	return r
}

func (m *memory) unload(r *liveRun) {
	delete(m.runs, r.ID)
	i := r.owner.countBefore(r.Slot)
	r.owner.runs = slices.Delete(r.owner.runs, i, i+1)
}

// save has a run stored with the next Change.
func (m *memory) save(r *liveRun) { m.changedRuns[r] = true }

// saveJob has a job's state stored with the next Change.
func (m *memory) saveJob(j *liveJob) { m.changedJobs[j] = true }

// recheck has the next settle work out again what these runs are waiting for.
func (m *memory) recheck(runs ...*liveRun) { m.unsettled = append(m.unsettled, runs...) }

// touch saves and rechecks a run.
func (m *memory) touch(r *liveRun) {
	m.save(r)
	m.recheck(r)
}

// setReason sets a run's reason, and logs it if it is new.
func (m *memory) setReason(r *liveRun, reason locale.Text) {
	if !reason.Equal(r.Reason) && !reason.IsZero() {
		m.log(&r.Run, reason)
	}
	r.Reason = reason
}

// log adds lines to a run's log. If the log grows too long, it keeps the first and the latest lines.
func (m *memory) log(run *jobs.Run, lines ...locale.Text) {
	const headLines, maxLines = 50, 2000
	log := slices.Clip(run.Log) // a copy of the run may share the array
	for _, line := range lines {
		log = append(log, jobs.LogLine{At: m.now, Text: line})
	}
	if len(log) > maxLines {
		ellipsis := []jobs.LogLine{{At: m.now, Text: locale.Verbatim("…")}}
		log = slices.Concat(log[:headLines], ellipsis, log[len(log)-maxLines+headLines+1:])
	}
	run.Log = log
}

func (m *memory) emit(e jobs.Event) {
	e.At = m.now
	m.change.Events = append(m.change.Events, e)
}

func (m *memory) emitRun(kind jobs.EventKind, r *liveRun, by *jobs.Decision) {
	e := jobs.Event{Kind: kind, Subject: jobs.RunSubject(r.Run), By: by}
	if r.Backfill != 0 {
		e.Payload = r.Backfill
	}
	m.emit(e)
}

func (m *memory) notify(job string, text locale.Text) {
	m.emit(jobs.Event{Kind: jobs.EventNotice, Subject: jobs.JobSubject{Job: job}, Payload: jobs.Notice{Text: text}})
}
