package outbox

import (
	"slices"
	"time"
)

const (
	// maxAlone messages of a flow go by themselves in a minute, and the rest merge.
	maxAlone   = 5
	maxAwaited = 10
	// A flood gets the time to show: the first message waits a glance for others, or a
	// breath if they keep coming. Each further one waits a breath, and until they stop coming.
	glance = 200 * time.Millisecond
	breath = time.Second
	// With a backlog of flood, those that went alone would be a random sample, so
	// only what is urgent does.
	flood = 10
	// mergedEvery spaces a flow's merged messages, of which the first waits up to
	// firstMerged for more. In a flood both are a minute.
	mergedEvery = 30 * time.Second
	firstMerged = 10 * time.Second
)

// turn is a message that counts against its flow.
type turn struct {
	key, flow string
	at        instants
	merged    bool
	critical  bool
	crowded   bool // it told of a flood, not just of the end of one
}

// choose picks the next of the entries, which are unblocked and gathered.
func (l *lane) choose(entries []*entry, t *timing, change *Change) *entry {
	l.turns = slices.DeleteFunc(l.turns, func(u turn) bool { return !t.held(hold{u.at.clock, time.Minute}) })
	var order []string
	var chore *entry
	flows := map[string][]*entry{}
	for _, e := range entries {
		switch {
		case e.Flow != "" && e.untouched():
			if flows[e.Flow] == nil {
				order = append(order, e.Flow)
			}
			flows[e.Flow] = append(flows[e.Flow], e)
		case t.held(e.backoff):
		case e.Pinned && len(e.Sent) == 0 && !e.critical() && len(ready(flows[e.Flow], t)) > 0:
			// Its pin is no reason to pass older news.
		case !e.chore():
			return e
		case e.Edit && t.held(l.editsPaused):
		case chore == nil || e.stalls < chore.stalls:
			chore = e
		}
	}
	for _, name := range order {
		f := l.flow(name, flows[name], t)
		if entries, merged := f.next(); len(entries) > 0 {
			e := l.merge(entries, change)
			e.Terse = f.crowded || !f.awaited && len(f.alone)+len(f.merged) > 0
			l.turns = append(l.turns, turn{e.Key, name, t.now, merged, e.critical(), merged && e.Crowded && len(e.Items) >= flood})
			return e
		}
	}
	if len(filter(l.sending, (*entry).chore)) >= maxChores {
		return nil
	}
	return chore
}

func ready(entries []*entry, t *timing) []*entry {
	return filter(entries, func(e *entry) bool { return !t.held(e.backoff) })
}

// flow is the entries that count together, with their messages of the last minute.
type flow struct {
	*timing
	waiting       []*entry
	alone, merged []turn
	awaited       bool
	crowded       bool // in a flood
}

func (l *lane) flow(name string, waiting []*entry, t *timing) flow {
	f := flow{
		timing: t, waiting: waiting, awaited: waiting[0].Awaited,
		alone:  filter(l.turns, func(u turn) bool { return u.flow == name && !u.merged }),
		merged: filter(l.turns, func(u turn) bool { return u.flow == name && u.merged }),
	}
	f.crowded = !f.awaited && (len(waiting) >= flood || slices.ContainsFunc(waiting, func(e *entry) bool { return e.Crowded }) ||
		slices.ContainsFunc(f.merged, func(u turn) bool { return u.crowded }))
	// Marked, a flood's last few do not go one by one when its minute is over.
	for _, e := range waiting {
		e.Crowded = f.crowded
	}
	return f
}

// next returns the entries that make the flow's next message, if one is due, and whether
// that is its merged one.
func (f flow) next() (entries []*entry, merged bool) {
	ready := ready(f.waiting, f.timing)
	if len(ready) == 0 {
		return nil, false
	}
	if critical := f.gravest(ready); len(critical) > 0 {
		if arriving(critical, f.timing, glance, breath) {
			return nil, false
		}
		return critical, false
	}
	if e := f.single(ready); e != nil {
		if f.waitsForMore(e) {
			return nil, false
		}
		return []*entry{e}, false
	}
	if f.mergeIsDue() {
		return f.waiting, true
	}
	return nil, false
}

// gravest returns what is critical in a flood. That gets one message a minute, and
// otherwise leads the next merged one, so that no number of them floods the channel.
func (f flow) gravest(ready []*entry) []*entry {
	critical := filter(ready, func(e *entry) bool { return f.crowded && e.critical() && !e.cause() && !e.passedOver })
	if !slices.ContainsFunc(slices.Concat(f.alone, f.merged), func(u turn) bool { return u.critical }) {
		return critical
	}
	for _, e := range critical {
		e.passedOver = true
	}
	return nil
}

// cause reports whether the entry already stands for many, such as the runs of an outage.
func (e *entry) cause() bool { return e.Group != "" && len(e.Items) > 1 }

// single returns the entry that most deserves a message of its own, if any does and there is room.
func (f flow) single(ready []*entry) *entry {
	room, busy := maxAlone, f.crowded || len(f.merged) > 0
	if f.awaited {
		room, busy = maxAwaited, len(f.waiting) >= flood
	}
	if len(f.alone) >= room {
		return nil
	}
	critical := filter(ready, func(e *entry) bool { return e.critical() && (e.cause() || !f.crowded) })
	for _, urgent := range [][]*entry{critical, filter(ready, (*entry).cause)} {
		if len(urgent) > 0 && len(urgent) < flood {
			return urgent[0]
		}
	}
	if busy {
		return nil
	}
	return ready[0]
}

func (f flow) waitsForMore(e *entry) bool {
	if len(f.alone) == 0 {
		return arriving(f.waiting, f.timing, glance, breath)
	}
	return f.within(f.alone[len(f.alone)-1].at.real, breath) ||
		!f.awaited && !e.critical() && !e.cause() && arriving(f.waiting, f.timing, quiet, firstMerged)
}

// mergeIsDue lets what is critical cut the wait short, once between two merged messages.
func (f flow) mergeIsDue() bool {
	last, spacing, longest := turn{}, mergedEvery, firstMerged
	if len(f.merged) > 0 {
		last = f.merged[len(f.merged)-1]
	}
	if f.crowded || len(f.merged) > 0 {
		longest = time.Minute
	}
	if last.crowded {
		spacing = time.Minute
	}
	if first, _ := span(filter(f.waiting, (*entry).critical)); !first.IsZero() && !last.critical && !f.crowded {
		return !f.within(first, quiet)
	}
	return !f.held(hold{last.at.clock, spacing}) && !arriving(f.waiting, f.timing, quiet, longest)
}

func filter[T any](all []T, keep func(T) bool) (kept []T) {
	for _, one := range all {
		if keep(one) {
			kept = append(kept, one)
		}
	}
	return kept
}
