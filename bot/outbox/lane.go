package outbox

import (
	"crypto/rand"
	"slices"
	"time"
)

const (
	// Messages go one at a time, so that files follow their summary, but one that
	// takes longer than patience is overtaken.
	patience   = 2 * time.Second
	maxSending = 32
	// What is no news gets only some of those calls, since each may hang for minutes.
	maxChores = 4

	// A group goes when nothing has joined it for quiet, or after maxGather.
	quiet     = 2 * time.Second
	maxGather = 30 * time.Second
	// restWait is how long the rest of a message holds the next on its topic back.
	restWait = 30 * time.Second
	// After pinnedTries it is the channel that is down, and its backlog must merge.
	pinnedTries = 3
	// stragglers is how long the rest of a Spell wait after its message.
	stragglers = 30 * time.Minute

	// A search reads the whole queue, and any news for any address brings one. So a long
	// queue that had nothing to send rests, or a flood would cost the square of its size.
	longQueue    = 1000
	restPerEntry = 100 * time.Microsecond
)

// entry is a delivery in its queue.
type entry struct {
	Delivery
	first, last time.Time // when its items arrived, in real time
	started     time.Time // of the try under way, in real time
	moved       time.Time // when a part last arrived, in real time
	failures    int
	stalls      int  // failures since a part last arrived, rate limits aside
	passedOver  bool // it is critical, but its flood has had its critical message
	backoff     hold
}

// untouched reports whether nothing of it can have been seen, so that it may still merge.
func (e *entry) untouched() bool { return e.started.IsZero() && len(e.Sent) == 0 && !e.Pinned }

// trailing reports whether the message has arrived and only its rest is stuck, such as a
// file whose upload a proxy blocks. That must not cost a rerun its verdict for a day.
func (e *entry) trailing(t *timing) bool { return !e.moved.IsZero() && !t.within(e.moved, restWait) }

// chore reports whether all that is left of it tells nothing new: an edit, or a rest that has failed before.
func (e *entry) chore() bool { return e.Edit || len(e.Sent) > 0 && e.stalls > 0 }

// lane is the queue of one address.
type lane struct {
	queue       []*entry // oldest first, with those being sent
	sending     []*entry
	paused      hold // by a rate limit
	editsPaused hold
	failing     bool      // the last try failed
	searched    time.Time // when it last had nothing to send, in real time
	turns       []turn
	spells      map[string]spell // by Group
	mourned     time.Time        // when the other channels were last told of a dead letter
}

// spell is the last message that told of a stretch of trouble.
type spell struct {
	id       uint64
	at       time.Time
	critical bool
}

func newLane() *lane { return &lane{spells: map[string]spell{}} }

// next returns the entry to send now, marked as started, or nil. What it merges and
// drops on the way goes in the change.
func (l *lane) next(t *timing, change *Change) *entry {
	if len(l.queue) == 0 || t.held(l.paused) || len(l.sending) == maxSending ||
		len(l.sending) > 0 && t.within(l.sending[len(l.sending)-1].started, patience) {
		return nil
	}
	if len(l.queue) > longQueue && t.within(l.searched, min(time.Duration(len(l.queue))*restPerEntry, breath)) {
		return nil
	}
	l.dropOvertaken(t, change)
	e := l.choose(l.gather(l.unblocked(t), t, change), t, change)
	if e == nil {
		l.searched = t.now.real
		return nil
	}
	if mergeable := e.Flow != "" || e.Group != ""; mergeable && !e.Edit && e.untouched() && e.failures < pinnedTries {
		e.Pinned = true
		change.put(e.Delivery)
	}
	e.started, l.sending = t.now.real, append(l.sending, e)
	return e
}

