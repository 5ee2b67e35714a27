package outbox

import (
	"slices"
	"time"
)

const (
	// In a minute, this many messages under one rate limit go by themselves. The rest merge.
	maxSingles       = 5
	maxSingleAnswers = 10
	// When this many wait, it is a flood. A few that went by themselves would be a random sample.
	floodSize = 10

	// Even a lone message waits a little, so that a flood is seen before its first message goes.
	firstWait     = 200 * time.Millisecond
	singleSpacing = time.Second
	// The others wait until none has arrived for groupWait, but no longer than maxWait. Merged
	// messages are mergeSpacing apart. In a flood, both of these are a minute.
	maxWait      = 10 * time.Second
	mergeSpacing = 30 * time.Second
)

// usage is a message that counts against a rate limit for a minute.
type usage struct {
	*entry
	at     time.Time
	merged bool
}

// limiter applies one rate limit to the entries that wait under it.
type limiter struct {
	*stopwatch
	waiting         []*entry
	singles, merged []usage // the messages of the last minute
	answers         bool
	flood           bool
}

// nextLimited returns the next message under one rate limit, or nil if none is due.
func (q *queue) nextLimited(waiting []*entry) *entry {
	first := waiting[0]
	l := limiter{stopwatch: q.stopwatch, waiting: waiting, answers: first.Class == Answer}
	for _, u := range q.recent {
		if u.RateLimit != first.RateLimit {
			continue
		}
		if u.merged {
			l.merged = append(l.merged, u)
		} else {
			l.singles = append(l.singles, u)
		}
	}
	// A flood lasts for a minute after its last large message. Its entries are marked, so that
	// the last few of them do not go one by one after that.
	wasFlood := first.Load == Flood || slices.ContainsFunc(l.merged, func(u usage) bool { return u.Load == Flood && len(u.Items) >= floodSize })
	l.flood = !l.answers && (wasFlood || len(waiting) >= floodSize)
	if l.flood {
		for _, e := range waiting {
			e.Load = Flood
		}
	}

	chosen, merged := l.choose()
	if len(chosen) == 0 {
		return nil
	}
	e := q.merge(chosen)
	if !l.answers && len(l.singles)+len(l.merged) > 0 {
		e.Load = max(e.Load, Busy)
	}
	q.recent = append(q.recent, usage{e, q.now, merged})
	return e
}

// choose returns the entries of the next message, and whether that is the merged message for all that wait.
func (l limiter) choose() (chosen []*entry, merged bool) {
	ready := filter(l.waiting, l.isReady)
	if len(ready) == 0 {
		return nil, false
	}
	if e := l.nextSingle(ready); e != nil {
		if l.singleMustWait(e) {
			return nil, false
		}
		return []*entry{e}, false
	}
	if critical := l.firstCritical(ready); len(critical) > 0 {
		if l.arriving(critical, firstWait, singleSpacing) {
			return nil, false
		}
		return critical, false
	}
	if l.mergeMustWait() {
		return nil, false
	}
	return l.waiting, true
}

// nextSingle returns the entry that most needs a message of its own, or nil if there is no room
// for one. When many wait, only groups go by themselves.
func (l limiter) nextSingle(ready []*entry) *entry {
	room := maxSingles
	if l.answers {
		room = maxSingleAnswers
	}
	groups := filter(ready, (*entry).isGroup)
	if l.flood || len(l.waiting) >= floodSize {
		ready = groups
	}
	if len(l.singles) >= room || len(ready) == 0 || len(ready) >= floodSize {
		return nil
	}
	return slices.Concat(filter(ready, (*entry).critical), groups, ready)[0]
}

func (l limiter) singleMustWait(e *entry) bool {
	if len(l.singles) == 0 {
		return l.arriving(l.waiting, firstWait, singleSpacing)
	}
	urgent := l.answers || e.critical() || e.isGroup()
	return l.within(l.singles[len(l.singles)-1].at, singleSpacing) || !urgent && l.arriving(l.waiting, groupWait, maxWait)
}

// firstCritical returns the critical entries that may pass the rate limit. That is allowed once a
// minute. Later ones lead the next merged message, so that they cannot flood the channel either.
func (l limiter) firstCritical(ready []*entry) []*entry {
	critical := filter(ready, func(e *entry) bool { return e.critical() && !e.deferred })
	if !slices.ContainsFunc(slices.Concat(l.singles, l.merged), usage.critical) {
		return critical
	}
	for _, e := range critical {
		e.deferred = true
	}
	return nil
}

func (l limiter) mergeMustWait() bool {
	spacing, longest := mergeSpacing, maxWait
	if l.flood {
		spacing, longest = time.Minute, time.Minute
	}
	return len(l.merged) > 0 && l.within(l.merged[len(l.merged)-1].at, spacing) || l.arriving(l.waiting, groupWait, longest)
}
