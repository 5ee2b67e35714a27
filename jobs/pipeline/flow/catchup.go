package flow

import (
	"slices"
	"strings"
	"time"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/pipeline/graph"
)

// The bounds of catching up. Slots beyond them are kept as a jobs.Gap, which costs the
// same however long it is.
const (
	// catchUp is how many of one job's missed slots run.
	catchUp = 48
	// maxCatchUp is how many run over all jobs, though each job's newest always does.
	maxCatchUp = 50_000
	// maxMissed is how many more are stored as interrupted runs, over all jobs.
	maxMissed = 10_000
)

// outage says why slots were missed.
type outage struct {
	reason locale.Text // of each run
	cause  locale.Text // of the event; zero for a downtime
}

var (
	whileDown    = outage{reason: locale.Textf("Sluice was down at this slot, and did not run it", "Sluice 在该时刻停机，未运行")}
	whileRemoved = outage{
		reason: locale.Textf("the job was not in the config at this slot, and did not run", "该时刻任务不在配置中，未运行"),
		cause:  locale.Textf("the job was not in the config", "当时任务不在配置中"),
	}
)

// openSlots gives every slot that has come its run.
func (s *State) openSlots() {
	var come []*lane
	for lane, ok := s.slots.first(); ok && !lane.mark.Next.After(s.now); lane, ok = s.slots.first() {
		s.slots.remove(lane)
		come = append(come, lane)
	}
	s.open(come, catchUp, whileDown)
	s.settle()
}

// backlog is the slots of one job that have come.
type backlog struct {
	lane  *lane
	job   *jobs.Job
	slots int
	run   int // how many of the newest are to run
}

// open brings jobs up to the present. Up to depth of each job's newest slots run, and the others are missed.
func (s *State) open(lanes []*lane, depth int, why outage) {
	slices.SortFunc(lanes, func(a, b *lane) int { return strings.Compare(a.mark.Job, b.mark.Job) })
	backlogs := make([]backlog, len(lanes))
	for i, la := range lanes {
		job := s.Graph.Job(la.mark.Job)
		backlogs[i] = backlog{lane: la, job: job, slots: graph.Count(job, la.mark.Next, s.now.Add(time.Nanosecond))}
	}
	depth = fairShare(backlogs, min(depth, 1), depth, maxCatchUp, func(b backlog) int { return b.slots })
	for i, b := range backlogs {
		backlogs[i].run = min(b.slots, depth)
		if b.job.Kind.Traits().NewestOnly {
			backlogs[i].run = min(backlogs[i].run, 1)
		}
	}
	stored := fairShare(backlogs, 0, maxMissed, maxMissed, func(b backlog) int { return b.slots - b.run })
	for _, b := range backlogs {
		s.openBacklog(b, stored, why)
		b.lane.mark.Next = b.job.Schedule.Next(s.now)
		s.marked[b.lane] = true
		s.watchSlot(b.lane)
	}
}

// fairShare returns the highest limit from least to most under which the jobs together
// take no more than the budget. One limit for all keeps the jobs of a pipeline in step.
func fairShare(backlogs []backlog, least, most, budget int, wants func(backlog) int) int {
	for least < most {
		limit := (least + most + 1) / 2
		taken := 0
		for _, b := range backlogs {
			taken += min(wants(b), limit)
		}
		if taken <= budget {
			least = limit
		} else {
			most = limit - 1
		}
	}
	return least
}

func (s *State) openBacklog(b backlog, stored int, why outage) {
	job, first := b.job, b.lane.mark.Next
	newestFirst := make([]graph.Slot, min(b.slots, b.run+stored))
	before := s.now.Add(time.Second)
	for i := range newestFirst {
		before = job.Schedule.Latest(before.Add(-time.Second))
		newestFirst[i] = graph.Slot{Job: job, Time: before}
	}
	subject := jobs.JobSubject{Job: job.Name}
	missed := jobs.Missed{Cause: why.cause}
	if len(newestFirst) < b.slots {
		last := job.Schedule.Latest(before.Add(-time.Second))
		gap := jobs.Gap{From: first, To: last.Add(time.Second)}
		b.lane.mark.Gaps = append(slices.Clip(b.lane.mark.Gaps), gap)
		subject.Slot = first
		missed.Last = last
		missed.Count = s.countUnstored(job, gap.From, gap.To)
	}
	for age, slot := range slices.Backward(newestFirst) {
		if run, exists := s.At(slot); exists {
			if age < b.run && stillOwed(run) {
				l := s.hold(run)
				s.again(l)
				l.Doubtful = run.Doubtful
			}
			continue
		}
		l := s.create(slot)
		if age == 0 && job.Due != nil && l.Timers.Due.IsZero() {
			// It was due during the downtime: it gets a moment to pass before that is said.
			l.Timers.Due = s.now.Add(time.Minute)
		}
		if age >= b.run {
			s.endAsMissed(l, why)
			subject.Slot = earliest(subject.Slot, slot.Time)
			missed.Last = slot.Time
			missed.Count++
		}
	}
	if missed.Count > 0 {
		s.reportMissed(subject, missed)
	}
}

// reportMissed warns of the slots that only a restored backup may make look missed.
func (s *State) reportMissed(subject jobs.JobSubject, missed jobs.Missed) {
	if !subject.Slot.After(s.Mark(subject.Job).DoubtfulUntil) {
		missed.Cause = locale.Textf(
			"the store was restored from a backup, and it may have run after that was taken; check before you rerun it",
			"数据已从备份恢复，可能在备份之后运行过；请核实后再重跑")
	}
	s.Emit(jobs.Event{Kind: jobs.EventMissed, Subject: subject, Payload: missed})
}

func (s *State) endAsMissed(l *live, why outage) {
	l.Missed = true
	l.Timers.Due = time.Time{}
	s.end(l, jobs.Interrupted, why.reason)
}

// stillOwed reports whether a slot that has a run starts all the same if its time comes:
// a clock that was ahead, or a removal that was undone, only made it look missed.
func stillOwed(run jobs.Run) bool { return run.Missed && run.Unresolved() }
