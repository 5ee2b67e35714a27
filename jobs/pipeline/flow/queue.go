package flow

import (
	"cmp"
	"maps"
	"slices"
	"sort"

	"github.com/sluicebot/sluice/jobs"
)

// queue decides which of the runs that are ready gets the next free worker.
type queue struct {
	*memory
	pools map[string]*pool
}

// pool is the workers that one source allows, and the jobs that are waiting for one.
type pool struct {
	limit, busy int
	waiting     *priorityQueue[*liveJob]
}

// rank orders the runs that are ready. Scheduled runs come before backfills, then higher priority
// comes first. A first step comes before a poll, so that thousands of waits do not delay a check.
type rank struct {
	backfill, priority, poll int
	since                    int64
	id                       jobs.RunID
}

func (a rank) compare(b rank) int {
	return cmp.Or(a.backfill-b.backfill, cmp.Compare(b.priority, a.priority), a.poll-b.poll, cmp.Compare(a.since, b.since), cmp.Compare(a.id, b.id))
}

// add marks a run as ready for a step.
func (q *queue) add(r *liveRun) {
	if r.rank != nil {
		return
	}
	rank := rank{priority: q.definitionOf(r).Priority, since: r.Slot.Unix(), id: r.ID}
	if r.Backfill != 0 {
		rank.backfill = 1
	}
	if !r.Started.IsZero() {
		rank.poll = 1
		rank.since = r.Timers.Wake.UnixNano()
	}
	r.rank = &rank
	r.readyAt = q.now
	r.owner.ready = slices.Insert(r.owner.ready, r.owner.readyIndex(rank), r)
}

// dequeue marks a run as not ready for a step.
func (r *liveRun) dequeue() {
	if r.rank == nil {
		return
	}
	i := r.owner.readyIndex(*r.rank)
	r.owner.ready = slices.Delete(r.owner.ready, i, i+1)
	r.rank = nil
}

// vacate lets the other runs of the job start, if this run was occupying it.
func (r *liveRun) vacate() {
	if r.owner.occupant == r {
		r.owner.occupant = nil
	}
}

func (j *liveJob) readyIndex(r rank) int {
	return sort.Search(len(j.ready), func(i int) bool { return j.ready[i].rank.compare(r) >= 0 })
}

// next returns the run that would take the job's next step, or nil.
func (j *liveJob) next() *liveRun {
	switch {
	case j.step != nil || len(j.ready) == 0:
		return nil
	case j.occupant == nil:
		return j.ready[0]
	case j.occupant.rank != nil:
		return j.occupant
	default:
		return nil
	}
}

// update queues a job for a worker if it has a step to take, and otherwise removes it from its
// pool. A cancellation of remote work needs no worker, so it starts at once.
func (q *queue) update(j *liveJob) {
	if j.pool != nil {
		j.pool.waiting.remove(j)
		j.pool = nil
	}
	if j.step == nil && len(j.cancels) > 0 {
		j.step = j.cancels[0]
		j.cancels = j.cancels[1:]
		q.effects.Start = append(q.effects.Start, j.step)
	}
	if r := j.next(); r != nil {
		j.pool = q.poolFor(q.definitionOf(r))
		j.rank = *r.rank
		j.pool.waiting.put(j)
	}
}

// poolFor returns the pool that a job's steps run in, and updates the pool's limit.
func (q *queue) poolFor(job *jobs.Job) *pool {
	traits := job.Kind.Traits()
	p := q.pools[traits.Pool]
	if p == nil {
		p = &pool{waiting: newPriorityQueue(func(a, b *liveJob) bool { return a.rank.compare(b.rank) < 0 })}
		q.pools[traits.Pool] = p
	}
	p.limit = max(traits.Limit, 1)
	return p
}

// dispatch offers each free worker to the best run in its pool. The function start must either
// start that run's step or dequeue the run.
func (q *queue) dispatch(start func(*liveRun, *pool)) {
	for _, name := range slices.Sorted(maps.Keys(q.pools)) {
		p := q.pools[name]
		for p.waiting.Len() > 0 && p.busy < p.limit {
			j := p.waiting.items[0]
			start(j.next(), p)
			q.update(j)
		}
		if p.busy == 0 && p.waiting.Len() == 0 {
			delete(q.pools, name)
		}
	}
}
