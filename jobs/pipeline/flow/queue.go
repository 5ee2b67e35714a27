package flow

import (
	"cmp"
	"maps"
	"slices"
	"sort"
	"time"

	"github.com/sluicebot/sluice/jobs"
)

// lane is one job's open runs. A job does one step at a time, which keeps missed
// slots and backfills in order all the way down a pipeline.
type lane struct {
	mark   jobs.Mark
	runs   []*live // by slot
	ready  []*live // those that could take a step now, best first
	step   *Work
	holder *live   // the attempt with side effects that is under way
	stops  []*Work // remote work to cancel before anything else starts

	pool *pool // where it stands in line, by the rank of its next run
	rank rank
}

// pool is the workers that one source allows.
type pool struct {
	limit, busy int
	line        *ranked[*lane]
}

// rank orders runs: tonight's before a backfill's, then by priority, then a first
// step before a poll, so that thousands of waits delay no check.
type rank struct {
	backfill, priority, poll int
	since                    int64
	id                       jobs.RunID
}

func (a rank) compare(b rank) int {
	return cmp.Or(a.backfill-b.backfill, cmp.Compare(b.priority, a.priority), a.poll-b.poll, cmp.Compare(a.since, b.since), cmp.Compare(a.id, b.id))
}

func (s *State) rankOf(l *live) rank {
	r := rank{priority: s.jobOf(l).Priority, since: l.Slot.Unix(), id: l.ID}
	if l.Backfill != 0 {
		r.backfill = 1
	}
	if !l.Started.IsZero() {
		r.poll, r.since = 1, l.Timers.Wake.UnixNano()
	}
	return r
}

// jobOf returns the job as the attempt's next step will see it.
func (s *State) jobOf(l *live) *jobs.Job { return cmp.Or(l.job, s.Graph.Job(l.Job)) }

func (s *State) lane(job string) *lane {
	if s.lanes[job] == nil {
		s.lanes[job] = &lane{}
	}
	return s.lanes[job]
}

// before counts the lane's runs with a slot before t.
func (la *lane) before(t time.Time) int {
	return sort.Search(len(la.runs), func(i int) bool { return !la.runs[i].Slot.Before(t) })
}

func (la *lane) stepping(l *live) bool { return la.step != nil && la.step.ref == l.Ref() }

func (s *State) ready(l *live) {
	if l.rank != nil {
		return
	}
	r := s.rankOf(l)
	l.rank, l.readyAt = &r, s.now
	l.lane.ready = slices.Insert(l.lane.ready, l.lane.place(r), l)
}

func (s *State) unready(l *live) {
	if l.rank == nil {
		return
	}
	i := l.lane.place(*l.rank)
	l.lane.ready, l.rank = slices.Delete(l.lane.ready, i, i+1), nil
}

func (la *lane) place(r rank) int {
	return sort.Search(len(la.ready), func(i int) bool { return la.ready[i].rank.compare(r) >= 0 })
}

// next returns the run that would take the lane's next step, or nil.
func (la *lane) next() *live {
	switch {
	case la.step != nil || len(la.ready) == 0:
		return nil
	case la.holder == nil:
		return la.ready[0]
	case la.holder.rank != nil:
		return la.holder
	default:
		return nil
	}
}

// offer puts a lane in line at its pool if it has a step to take, and otherwise
// takes it out.
func (s *State) offer(la *lane) {
	if la.pool != nil {
		la.pool.line.remove(la)
		la.pool = nil
	}
	if la.step == nil && len(la.stops) > 0 {
		la.step, la.stops = la.stops[0], la.stops[1:]
		s.effects.Start = append(s.effects.Start, la.step)
	}
	l := la.next()
	if l == nil {
		return
	}
	la.pool, la.rank = s.poolFor(s.jobOf(l).Kind.Traits()), *l.rank
	la.pool.line.put(la)
}

// poolFor returns the pool that a kind's steps run in, with the limit that the kind gives it.
func (s *State) poolFor(traits jobs.Traits) *pool {
	if s.pools[traits.Pool] == nil {
		s.pools[traits.Pool] = &pool{line: newRanked(func(a, b *lane) bool { return a.rank.compare(b.rank) < 0 })}
	}
	p := s.pools[traits.Pool]
	p.limit = max(traits.Limit, 1)
	return p
}

// dispatch gives each free worker the best run in its line.
func (s *State) dispatch() {
	for _, name := range slices.Sorted(maps.Keys(s.pools)) {
		p := s.pools[name]
		for la, ok := p.line.first(); ok && p.busy < p.limit; la, ok = p.line.first() {
			// An upstream run may have been rerun since this one got in line.
			if l := la.next(); !l.Started.IsZero() || s.mayStart(l) {
				s.startStep(l, p)
			}
			s.offer(la)
		}
		if p.busy == 0 && p.line.Len() == 0 {
			delete(s.pools, name)
		}
	}
	s.settle()
}
