package outbox

import (
	"time"

	"github.com/sluicebot/sluice/jobs"
)

// stopwatch is the one time that all of the outbox's waits use. It follows the service's clock,
// but never runs slower than real time. So a clock that is set back, or that stands still in a
// test, cannot hold a message up.
type stopwatch struct {
	clock jobs.Clock
	now   time.Time
	next  time.Time // when the outbox must check its queues again

	lastClock, lastReal time.Time // the readings at the last tick
}

// tick brings now up to date, and returns it.
func (s *stopwatch) tick() time.Time {
	onClock, inReal := s.clock.Now(), time.Now()
	s.now = s.now.Add(max(onClock.Sub(s.lastClock), inReal.Sub(s.lastReal)))
	s.lastClock, s.lastReal = onClock, inReal
	return s.now
}

// before reports whether a deadline is still ahead. If so, the outbox will wake up for it.
func (s *stopwatch) before(deadline time.Time) bool {
	ahead := s.now.Before(deadline)
	if ahead && deadline.Before(s.next) {
		s.next = deadline
	}
	return ahead
}

// within reports whether less than d has passed since a moment.
func (s *stopwatch) within(since time.Time, d time.Duration) bool { return s.before(since.Add(d)) }

// arriving reports whether to wait for more entries. The wait ends when none has arrived for
// the length of gap, or when the first one has waited for longest.
func (s *stopwatch) arriving(entries []*entry, gap, longest time.Duration) bool {
	// Entries are in the order of arrival.
	return s.within(entries[len(entries)-1].arrived, gap) && s.within(entries[0].arrived, longest)
}
