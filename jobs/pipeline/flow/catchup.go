package flow

import (
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
)

// The limits of catching up after a downtime. Slots beyond these limits are stored as a jobs.Gap,
// whose cost does not depend on its length.
const (
	// maxCatchUpPerJob is how many of one job's missed slots are run.
	maxCatchUpPerJob = 48
	// maxCatchUp is how many are run over all jobs. The newest slot of each job is always run.
	maxCatchUp = 50_000
	// maxMissedRuns is how many more are stored as interrupted runs, over all jobs.
	maxMissedRuns = 10_000
)

// backlog is the slots of one job whose time has come.
type backlog struct {
	job   *jobs.Job
	slots int
	toRun int // how many of the newest slots are run
}

// catchUp brings jobs up to the present. It runs up to limit of each job's newest slots, and
// reports the others as missed.
func (s *scheduler) catchUp(due []*liveJob, limit int, why missCause) {
	slices.SortFunc(due, func(a, b *liveJob) int { return strings.Compare(a.state.Job, b.state.Job) })
	backlogs := make([]backlog, len(due))
	for i, j := range due {
		job := s.configured(j.state.Job)
		backlogs[i] = backlog{job: job, slots: graph.Count(job, j.state.Next, s.now.Add(time.Nanosecond))}
	}
	limit = fairShare(backlogs, min(limit, 1), limit, maxCatchUp, func(b backlog) int { return b.slots })
	for i, b := range backlogs {
		backlogs[i].toRun = min(b.slots, limit)
		if b.job.Kind.Traits().NewestOnly {
			backlogs[i].toRun = min(backlogs[i].toRun, 1)
		}
	}
	toStore := fairShare(backlogs, 0, maxMissedRuns, maxMissedRuns, func(b backlog) int { return b.slots - b.toRun })
	for i, j := range due {
		s.openBacklog(j, backlogs[i], toStore, why)
		j.state.Next = backlogs[i].job.Schedule.Next(s.now)
		s.saveJob(j)
		s.upcoming.update(j)
	}
}

// fairShare returns the highest limit per job, from least to most, at which all jobs together stay
// within the budget. One limit for all keeps the jobs of a pipeline on the same slots.
func fairShare(backlogs []backlog, least, most, budget int, wants func(backlog) int) int {
	return least + sort.Search(most-least, func(i int) bool {
		total := 0
		for _, b := range backlogs {
			total += min(wants(b), least+i+1)
		}
		return total > budget
	})
}

func (s *scheduler) openBacklog(j *liveJob, b backlog, toStore int, why missCause) {
	job := b.job
	newestFirst := make([]graph.Slot, min(b.slots, b.toRun+toStore))
	oldest := s.now.Add(time.Second)
	for i := range newestFirst {
		oldest = lastSlotBefore(job, oldest)
		newestFirst[i] = graph.Slot{Job: job, Time: oldest}
	}
	var firstMissed time.Time
	missed := jobs.Missed{Cause: why.event}
	if len(newestFirst) < b.slots {
		firstMissed = j.state.Next
		missed.Last = lastSlotBefore(job, oldest)
		gap := jobs.Gap{From: firstMissed, To: missed.Last.Add(time.Second)}
		j.state.Gaps = append(slices.Clip(j.state.Gaps), gap)
		missed.Count = s.view.countWithoutRun(job, gap.From, gap.To)
	}
	var doneAlready []*liveRun
	for age, slot := range slices.Backward(newestFirst) {
		if run, exists := s.view.At(slot); exists {
			if age < b.toRun && missedAndUndecided(run) && !s.ranUnderOldName(j, slot) {
				r := s.load(run)
				s.attempts.beginNext(r)
				r.MayHaveRun = run.MayHaveRun
			}
			continue
		}
		r := s.attempts.create(slot)
		if age == 0 && job.Due != nil && r.Timers.Due.IsZero() {
			// It was due during the downtime. Give it a moment to pass before it is reported as late.
			r.Timers.Due = s.now.Add(time.Minute)
		}
		if age >= b.toRun {
			s.attempts.endAsMissed(r, why)
			firstMissed = earliest(firstMissed, slot.Time)
			missed.Last = slot.Time
			missed.Count++
		} else if s.ranUnderOldName(j, slot) {
			doneAlready = append(doneAlready, r)
		}
	}
	if missed.Count > 0 {
		s.attempts.reportMissed(job.Name, firstMissed, missed)
	}
	s.attempts.miss(doneAlready, perhapsDoneAlready)
}

// ranUnderOldName reports whether a renamed job with side effects has already started a slot under
// its old name. That happens if the slot was run ahead of its time, or if the clock was set back.
func (s *scheduler) ranUnderOldName(j *liveJob, slot graph.Slot) bool {
	if j.state.OldName == "" || !hasEffects(slot.Job) {
		return false
	}
	from, to := slot.Span()
	run, found := s.view.Last(j.state.OldName, from, to)
	return found && !neverStarted(run)
}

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