// unblocked returns the entries that no other on their topic stands before.
func (l *lane) unblocked(t *timing) []*entry {
	first := map[string]*entry{}
	claim := func(e *entry) {
		for _, item := range e.Items {
			if item.Topic != "" && first[item.Topic] == nil && !e.trailing(t) {
				first[item.Topic] = e
			}
		}
	}
	for _, e := range l.sending {
		claim(e)
	}
	var free []*entry
	for _, e := range l.queue {
		if e.started.IsZero() && !slices.ContainsFunc(e.Items, func(item Item) bool { return first[item.Topic] != nil }) {
			free = append(free, e)
		}
		if !e.Edit {
			claim(e)
		}
	}
	return free
}

// straggling reports whether an entry adds only one more case to a cause that was told.
func (l *lane) straggling(e *entry, t *timing) bool {
	told := l.spells[e.Group]
	return e.Spell != 0 && e.Spell == told.id && e.untouched() && (told.critical || !e.critical()) && t.held(hold{told.at, stragglers})
}

// dropOvertaken forgets a straggler once there is newer word of its run, which would
// otherwise wait behind it.
func (l *lane) dropOvertaken(t *timing, change *Change) {
	if len(l.spells) == 0 {
		return
	}
	newer, gone := map[string]bool{}, map[*entry]bool{}
	for _, e := range slices.Backward(l.queue) {
		if len(e.Items) == 1 && newer[e.Items[0].Topic] && l.straggling(e, t) {
			gone[e] = true
		}
		for _, item := range e.Items {
			newer[item.Topic] = newer[item.Topic] || !e.Optional
		}
	}
	l.remove(gone, change)
}

// gather makes one entry of each group whose burst has ended, and leaves the other groups out.
func (l *lane) gather(entries []*entry, t *timing, change *Change) []*entry {
	groups := map[string][]*entry{}
	for _, e := range entries {
		if e.Group != "" && e.untouched() {
			groups[e.Group] = append(groups[e.Group], e)
		}
	}
	var ready []*entry
	for _, e := range entries {
		switch group := groups[e.Group]; {
		case e.Group == "" || !e.untouched():
			ready = append(ready, e)
		case e != group[0] || arriving(group, t, quiet, maxGather):
		case slices.ContainsFunc(group, func(e *entry) bool { return !l.straggling(e, t) }):
			ready = append(ready, l.merge(group, change))
		}
	}
	return ready
}

// arriving reports whether to wait for more of the burst that brought these entries:
// it ends with a gap, or when it has lasted longest.
func arriving(entries []*entry, t *timing, gap, longest time.Duration) bool {
	first, last := span(entries)
	return t.within(last, gap) && t.within(first, longest)
}

func span(entries []*entry) (first, last time.Time) {
	for _, e := range entries {
		first = earlier(first, e.first)
		if e.last.After(last) {
			last = e.last
		}
	}
	return first, last
}

// merge moves the items of untouched, unblocked entries into the oldest of them.
func (l *lane) merge(entries []*entry, change *Change) *entry {
	into := entries[0]
	if len(entries) == 1 {
		return into
	}
	into.first, into.last = span(entries)
	into.Key, into.Items, into.backoff = rand.Text(), slices.Clone(into.Items), hold{}
	gone := map[*entry]bool{}
	for _, e := range entries[1:] {
		gone[e] = true
		into.Items = append(into.Items, e.Items...)
		into.Optional, into.Spell = into.Optional && e.Optional, max(into.Spell, e.Spell)
		if e.Group != into.Group {
			into.Group = ""
		}
	}
	l.remove(gone, change)
	change.put(into.Delivery)
	return into
}

func (l *lane) remove(gone map[*entry]bool, change *Change) {
	if len(gone) == 0 {
		return
	}
	l.queue = slices.DeleteFunc(l.queue, func(e *entry) bool { return gone[e] })
	ids := map[uint64]bool{}
	for e := range gone {
		ids[e.ID], change.Delete = true, append(change.Delete, e.ID)
	}
	// A group that was just gathered may be merged again before the change is saved.
	change.Put = slices.DeleteFunc(change.Put, func(d Delivery) bool { return ids[d.ID] })
}
