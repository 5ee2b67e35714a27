package outbox

import (
	"crypto/rand"
	"slices"
	"time"
)

const (
	// Messages go one at a time, so that files follow their summary. Others may overtake
	// one that takes longer than overtakeAfter.
	overtakeAfter = 2 * time.Second
	maxSending    = 32
	// Entries of low priority get only a few of those calls, since each may hang for minutes.
	maxSendingLow = 4
	// stuckAfter is how long the unsent parts of a message delay the next message on its topic.
	stuckAfter = 30 * time.Second
	// After pinnedTries failures, the channel is probably down, and its backlog must be able to merge.
	pinnedTries = 3

	// Each new delivery for any address causes a scan of the whole queue. A long queue that had
	// nothing to send therefore pauses, or a flood would cost the square of its size.
	longQueue     = 1000
	pausePerEntry = 100 * time.Microsecond
)

// entry is a delivery in its queue. Its times are the stopwatch's.
type entry struct {
	Delivery
	arrived  time.Time
	started  time.Time // when the current try began, or zero
	lastPart time.Time // when a part last arrived, or zero
	retryAt  time.Time
	failures int
	stalls   int  // failures since a part last arrived, not counting rate limits
	deferred bool // it is critical, but must wait for the next merged message
}

// mergeable reports whether nobody can have seen any of the entry.
func (e *entry) mergeable() bool { return e.started.IsZero() && len(e.Sent) == 0 && !e.Pinned }

// lowPriority reports whether the entry says nothing new: it is an edit, or the rest of a
// message that has already failed.
func (e *entry) lowPriority() bool { return e.Class == Edit || len(e.Sent) > 0 && e.stalls > 0 }

// queue holds the deliveries for one address. It is guarded by the outbox's mutex.
type queue struct {
	*stopwatch
	change *Change // collects what must be saved

	entries   []*entry // oldest first, including those being sent
	sending   []*entry
	recent    []usage
	announced map[string]announcement // by rate limit and group

	pausedUntil      time.Time
	editsPausedUntil time.Time
	failing          bool      // the last try failed
	lastDeadNotice   time.Time // when other channels were last told about a dead letter
}

// next returns the entry to send now, marked as started, or nil.
func (q *queue) next() *entry {
	busy := len(q.sending) == maxSending || len(q.sending) > 0 && q.within(q.sending[len(q.sending)-1].started, overtakeAfter)
	if len(q.entries) == 0 || busy || q.before(q.pausedUntil) {
		return nil
	}
	q.dropOutdated()
	q.recent = filter(q.recent, func(u usage) bool { return q.within(u.at, time.Minute) })
	e := q.choose(q.gather(q.unblocked()))
	if e == nil {
		if len(q.entries) > longQueue {
			q.pausedUntil = q.now.Add(min(time.Duration(len(q.entries))*pausePerEntry, time.Second))
		}
		return nil
	}
	if (e.RateLimit != "" || e.Group != "") && e.Class != Edit && e.mergeable() && e.failures < pinnedTries {
		e.Pinned = true
		q.change.put(e.Delivery)
	}
	e.started = q.now
	q.sending = append(q.sending, e)
	return e
}

// unblocked returns the entries that have no other before them on their topic.
func (q *queue) unblocked() (free []*entry) {
	blocked := map[string]bool{}
	block := func(e *entry) {
		// If the text has arrived, a file that is stuck must not delay a rerun's result for a day.
		if e.lastPart.IsZero() || q.within(e.lastPart, stuckAfter) {
			for _, item := range e.Items {
				blocked[item.Topic] = item.Topic != ""
			}
		}
	}
	for _, e := range q.sending {
		block(e)
	}
	for _, e := range q.entries {
		if e.started.IsZero() && !slices.ContainsFunc(e.Items, func(item Item) bool { return blocked[item.Topic] }) {
			free = append(free, e)
		}
		if e.Class != Edit {
			block(e)
		}
	}
	return free
}

// choose picks the next entry. Those that no rate limit applies to come first, and those of low priority last.
func (q *queue) choose(entries []*entry) *entry {
	var limits []string
	var low *entry
	limited := map[string][]*entry{}
	for _, e := range entries {
		older := limited[e.RateLimit]
		switch {
		case e.RateLimit != "" && e.mergeable():
			if older == nil {
				limits = append(limits, e.RateLimit)
			}
			limited[e.RateLimit] = append(older, e)
		case q.before(e.retryAt):
		case e.Pinned && len(e.Sent) == 0 && !e.critical() && slices.ContainsFunc(older, q.isReady):
			// Being pinned is no reason to overtake older messages.
		case !e.lowPriority():
			return e
		case e.Class == Edit && q.before(q.editsPausedUntil):
		case low == nil || e.stalls < low.stalls:
			low = e
		}
	}
	for _, name := range limits {
		if e := q.nextLimited(limited[name]); e != nil {
			return e
		}
	}
	if len(filter(q.sending, (*entry).lowPriority)) >= maxSendingLow {
		return nil
	}
	return low
}

// isReady reports whether an entry's backoff is over.
func (s *stopwatch) isReady(e *entry) bool { return !s.before(e.retryAt) }

// merge moves the items of mergeable, unblocked entries into the oldest of them.
func (q *queue) merge(entries []*entry) *entry {
	into := entries[0]
	if len(entries) == 1 {
		return into
	}
	into.Key = rand.Text()
	into.retryAt = time.Time{}
	into.Items = slices.Clip(into.Items)
	for _, e := range entries[1:] {
		into.Items = append(into.Items, e.Items...)
		if e.Group != into.Group {
			into.Group = ""
		}
		if e.Class != into.Class && into.Class != Answer {
			into.Class = Ordinary
		}
	}
	q.remove(entries[1:]...)
	q.change.put(into.Delivery)
	return into
}

func (q *queue) remove(entries ...*entry) {
	var deletion Change
	gone := map[*entry]bool{}
	for _, e := range entries {
		gone[e] = true
		deletion.Delete = append(deletion.Delete, e.ID)
	}
	q.entries = slices.DeleteFunc(q.entries, func(e *entry) bool { return gone[e] })
	*q.change = q.change.then(deletion)
}

// filter returns a new slice of the elements to keep.
func filter[T any](all []T, keep func(T) bool) (kept []T) {
	for _, one := range all {
		if keep(one) {
			kept = append(kept, one)
		}
	}
	return kept
}
